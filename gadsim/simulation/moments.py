"""Sums of powers of a stream's values, added in an order that no cut of the work can change.

Values are measured from an origin and in a unit of their own size, so that a constant stream sums
to exactly 0 and powers neither overflow nor vanish.
"""

import numpy as np

from gadsim.arrays import Floats
from gadsim.kernel.block import LANES
from gadsim.kernel.jit import inline
from gadsim.simulation.sobol import REPLICATES

N_POWERS = 3


def frames_of(least: Floats, typical: Floats, most: Floats) -> Floats:
    """Each stream's origin and the inverse of its unit, from three of its first values."""
    origin = np.where(np.isfinite(typical), typical, 0.0)
    _, exponent = np.frexp(np.maximum(np.abs(least), np.abs(most)))
    return np.stack([origin, np.ldexp(1.0, -exponent.clip(-1000, 1000))], axis=1)


def empty_sums(n_streams: int) -> Floats:
    """What `accumulate` adds to: each power, for each replicate, of each stream."""
    return np.zeros((n_streams, N_POWERS, REPLICATES))


def condensed(sums: Floats, is_replicated: bool) -> Floats:
    """All that the intervals need: each replicate's sum, or else the sum of each power."""
    # Unlike a sum's, the order of a running sum is the same for an array of any shape.
    return sums[:, 0].copy() if is_replicated else sums.cumsum(axis=2)[:, :, -1].copy()


@inline
def accumulate(lanes: Floats, n: int, stream: int, frames: Floats, sums: Floats) -> None:
    """Add the first n of a block's lanes to one stream's sums."""
    origin, scale = frames[stream, 0], frames[stream, 1]
    for owner in range(sums.shape[2]):
        first_power = second_power = third_power = 0.0
        for first in range(0, LANES, REPLICATES):
            value = (lanes[first + owner] - origin) * scale
            value = value if first + owner < n else 0.0
            first_power += value
            second_power += value * value
            third_power += value * value * value
        sums[stream, 0, owner] += first_power
        sums[stream, 1, owner] += second_power
        sums[stream, 2, owner] += third_power
