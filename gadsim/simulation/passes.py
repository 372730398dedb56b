"""The two ways to go over samples: all in one task, or in pieces shared among the workers."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from gadsim.arrays import Array, Floats, Integers
from gadsim.kernel.block import LANES
from gadsim.parallel import Workers
from gadsim.simulation.order_statistics import Wanted
from gadsim.simulation.scan import Streams, stretch_size, sum_range, tally_range
from gadsim.simulation.store import PieceTask, Store
from gadsim.simulation.tally import Brackets, Tally

_FEW_KEPT = 2**19  # values that take less time to select from than tasks take to start
_MOST_PARTS = 512  # each part has counts of its own, which in a run of hours would fill the memory


@dataclass(frozen=True)
class InOneTask:
    """Passes that the current thread makes by itself."""

    streams: Streams

    @property
    def quantities(self) -> Integers:
        """Each stream's position in QUANTITIES."""
        return self.streams.quantities

    def sift(self, chosen: Integers, brackets: Brackets, wanted: Wanted) -> tuple[Floats, Array]:
        """Tally the chosen streams, and read what is wanted from the tally."""
        return wanted.read(tally_range(self.streams.of(chosen), brackets, 0, wanted.n), brackets)

    def total(self, frames: Floats, n: int) -> Floats:
        """The sums of each stream's first n samples, stretch after stretch."""
        return np.asarray(sum(sum_range(self.streams, frames, 0, n)))


@dataclass(frozen=True)
class InPieces:
    """Passes over the streams of several curves, which the current thread only hands out."""

    groups: Sequence[Streams]
    piece_work: float
    workers: Workers
    store: Store | None
    on_piece: Callable[[Streams, int, int], object]  # takes its length, and that of its pass

    @property
    def quantities(self) -> Integers:
        """Each stream's position in QUANTITIES."""
        return np.concatenate([group.quantities for group in self.groups])

    def sift(self, chosen: Integers, brackets: Brackets, wanted: Wanted) -> tuple[Floats, Array]:
        """Tally the chosen streams, and read what is wanted from the tally."""
        passes = [(streams, brackets.of(own)) for streams, own in self._by_group(chosen)]
        tallies: list[list[Tally]] = [[] for _ in passes]
        for owner, piece in self._run(_tally_piece, passes, wanted.n, lambda _: LANES):
            tallies[owner].append(Tally(*piece))
            if len(tallies[owner]) == _MOST_PARTS:
                tallies[owner] = [Tally.joined(tallies[owner])]

        is_few = sum(part.kept.size for parts in tallies for part in parts) < _FEW_KEPT
        n_shares = 1 if is_few else math.ceil(self.workers.count / len(passes))
        tasks = [
            ([part.of(share) for part in parts], own.of(share), wanted)
            for parts, (_, own) in zip(tallies, passes, strict=True)
            for share in itertools.starmap(slice, _cut(len(own.ends), n_shares, 1))
        ]
        results = itertools.starmap(_read, tasks) if is_few else self.workers.ordered(_read, tasks)
        values, missed = map(np.concatenate, zip(*results, strict=True))
        return values, missed

    def total(self, frames: Floats, n: int) -> Floats:
        """The sums of each stream's first n samples, stretch after stretch."""
        passes = [(streams, frames[own]) for streams, own in self._by_group(np.arange(len(frames)))]
        totals: list[Any] = [0] * len(passes)
        for owner, stretches in self._run(
            _sum_piece, passes, n, lambda one: stretch_size(one.curve)
        ):
            totals[owner] = sum(stretches, totals[owner])
        return np.concatenate(totals)

    def _by_group(self, chosen: Integers) -> Iterator[tuple[Streams, Array]]:
        """The chosen streams of each group that has any, and where they stand in `chosen`."""
        edges = itertools.accumulate((len(group.mu) for group in self.groups), initial=0)
        for group, (first, end) in zip(self.groups, itertools.pairwise(edges), strict=True):
            if (own := (first <= chosen) & (chosen < end)).any():
                yield group.of(chosen[own] - first), own

    def _run(
        self,
        task: Callable[..., Sequence[Array]],
        passes: Sequence[tuple[Streams, Any]],
        n: int,
        step_of: Callable[[Streams], int],
    ) -> Iterator[tuple[int, Sequence[Array]]]:
        """Each pass's pieces in order, with its position. Stored pieces are not computed again."""
        pieces = [
            (owner, (streams, ends, start, stop))
            for owner, (streams, ends) in enumerate(passes)
            for start, stop in _cut(n, self._n_pieces(streams, n), step_of(streams))
        ]
        is_missing = [self._stored(piece) is None for _, piece in pieces]
        missing = [piece for _, piece in itertools.compress(pieces, is_missing)]
        with closing(self.workers.ordered(task, missing)) as computed:
            for (owner, piece), is_new in zip(pieces, is_missing, strict=True):
                # Another run may have finished these cells, and dropped their pieces, meanwhile.
                result = next(computed) if is_new else self._stored(piece) or task(*piece)
                if self.store and is_new:
                    self.store.add_piece(piece, result)
                self.on_piece(piece[0], piece[3] - piece[2], n)
                yield owner, result
            next(computed, None)  # lets joblib finish, where closing would abort it

    def _stored(self, piece: PieceTask) -> Any:
        return self.store.piece(piece) if self.store else None

    def _n_pieces(self, streams: Streams, n: int) -> int:
        """Enough for each to be short, and as many for each worker."""
        work = n * streams.curve.work(len(np.unique(streams.mu)))
        return self.workers.count * math.ceil(work / self.piece_work / self.workers.count)


def _cut(n: int, n_parts: int, step: int) -> list[tuple[int, int]]:
    """Nearly equal ranges that cover 0 to n, each beginning at a multiple of `step`."""
    n_steps = math.ceil(n / step)
    ends = {min(n, part * n_steps // n_parts * step) for part in range(n_parts + 1)}
    return list(itertools.pairwise(sorted(ends)))


def _tally_piece(streams: Streams, brackets: Brackets, start: int, stop: int) -> Tally:
    return tally_range(streams, brackets, start, stop).trimmed()


def _sum_piece(streams: Streams, frames: Floats, start: int, stop: int) -> list[Floats]:
    return list(sum_range(streams, frames, start, stop))


def _read(parts: Sequence[Tally], brackets: Brackets, wanted: Wanted) -> tuple[Floats, Array]:
    return wanted.read(Tally.joined(parts), brackets)
