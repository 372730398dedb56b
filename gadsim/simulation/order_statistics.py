"""Exact order statistics of streams too long to hold.

A pilot, the first few per cent of a stream, gives a bracket that almost surely holds the wanted
ranks. One pass then counts what lies below it and keeps only what lies inside. The pilot's own
order statistics are found in the same way, and a bracket that misses is widened, so the answer
never depends on the bracket.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gadsim.arrays import Array, Floats, Integers
from gadsim.simulation.intervals import replicated_reach
from gadsim.simulation.sobol import replicate_sizes
from gadsim.simulation.tally import Brackets, Tally

_KEEP_ALL = 4096
_PILOT_RATIO = 32
_MARGIN = 3.75  # standard deviations; about one bracket in ten thousand misses
_REACH_PER_DEVIATION = 0.6  # of a 95% interval, with room for the error of its own estimate


@dataclass(frozen=True)
class Positions:
    """What to find among the first n values of a stream: those at some ascending positions."""

    n: int
    positions: tuple[float, ...]

    def read(self, tally: Tally, brackets: Brackets) -> tuple[Floats, Array]:
        """Each stream's values, and whether its bracket missed any."""
        return _interpolate(tally, brackets, np.array([self.positions]), self.n)

    def pilot(self, margin: float) -> tuple["Wanted", float]:
        """What gives a bracket for this, and the share of a stream that the bracket will hold."""
        n = self.n // _PILOT_RATIO
        first, last = ((self.positions[end] + 0.5) / self.n for end in (0, -1))
        low = math.floor(first * n - _slack(first, n, margin))
        high = math.ceil(last * n + _slack(last, n, margin))
        return Positions(n, (low, high)), (min(high, n) - max(low, 0)) / n


@dataclass(frozen=True)
class ReplicatedQuantile:
    """A quantile of all replicates together, between the ends that their disagreement gives.

    With a `margin`, the ends are that many standard deviations out, to serve as a bracket.
    """

    n: int
    level: float
    margin: float = 0.0

    def read(self, tally: Tally, brackets: Brackets) -> tuple[Floats, Array]:
        """Each stream's lower end, quantile and upper end, and whether its bracket missed any."""
        n_under = min(max(round(self.level * self.n), 1), self.n - 1)
        gap, missed = _interpolate(tally, brackets, np.array([[n_under - 1, n_under]]), self.n)
        # The two counts differ only among ties, where they are those at the tie's two edges.
        limits = gap[:, 0], np.nextafter(gap[:, 1], -np.inf)
        counts = np.array([tally.count_up_to(brackets, limit) for limit in limits])
        reach = replicated_reach(counts, replicate_sizes(self.n)).max(axis=0)
        if self.margin:
            reach = self.margin * (_REACH_PER_DEVIATION * reach + 1)

        truth, own = self.level * self.n - 0.5, np.full_like(reach, self.level * (self.n - 1))
        positions = np.minimum(truth - reach, own), own, np.maximum(truth + reach, own)
        values, missed_end = _interpolate(tally, brackets, np.stack(positions, axis=1), self.n)
        return values, missed | missed_end

    def pilot(self, margin: float) -> tuple["Wanted", float]:
        """What gives a bracket for this, and a share of a stream that the bracket seldom passes."""
        n = self.n // _PILOT_RATIO
        share = 2 * _slack(self.level, n, margin + self.margin / 2) / n
        return ReplicatedQuantile(n, self.level, margin + self.margin / 4), share


Wanted: TypeAlias = Positions | ReplicatedQuantile
# sift(streams, brackets, wanted) tallies the first `wanted.n` values of each, and reads the tally.
Sift: TypeAlias = Callable[[Integers, Brackets, Wanted], tuple[Floats, Array]]


def kept_per_stream(n: int) -> int:
    """About how many values of one stream of n are held at once on the way to a quantile."""
    return n if n <= _KEEP_ALL else int((_MARGIN * math.sqrt(_PILOT_RATIO) + 2) * math.sqrt(n))


def order_statistics(
    sift: Sift, streams: Integers, wanted: Wanted, margin: float = _MARGIN
) -> Floats:
    """The wanted values, in one row for each stream. A position beyond the samples gives ±inf."""
    values, missed = sift(streams, _brackets(sift, streams, wanted, margin), wanted)
    if missed.any():
        values[missed] = order_statistics(sift, streams[missed], wanted, 2 * margin)
    return values


def _brackets(sift: Sift, streams: Integers, wanted: Wanted, margin: float) -> Brackets:
    if wanted.n > _KEEP_ALL:
        pilot, share = wanted.pilot(margin)
        if share < 1:
            ends = order_statistics(sift, streams, pilot)[:, [0, -1]]
            # A NaN will be met again in the full pass, whatever the bracket.
            return Brackets(np.ascontiguousarray(np.where(np.isnan(ends), 0.0, ends)), share)
    return Brackets(np.tile([-np.inf, np.inf], (len(streams), 1)), 1.0)


def _slack(level: float, n: int, margin: float) -> float:
    """That many standard deviations of a binomial count, and more where the count is skewed."""
    level = min(max(level, 0), 1)
    return margin * (math.sqrt(n * level * (1 - level)) + margin / 3 * abs(1 - 2 * level))


def _interpolate(
    tally: Tally, brackets: Brackets, positions: Array, n: int
) -> tuple[Floats, Array]:
    ranks = np.concatenate([np.floor(positions), np.ceil(positions)], axis=1).astype(np.int64)
    values, missed = tally.at_ranks(brackets, ranks)
    is_beyond = (ranks < 0) | (ranks >= n)
    values = np.where(is_beyond, np.copysign(np.inf, ranks), values)
    width = positions.shape[1]
    below, above, share = values[:, :width], values[:, width:], positions % 1
    with np.errstate(invalid="ignore"):  # the caller reports a NaN
        values = np.where(below == above, below, below * (1 - share) + above * share)
    return values, np.asarray((missed & ~is_beyond).any(axis=1))
