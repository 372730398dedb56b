"""Finding a few order statistics in each of many rows, in one call without the GIL.

NumPy's partition must be called row by row, so threads queue for the GIL. With it the paper's grid
took 1.35 times as long on one worker, and 2.4 times on two.
"""

import numpy as np
from numba import types

from gadsim.arrays import Floats, Integers
from gadsim.kernel.intrinsics import bits_of
from gadsim.kernel.jit import compiled, inline, subroutine

_BINS = 1024
_FEW = 64
_SIGN_BIT = -(2**63)


def select(rows: Floats, sizes: Integers, ranks: Integers) -> Floats:
    """The values of each row's ascending ranks among its first `sizes` values.

    The rows are overwritten. A rank outside its row gives an arbitrary value.
    """
    if not sizes.any():
        return np.zeros(ranks.shape)
    sizes, ranks = sizes.copy(), np.clip(ranks, 0, np.maximum(sizes - 1, 0)[:, None])
    _thin_rows(rows, sizes, ranks, np.empty(_BINS, np.int64))
    width = sizes.max()
    left = np.where(np.arange(width) < sizes[:, None], rows[:, :width], np.inf)
    left.sort()
    return np.take_along_axis(left, ranks, axis=1)


@inline
def _key(value: float) -> np.uint64:
    """An integer in the same order as the floats."""
    bits = bits_of(value)
    return np.uint64(bits ^ ((bits >> 63) | _SIGN_BIT))


@subroutine
def _thin(row: Floats, size: int, ranks: Integers, bins: Integers) -> int:
    """Bin the values, and drop the bins that hold no wanted rank. Returns the new size."""
    least = most = _key(row[0])
    for i in range(size):
        key = _key(row[i])
        least, most = key if key < least else least, key if key > most else most
    if least == most:
        for position in range(len(ranks)):
            ranks[position] = 0
        return 1
    shift = np.uint64(0)
    while (most - least) >> shift >= np.uint64(_BINS):
        shift += np.uint64(1)

    for position in range(_BINS):
        bins[position] = 0
    for i in range(size):
        bins[(_key(row[i]) - least) >> shift] += 1

    seen = dropped = next_rank = 0
    for position in range(_BINS):
        count, bins[position] = bins[position], 0
        seen += count
        while next_rank < len(ranks) and ranks[next_rank] < seen:
            ranks[next_rank] -= dropped
            next_rank += 1
            bins[position] = 1
        dropped += 0 if bins[position] else count

    n_left = 0
    for i in range(size):
        if bins[(_key(row[i]) - least) >> shift]:
            row[n_left] = row[i]
            n_left += 1
    return n_left


@compiled(
    types.void(types.float64[:, ::1], types.int64[::1], types.int64[:, ::1], types.int64[::1])
)
def _thin_rows(rows: Floats, sizes: Integers, ranks: Integers, bins: Integers) -> None:
    for stream in range(len(rows)):
        before, size = rows.shape[1] + 1, sizes[stream]
        while _FEW < size < before:  # ties can stop the thinning; the final sort handles them
            before, size = size, _thin(rows[stream], size, ranks[stream], bins)
        sizes[stream] = size
