import numpy as np
import pytest
from scipy import special, stats

import gadsim


def exact(K, error, rho):
    return gadsim.majority_vote(K, error, rho, n_samples=1).exact[0]


@pytest.mark.parametrize("K", [1, 2, 4, 21, 100])
@pytest.mark.parametrize("error", [0, 0.3, 0.5, 0.9, 1])
def test_independent_voters_are_binomial(K, error):
    expected = stats.binom.sf(K // 2, K, error) + stats.binom.pmf(K / 2, K, error) / 2
    assert exact(K, error, 0) == pytest.approx(expected, rel=1e-12)


def test_the_textbook_example():
    assert round(exact(21, 0.3, 0), 4) == 0.0264


@pytest.mark.parametrize("rho", [-1e-13, 1e-13])
@pytest.mark.parametrize("K", [3, 21, 201])
def test_both_integrals_meet_the_binomial(K, rho):
    assert exact(K, 0.3, rho) == pytest.approx(exact(K, 0.3, 0), rel=1e-8)


@pytest.mark.parametrize("error", [0.01, 0.3, 0.499])
def test_three_voters_at_the_least_correlation(error):
    # Their Gaussians sum to 0, so all three are never wrong: three times the chance for a pair.
    threshold = special.ndtri(error)
    pair = error - 2 * special.owens_t(threshold, 3**0.5)
    assert exact(3, error, -0.5) == pytest.approx(3 * pair, abs=1e-9)


def test_full_correlation_is_a_single_voter():
    assert exact(21, 0.3, 1) == 0.3
    assert exact(21, 0.3, 1 - 1e-12) == pytest.approx(0.3, abs=1e-9)


@pytest.mark.parametrize("K", [2, 4, 5, 21])
def test_simulation_agrees_over_the_whole_range_of_rho(K):
    rhos = [-1 / (K - 1), -0.5 / (K - 1), 0, 0.3, 0.99, 1]
    table = gadsim.majority_vote(K, [0.3, 0.6], rhos, n_samples=200_000)
    deviation = np.sqrt(table.exact * (1 - table.exact) / 200_000)
    assert (abs(table.simulated - table.exact) < 4 * deviation).all()


def test_the_interval_is_clopper_and_pearsons():
    for error in (0, 0.3, 1):
        row = gadsim.majority_vote(5, error, n_samples=500).iloc[0]
        expected = stats.binomtest(round(row.simulated * 500), 500).proportion_ci()
        assert (row.ci_low, row.ci_high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"error": 1.2}, "error must be from 0 to 1"), ({"rho": -0.1}, "from -0.05 to 1 for K = 21")],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        gadsim.majority_vote(**change)
