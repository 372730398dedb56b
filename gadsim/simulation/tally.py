"""Sifting streams of values through brackets: count what falls outside, keep what falls inside."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gadsim.arrays import Array, Floats, Integers
from gadsim.kernel.intrinsics import count_bits, lowest_bit, which_equal, which_over, which_under
from gadsim.kernel.jit import inline
from gadsim.simulation.ranks import select

# The counts of a stream. Values equal to an end are counted, not kept, so ties cost no memory.
_UNDER, _AT_LOW, _KEPT, _AT_HIGH, _NAN = range(5)


class Brackets(NamedTuple):
    """An interval for each stream, and the share of a stream that one is expected to hold."""

    ends: Floats  # (streams, 2)
    share: float


class Tally(NamedTuple):
    """What some streams left in their brackets."""

    counts: Integers  # (streams, 5)
    kept: Floats  # (streams, room); counts[:, _KEPT] says how much of each row is in use

    @classmethod
    def collect(
        cls, fill: Callable[[Integers, Floats], None], brackets: Brackets, n_values: int
    ) -> "Tally":
        """Have `fill` sift n values for each stream, and again if it ran out of room."""
        expected = brackets.share * n_values
        room = min(n_values, int(1.4 * expected + 6 * math.sqrt(expected)))
        while True:
            counts = np.zeros((len(brackets.ends), 5), np.int64)
            kept = np.empty((len(brackets.ends), room))
            fill(counts, kept)
            needed = int(counts[:, _KEPT].max())
            if needed <= room:
                return cls(counts, kept)
            room = needed

    @classmethod
    def joined(cls, groups: Sequence[Sequence["Tally"]]) -> "Tally":
        """One tally from groups of streams, each group tallied in several stretches."""
        counts = np.concatenate([np.sum([part.counts for part in group], 0) for group in groups])
        kept = np.empty((len(counts), counts[:, _KEPT].max()))
        streams = ((group, own) for group in groups for own in range(len(group[0].counts)))
        for row, n_kept, (group, own) in zip(kept, counts[:, _KEPT], streams, strict=True):
            parts = [part.kept[own, : part.counts[own, _KEPT]] for part in group]
            np.concatenate(parts, out=row[:n_kept])
        return cls(counts, kept)

    def trimmed(self) -> "Tally":
        """A copy to send or store, without spare room or whatever memory lay in it."""
        sizes = self.counts[:, _KEPT, None]
        in_use = np.arange(sizes.max()) < sizes
        return Tally(self.counts, np.where(in_use, self.kept[:, : sizes.max()], 0.0))

    def at_ranks(self, brackets: Brackets, ranks: Integers) -> tuple[Floats, Array]:
        """Each stream's values of these ascending ranks, and whether its bracket missed any.

        A stream that held a NaN has NaN at every rank. This uses up the tally.
        """
        under, at_low, n_kept, at_high, n_nan = self.counts.T[:, :, None]
        inner = ranks - under - at_low
        values = np.where(inner < 0, brackets.ends[:, :1], brackets.ends[:, 1:])
        is_kept = (inner >= 0) & (inner < n_kept)
        values = np.where(is_kept, select(self.kept, n_kept[:, 0], inner), values)
        missed = (ranks < under) | (inner >= n_kept + at_high)
        return np.where(n_nan, np.nan, values), (missed & (n_nan == 0)).any(axis=1)


@inline
def sift(
    values: Floats, n: int, first_stream: int, ends: Floats, counts: Integers, kept: Floats
) -> None:
    """Tally the first n values of each row, one row for each stream from `first_stream`.

    The rows must be contiguous, with a multiple of 64 values. What finds no room is still counted.
    """
    room = kept.shape[1]
    for row in range(len(values)):
        stream, lanes = np.uint64(first_stream + row), values[row]
        low, high, n_kept = ends[stream, 0], ends[stream, 1], counts[stream, _KEPT]
        for first in range(0, n, 64):
            in_use = -1 if n - first >= 64 else (1 << (n - first)) - 1
            under = which_under(lanes, first, low) & in_use
            inside = in_use & ~(under | which_over(lanes, first, high))
            counts[stream, _UNDER] += count_bits(under)
            if low == high:
                tied = which_equal(lanes, first, low) & in_use
                counts[stream, _AT_LOW] += count_bits(tied)
                inside &= ~tied
            while inside:
                value = lanes[np.uint64(first) + lowest_bit(inside)]
                inside &= inside - 1
                if low < value < high:
                    if n_kept < room:
                        kept[stream, np.uint64(n_kept)] = value
                    n_kept += 1
                else:
                    counts[
                        stream, _AT_LOW if value == low else _AT_HIGH if value == high else _NAN
                    ] += 1
        counts[stream, _KEPT] = n_kept
