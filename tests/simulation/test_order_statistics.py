import numba
import numpy as np
import pytest
from scipy import stats

from gadsim.kernel.block import LANES
from gadsim.simulation.intervals import binomial_positions
from gadsim.simulation.order_statistics import Positions, ReplicatedQuantile, order_statistics
from gadsim.simulation.sobol import REPLICATES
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
def sift_all(values, n, ends, counts, sizes, kept, owners):
    for stream in range(len(values)):
        for first in range(0, n, LANES):
            lanes = values[stream, first : first + LANES]
            sift(lanes, min(LANES, n - first), stream, ends, counts, sizes, kept, owners)


def select(streams, wanted):
    """Select by scans in two stretches; return the values and the length of each pass."""
    passes, replicates = [], 1 if isinstance(wanted, Positions) else REPLICATES

    def stretch(values, brackets):
        padded, n = np.pad(values, [(0, 0), (0, LANES)]), values.shape[1]
        return Tally.collect(
            lambda tally: sift_all(padded, n, brackets.ends, *tally), brackets, n, replicates
        )

    def scan(chosen, brackets, wanted):
        passes.append(wanted.n)
        halves = np.split(streams[chosen, : wanted.n], [wanted.n // 2 // LANES * LANES], axis=1)
        tally = Tally.joined([stretch(half, brackets).trimmed() for half in halves])
        return wanted.read(tally, brackets)

    return order_statistics(scan, np.arange(len(streams)), wanted), passes


def around(level, n):
    """Whole ranks about a quantile."""
    low, high = binomial_positions(level, n)
    return np.clip([int(low), int(level * (n - 1)), int(high)], 0, n - 1)


def every_kind(n):
    random = np.random.default_rng(n)
    return np.array([make(random, n) for make in STREAMS.values()])


@pytest.mark.parametrize("level", [0.5, 0.9, 1e-4])
@pytest.mark.parametrize("n", [1, 2, 63, 1000, 4097, 50_000, 300_001])
def test_selection_equals_a_full_sort(n, level):
    streams, ranks = every_kind(n), around(level, n)
    found, _ = select(streams, Positions(n, tuple(ranks)))
    np.testing.assert_array_equal(found, np.sort(streams)[:, ranks])


@pytest.mark.parametrize("level", [0.5, 0.9, 1e-3])
@pytest.mark.parametrize("n", [4097, 150_001])
def test_brackets_do_not_change_a_replicated_interval(n, level, monkeypatch):
    streams = every_kind(n)
    found, _ = select(streams, ReplicatedQuantile(n, level))
    monkeypatch.setattr("gadsim.simulation.order_statistics._KEEP_ALL", n)
    unbracketed, passes = select(streams, ReplicatedQuantile(n, level))
    assert passes == [n]
    np.testing.assert_array_equal(found, unbracketed)


@pytest.mark.parametrize("kind", ["constant", "ties"])
def test_ties_leave_a_replicated_bracket_narrow(kind):
    stream = STREAMS[kind](np.random.default_rng(0), 4000)[None]
    ((low, *_, high),) = select(stream, ReplicatedQuantile(4000, 0.4, margin=5))[0]
    assert low == high


def test_only_a_missed_bracket_costs_another_pass():
    n, random = 50_000, np.random.default_rng(0)
    for name, make in STREAMS.items():
        _, passes = select(make(random, n)[None], Positions(n, tuple(around(0.5, n))))
        assert (passes.count(n) > 1) == name.startswith(("rising", "falling")), name


@pytest.mark.parametrize("wanted", [Positions(50_000, (25_000,)), ReplicatedQuantile(50_000, 0.5)])
@pytest.mark.parametrize("position", [0, 49_999])
@pytest.mark.parametrize("kind", ["smooth", "constant"])
def test_a_nan_is_not_lost(position, kind, wanted):
    stream = STREAMS[kind](np.random.default_rng(0), 50_000)
    stream[position] = np.nan
    assert np.isnan(select(stream[None], wanted)[0]).all()


@pytest.mark.parametrize("n", [*range(6, 40), 1000, 10**5, 10**10])
def test_the_medians_interval_is_the_narrowest_symmetric_one_that_covers(n):
    low, high = binomial_positions(0.5, n)
    assert low + high == n - 1
    assert 0 < stats.binom.cdf(low, n, 0.5) <= 0.025 < stats.binom.cdf(low + 1, n, 0.5)
