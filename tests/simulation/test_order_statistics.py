import numba
import numpy as np
import pytest
from scipy import stats

from gadsim.simulation.order_statistics import median_ranks, order_statistics
from gadsim.simulation.tally import Tally, sift

STREAMS = {
    "smooth": lambda random, n: random.normal(size=n),
    "constant": lambda random, n: np.full(n, 0.3),
    "ties": lambda random, n: random.integers(0, 4, n).astype(float),
    "half zero": lambda random, n: np.maximum(random.normal(size=n), 0),
    "infinite": lambda random, n: random.choice([-np.inf, 1, np.inf], n, p=[0.3, 0.2, 0.5]),
    "rising, so every pilot misses": lambda random, n: np.arange(n, dtype=float),
    "falling": lambda random, n: -np.arange(n, dtype=float),
    "narrowing, so the bracket overflows": lambda random, n: (
        random.normal(size=n) / np.arange(1, n + 1)
    ),
}


@numba.njit
def sift_all(values, n, ends, counts, kept):
    sift(values, n, 0, ends, counts, kept)


def select(streams, ranks):
    """Select by scans in two stretches; return the values and the length of each pass."""
    passes = []

    def stretch(values, brackets):
        padded = np.pad(values, [(0, 0), (0, 64)])
        return Tally.collect(
            lambda counts, kept: sift_all(padded, values.shape[1], brackets.ends, counts, kept),
            brackets,
            values.shape[1],
        )

    def scan(cells, brackets, n):
        passes.append(n)
        halves = np.array_split(streams[cells, :n], 2, axis=1)
        return Tally.joined([[stretch(half, brackets).trimmed() for half in halves]])

    found = order_statistics(scan, np.arange(len(streams)), 1, streams.shape[1], ranks)
    return found[:, 0], passes


@pytest.mark.parametrize("n", [1, 2, 63, 1000, 4097, 50_000, 300_001])
def test_selection_equals_a_full_sort(n):
    random = np.random.default_rng(n)
    streams = np.array([make(random, n) for make in STREAMS.values()])
    ranks, _ = median_ranks(n)
    np.testing.assert_array_equal(select(streams, ranks)[0], np.sort(streams)[:, ranks])


def test_only_a_missed_bracket_costs_another_pass():
    n, random = 50_000, np.random.default_rng(0)
    ranks, _ = median_ranks(n)
    for name, make in STREAMS.items():
        n_passes = select(make(random, n)[None], ranks)[1].count(n)
        assert (n_passes > 1) == name.startswith(("rising", "falling")), name


@pytest.mark.parametrize("position", [0, 49_999])
@pytest.mark.parametrize("kind", ["smooth", "constant"])
def test_a_nan_is_not_lost(position, kind):
    stream = STREAMS[kind](np.random.default_rng(0), 50_000)
    stream[position] = np.nan
    assert np.isnan(select(stream[None], median_ranks(50_000)[0])[0]).all()


@pytest.mark.parametrize("n", [*range(6, 40), 1000, 10**5, 10**10])
def test_the_interval_is_the_narrowest_symmetric_one_that_covers(n):
    (low, *_, high), is_open = median_ranks(n)
    assert not is_open
    assert low + high == n - 1
    assert stats.binom.cdf(low, n, 0.5) <= 0.025 < stats.binom.cdf(low + 1, n, 0.5)
