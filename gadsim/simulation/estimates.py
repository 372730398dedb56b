"""From passes over streams to each stream's statistic and its 95% interval."""

from typing import Protocol

import numpy as np

from gadsim.arrays import Array, Floats, Integers
from gadsim.kernel.block import LANES
from gadsim.simulation import intervals
from gadsim.simulation.grid import Curve
from gadsim.simulation.moments import frames_of
from gadsim.simulation.order_statistics import (
    Positions,
    ReplicatedQuantile,
    Wanted,
    order_statistics,
)
from gadsim.simulation.quantities import EVENTS, QUANTITIES
from gadsim.simulation.sobol import replicate_sizes
from gadsim.simulation.tally import Brackets


class Passes(Protocol):
    """A way to go over the samples of some streams."""

    @property
    def quantities(self) -> Integers:
        """Each stream's position in QUANTITIES."""

    def sift(self, chosen: Integers, brackets: Brackets, wanted: Wanted) -> tuple[Floats, Array]:
        """Tally the chosen streams, and read what is wanted from the tally."""

    def total(self, frames: Floats, n: int) -> Floats:
        """The sums of each stream's first n samples, stretch after stretch."""


def estimate(passes: Passes, curve: Curve, n: int) -> Floats:
    """The lower end, the value and the upper end for each stream, from n samples."""
    streams, level = np.arange(len(passes.quantities)), curve.summary.level
    if level is None:
        first = min(n, LANES)
        opening = Positions(first, (0, first // 2, first - 1))
        frames = frames_of(*order_statistics(passes.sift, streams, opening).T)
        is_event = np.isin(np.take(QUANTITIES, passes.quantities), EVENTS)
        with np.errstate(all="ignore"):  # an overflow is reported with the table
            return _means(passes.total(frames, n), frames, is_event, n, curve.noise.replicates)
    if 1 < curve.noise.replicates < n:
        return order_statistics(passes.sift, streams, ReplicatedQuantile(n, level))
    (low, high), own = intervals.binomial_positions(level, n), level * (n - 1)
    return order_statistics(
        passes.sift, streams, Positions(n, (min(low, own), own, max(high, own)))
    )


def _means(sums: Floats, frames: Floats, is_event: Array, n: int, replicates: int) -> Floats:
    origin, scale = frames.T
    if replicates > 1:
        total, n_units = sums.cumsum(axis=1)[:, -1], min(n, replicates)
        deviations = sums - np.outer(total / n, replicate_sizes(n))
        squares = (deviations * deviations).cumsum(axis=1)[:, -1]
        cubes = (deviations * deviations * deviations).cumsum(axis=1)[:, -1]
    else:
        (total, squares, cubes), n_units = sums.T, n
        cubes = cubes - total / n * (3 * squares - 2 * total * total / n)
        squares = np.maximum(squares - total * total / n, 0)

    mean = np.where(is_event, (origin * n + total / scale) / n, origin + total / n / scale)
    down, up = intervals.mean_reach(squares, cubes, n_units)
    low, high = mean - down / n / scale, mean + up / n / scale
    size = intervals.effective_size(mean, squares / scale / scale, n, n_units) if n_units < n else n
    low, high = np.where(is_event, intervals.event_interval(mean, size), (low, high))
    # Where a power has overflowed, nothing is known of the error.
    low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
    return np.stack([np.minimum(low, mean), mean, np.maximum(high, mean)], axis=1)
