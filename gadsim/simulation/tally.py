"""Sifting streams of values through brackets: count what falls outside, keep what falls inside."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numba import types

from gadsim.arrays import Array, Floats, Integers
from gadsim.kernel.intrinsics import count_bits, lowest_bit, which_equal, which_over, which_under
from gadsim.kernel.jit import compiled, inline
from gadsim.simulation.ranks import select
from gadsim.simulation.sobol import REPLICATES

# The counts of a stream. Values equal to an end are counted, not kept, so ties cost no memory.
_UNDER, _AT_LOW, _AT_HIGH, _NAN = range(4)

TALLY_TYPES = (types.int64[:, :, ::1], types.int64[::1], types.float64[:, ::1], types.uint8[:, ::1])


class Brackets(NamedTuple):
    """An interval for each stream, and the share of a stream that one is expected to hold."""

    ends: Floats  # (streams, 2)
    share: float

    def of(self, streams: Array | slice) -> "Brackets":
        """Those of some of the streams."""
        return Brackets(self.ends[streams], self.share)


class Tally(NamedTuple):
    """What some streams left in their brackets."""

    counts: Integers  # (streams, 4, replicates); independent samples are one replicate
    sizes: Integers  # how much of each row of `kept` is in use
    kept: Floats  # (streams, room)
    owners: Array  # the replicate of each kept value; it has no columns if there is only one

    @classmethod
    def empty(cls, n_streams: int, room: int, replicates: int) -> "Tally":
        """A tally of nothing, with room for so many values of each stream."""
        return cls(
            np.zeros((n_streams, 4, replicates), np.int64),
            np.zeros(n_streams, np.int64),
            np.empty((n_streams, room)),
            np.empty((n_streams, room if replicates > 1 else 0), np.uint8),
        )

    @classmethod
    def collect(
        cls, fill: Callable[["Tally"], None], brackets: Brackets, n_values: int, replicates: int
    ) -> "Tally":
        """Have `fill` sift n values for each stream, and again if it ran out of room."""
        expected = brackets.share * n_values
        room = min(n_values, int(1.4 * expected + 6 * math.sqrt(expected)) + 8)
        while True:
            tally = cls.empty(len(brackets.ends), room, replicates)
            fill(tally)
            if tally.sizes.max() <= room:
                return tally
            room = int(tally.sizes.max())

    @classmethod
    def joined(cls, parts: Sequence["Tally"]) -> "Tally":
        """One tally from those of several stretches of the same streams."""
        n_streams, _, replicates = parts[0].counts.shape
        room = int(np.sum([part.sizes for part in parts], axis=0).max())
        whole = cls.empty(n_streams, room, replicates)
        for part in parts:
            # Arrays may reach a worker read-only, which compiled code takes for another type.
            _append(*(np.require(array, requirements=["C", "W"]) for array in part[1:]), *whole[1:])
            whole.counts[:] += part.counts
        return whole

    def of(self, streams: slice) -> "Tally":
        """That of some of the streams."""
        return Tally._make(array[streams] for array in self)

    def trimmed(self) -> "Tally":
        """A copy to send or store, without spare room or whatever memory lay in it."""
        in_use = np.arange(self.sizes.max()) < self.sizes[:, None]
        kept, owners = (array[:, : in_use.shape[1]] for array in (self.kept, self.owners))
        owners = owners * in_use[:, : owners.shape[1]]
        return Tally(self.counts, self.sizes, np.where(in_use, kept, 0.0), owners)

    def at_ranks(self, brackets: Brackets, ranks: Integers) -> tuple[Floats, Array]:
        """Each stream's values of these ranks, and whether its bracket missed any.

        A stream that held a NaN has NaN at every rank.
        """
        under, at_low, at_high, n_nan = self.counts.sum(axis=2).T[:, :, None]
        inner, sizes = ranks - under - at_low, self.sizes[:, None]
        values = np.where(inner < 0, brackets.ends[:, :1], brackets.ends[:, 1:])
        is_kept = (inner >= 0) & (inner < sizes)
        values = np.where(is_kept, select(self.kept, self.sizes, inner), values)
        missed = (ranks < under) | (inner >= sizes + at_high)
        return np.where(n_nan, np.nan, values), missed & (n_nan == 0)

    def count_up_to(self, brackets: Brackets, limits: Floats) -> Integers:
        """How many values of each replicate are at most its stream's limit, inside the bracket."""
        at_low, at_high = (brackets.ends <= limits[:, None]).T[:, :, None]
        counts: Integers = self.counts[:, _UNDER] + at_low * self.counts[:, _AT_LOW]
        counts += at_high * self.counts[:, _AT_HIGH]
        _count_kept(*self[1:], np.ascontiguousarray(limits), counts)
        return counts


@compiled(types.void(*TALLY_TYPES[1:], *TALLY_TYPES[1:]))
def _append(
    sizes: Integers,
    kept: Floats,
    owners: Array,
    all_sizes: Integers,
    all_kept: Floats,
    all_owners: Array,
) -> None:
    for stream in range(len(sizes)):
        first = all_sizes[stream]
        for i in range(sizes[stream]):
            all_kept[stream, np.uint64(first + i)] = kept[stream, i]
        for i in range(sizes[stream] if all_owners.shape[1] else 0):
            all_owners[stream, np.uint64(first + i)] = owners[stream, i]
        all_sizes[stream] += sizes[stream]


@compiled(types.void(*TALLY_TYPES[1:], types.float64[::1], types.int64[:, ::1]))
def _count_kept(
    sizes: Integers, kept: Floats, owners: Array, limits: Floats, counts: Integers
) -> None:
    for stream in range(len(sizes)):
        for i in range(sizes[stream]):
            counts[stream, owners[stream, i]] += kept[stream, i] <= limits[stream]


@inline
def sift(
    lanes: Floats,
    n: int,
    stream: int,
    ends: Floats,
    counts: Integers,
    sizes: Integers,
    kept: Floats,
    owners: Array,
) -> None:
    """Tally the first n of a block's lanes for one stream. What finds no room is still counted."""
    low, high, size, room = ends[stream, 0], ends[stream, 1], sizes[stream], kept.shape[1]
    is_replicated = counts.shape[2] > 1
    for first in range(0, n, 64):
        in_use = -1 if n - first >= 64 else (1 << (n - first)) - 1
        under = which_under(lanes, first, low) & in_use
        tied = which_equal(lanes, first, low) & in_use if low == high else 0
        inside = in_use & ~(under | tied | which_over(lanes, first, high))
        _count(under, counts, stream, _UNDER)
        if tied:
            _count(tied, counts, stream, _AT_LOW)
        while inside:
            lane = np.uint64(first) + lowest_bit(inside)
            value, owner = lanes[lane], lane % np.uint64(REPLICATES) * np.uint64(is_replicated)
            inside &= inside - 1
            if low < value < high:
                if size < room:
                    kept[stream, np.uint64(size)] = value
                    if is_replicated:
                        owners[stream, np.uint64(size)] = owner
                size += 1
            else:
                kind = _AT_LOW if value == low else _AT_HIGH if value == high else _NAN
                counts[stream, kind, owner] += 1
    sizes[stream] = size


@inline
def _count(flags: int, counts: Integers, stream: int, kind: int) -> None:
    """Count the lanes of a word's set bits, each for its own replicate."""
    if counts.shape[2] == 1:
        counts[stream, kind, 0] += count_bits(flags)
    else:
        for owner in range(counts.shape[2]):
            own = flags >> owner
            counts[stream, kind, owner] += (own & 1) + (own >> REPLICATES & 1)
