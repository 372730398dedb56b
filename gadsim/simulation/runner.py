"""Cutting a grid into short tasks, and running them.

A task carries settings, never draws, and lasts a fraction of a second, so that Ctrl-C is prompt
and a lost worker costs little. Order statistics are exact, so no cut can change a result.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from gadsim.arrays import Floats, Integers
from gadsim.kernel.block import TERMS
from gadsim.parallel import Workers
from gadsim.simulation.grid import Batch, Curve
from gadsim.simulation.order_statistics import kept_per_stream, median_ranks, order_statistics
from gadsim.simulation.scan import scan
from gadsim.simulation.store import Store
from gadsim.simulation.tally import Brackets, Tally

Item = TypeVar("Item")

_WIDTH = len(TERMS)
# Work is counted in evaluations of one expert, a few nanoseconds each.
_TASK_WORK = 80_000_000
_SMALL_TASK_WORK = 10_000_000
_WORK_PER_CELL = 20_000  # selecting its order statistics
_FEWEST_SHARING = 6  # with fewer cells to a batch, drawing would dominate
_MOST_SHARING = 32  # with more, their streams would crowd the processor's cache
_MOST_KEPT = 2**24  # values in the brackets of one pass


def _sample_work(curve: Curve) -> int:
    return curve.noise.K + 6


def _solve(batches: Sequence[Batch], n: int) -> list[Floats]:
    """The task that finds the statistics of whole batches."""

    def solve(curve: Curve, mu: Floats) -> Floats:
        def scan_cells(cells: Integers, brackets: Brackets, stop: int) -> Tally:
            return scan(Batch(curve, mu[cells]), brackets, 0, stop)

        return order_statistics(scan_cells, np.arange(len(mu)), _WIDTH, n, ranks)

    ranks, _ = median_ranks(n)
    return [solve(*batch) for batch in batches]


def _split(batch: Batch, most_cells: int) -> list[Batch]:
    parts = np.array_split(batch.mu, math.ceil(len(batch.mu) / max(1, most_cells)))
    return [Batch(batch.curve, mu) for mu in parts]


def _pack(items: Sequence[Item], size: Callable[[Item], float], most: float) -> list[list[Item]]:
    """Consecutive groups, each of a total size up to `most` or else of a single item."""
    groups: list[list[Item]] = []
    total = math.inf
    for item in items:
        total += size(item)
        if total > most:
            groups.append([])
            total = size(item)
        groups[-1].append(item)
    return groups


class Runner:
    """Finds the four order statistics behind each term's median and interval, for any cells."""

    def __init__(
        self, n: int, workers: Workers, store: Store | None, advance: Callable[[int], object]
    ):
        self._n, self._workers, self._store, self._advance = n, workers, store, advance

    def run(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Floats]]:
        """Yield the cells in batches as they finish, with statistics of shape (cells, 10, 4)."""
        # Pieces balance better, but leave the selecting to this process, which a cluster outruns.
        is_plenty = sum(map(self._work, batches)) > 8 * _TASK_WORK * self._workers.count
        most = _TASK_WORK / (_FEWEST_SHARING if is_plenty else _MOST_SHARING)
        yield from self._run_whole([one for one in batches if self._cell_work(one.curve) <= most])
        yield from self._run_pieces([one for one in batches if self._cell_work(one.curve) > most])

    def _work(self, batch: Batch) -> int:
        return len(batch.mu) * self._cell_work(batch.curve)

    def _cell_work(self, curve: Curve) -> int:
        return self._n * _sample_work(curve) + _WORK_PER_CELL

    def _keep(self, batch: Batch, statistics: Floats) -> tuple[Batch, Floats]:
        if self._store:
            self._store.add_cells(batch, statistics)
        return batch, statistics

    def _run_whole(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Floats]]:
        """Give each task whole cells, so that only their statistics come back."""
        share = sum(map(self._work, batches)) / self._workers.count
        parts = []
        for batch in batches:
            fitting = math.ceil(min(share, _TASK_WORK) / self._cell_work(batch.curve))
            parts += _split(batch, min(fitting, _MOST_SHARING))
        # Longest first and the last ones halved, so that the workers finish together.
        parts.sort(key=self._work, reverse=True)
        if 1 < (count := self._workers.count) < len(parts):
            parts[-count:] = [
                half for last in parts[-count:] for half in _split(last, (len(last.mu) + 1) // 2)
            ]
        tasks = _pack(parts, self._work, min(share / 4, _SMALL_TASK_WORK))
        for position, results in self._workers.run(_solve, [(task, self._n) for task in tasks]):
            for batch, statistics in zip(tasks[position], results, strict=True):
                self._advance(len(batch.mu) * self._n)
                yield self._keep(batch, statistics)

    def _run_pieces(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Floats]]:
        """Share out the samples of as many cells at a time as fit in memory."""
        most_cells = _MOST_KEPT // (_WIDTH * kept_per_stream(self._n))
        parts = [
            part for batch in batches for part in _split(batch, min(most_cells, _MOST_SHARING))
        ]
        # A window of a few tasks for each worker leaves few idle and loses little to a kill.
        windows = _pack(
            parts,
            lambda batch: len(batch.mu),
            min(most_cells, _MOST_SHARING * self._workers.count),
        )
        for window in windows:
            results = self._solve_window(window)
            finished = [self._keep(*pair) for pair in zip(window, results, strict=True)]
            if self._store:
                for batch in window:
                    self._store.drop_pieces(batch.curve)
            yield from finished

    def _solve_window(self, window: Sequence[Batch]) -> list[Floats]:
        sizes = [len(batch.mu) for batch in window]
        owner = np.repeat(np.arange(len(window)), sizes)
        mu = np.concatenate([batch.mu for batch in window])

        def scan_cells(cells: Integers, brackets: Brackets, stop: int) -> Tally:
            passes = []
            for position in np.unique(owner[cells]):
                own = owner[cells] == position
                own_brackets = brackets._replace(ends=brackets.ends[np.repeat(own, _WIDTH)])
                passes.append((Batch(window[position].curve, mu[cells[own]]), own_brackets))
            return self._scan_in_pieces(passes, stop)

        ranks, _ = median_ranks(self._n)
        statistics = order_statistics(scan_cells, np.arange(len(mu)), _WIDTH, self._n, ranks)
        return np.split(statistics, np.cumsum(sizes)[:-1])

    def _scan_in_pieces(self, passes: Sequence[tuple[Batch, Brackets]], stop: int) -> Tally:
        pieces = [
            (owner, (batch, brackets, start, end))
            for owner, (batch, brackets) in enumerate(passes)
            for start, end in self._ranges(batch, stop)
        ]
        tallies: list[list[Tally]] = [[] for _ in passes]
        for position, tally in self._tallies([task for _, task in pieces]):
            owner, (batch, _, start, end) = pieces[position]
            tallies[owner].append(tally)
            if stop == self._n:
                self._advance(len(batch.mu) * (end - start))
        return Tally.joined(tallies)

    def _ranges(self, batch: Batch, stop: int) -> list[tuple[int, int]]:
        """Equal stretches: short enough for a task, and as many for each worker."""
        drawing = 2  # in cells' worth of work
        longest = _TASK_WORK / 2 / (_sample_work(batch.curve) * (len(batch.mu) + drawing))
        n_pieces = self._workers.count * math.ceil(stop / longest / self._workers.count)
        ends = {n * stop // n_pieces for n in range(n_pieces + 1)}
        return list(itertools.pairwise(sorted(ends)))

    def _tallies(
        self, tasks: Sequence[tuple[Batch, Brackets, int, int]]
    ) -> Iterator[tuple[int, Tally]]:
        """Run the scans that are not stored already."""
        keys = [
            (batch.curve, (batch.mu.tobytes() + brackets.ends.tobytes(), start, end))
            for batch, brackets, start, end in tasks
        ]
        missing = []
        for position, key in enumerate(keys):
            if self._store and (piece := self._store.piece(*key)):
                yield position, Tally(*piece)
            else:
                missing.append(position)
        for done, tally in self._workers.run(_scan_piece, [tasks[n] for n in missing]):
            if self._store:
                self._store.add_piece(*keys[missing[done]], tally)
            yield missing[done], tally


def _scan_piece(batch: Batch, brackets: Brackets, start: int, stop: int) -> Tally:
    """The task that tallies one stretch of samples."""
    return scan(batch, brackets, start, stop).trimmed()
