"""Cutting a grid into short tasks, and running them.

A task lasts a fraction of a second and never carries draws, so that Ctrl-C is prompt and a lost
worker costs little. Order statistics are exact and sums keep one order, so no cut changes a result.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from gadsim.arrays import Floats
from gadsim.parallel import Workers
from gadsim.simulation.estimates import estimate
from gadsim.simulation.grid import Batch
from gadsim.simulation.order_statistics import kept_per_stream
from gadsim.simulation.passes import InOneTask, InPieces
from gadsim.simulation.scan import Streams
from gadsim.simulation.store import Store

Item = TypeVar("Item")

# Work is counted in evaluations of one expert, a few nanoseconds each.
_TASK_WORK = 160_000_000
_SMALL_TASK_WORK = 10_000_000
_WORK_PER_CELL = 20_000  # selecting its order statistics
_FEWEST_SHARING = 10  # with fewer cells to a batch, drawing would take a tenth of the time
_MOST_SHARING = 32  # with more, their streams would crowd the processor's cache
_MOST_KEPT = 2**24  # values in the brackets of one pass


def _solve(batches: Sequence[Batch]) -> list[Floats]:
    """The task that finds the statistics of whole batches."""
    coverings = map(Streams.covering, batches)
    return [
        estimate(InOneTask(streams), batch.curve, batch.n)[places]
        for batch, (streams, places) in zip(batches, coverings, strict=True)
    ]


def _work(batch: Batch) -> float:
    return batch.n * batch.curve.work(len(batch.mu)) + _WORK_PER_CELL * len(batch.mu)


def _fitting(batch: Batch) -> int:
    """How many of a batch's cells one task has time for."""
    drawing, with_one = (batch.n * batch.curve.work(n_cells) for n_cells in (0, 1))
    return math.floor((_TASK_WORK - drawing) / (with_one - drawing + _WORK_PER_CELL))


def _split(batch: Batch, most_cells: int) -> list[Batch]:
    parts = np.array_split(batch.mu, math.ceil(len(batch.mu) / max(1, most_cells)))
    return [batch._replace(mu=mu) for mu in parts]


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
    """Finds each quantity's statistic and interval, for any cells."""

    def __init__(self, workers: Workers, store: Store | None, bar: "tqdm[Any]"):
        self._workers, self._store, self._bar = workers, store, bar

    def run(self, batches: Sequence[Batch]) -> list[Floats]:
        """Each batch's lower ends, values and upper ends, of shape (cells, quantities, 3)."""
        cells = {
            (one.curve, one.n): self._store.cells(one) if self._store else {} for one in batches
        }
        missing = [
            batch._replace(mu=batch.mu[~np.isin(batch.mu, list(cells[batch.curve, batch.n]))])
            for batch in batches
        ]
        missing = [batch for batch in missing if len(batch.mu)]
        self._bar.total = self._bar.n + sum(batch.n * len(batch.mu) for batch in missing)

        share = sum(map(_work, missing)) / self._workers.count
        whole: list[Batch] = []
        long: list[Batch] = []
        for batch in missing:
            (whole if self._is_kept_whole(batch, share) else long).append(batch)
        for batch, statistics in itertools.chain(self._run_whole(whole), self._run_pieces(long)):
            cells[batch.curve, batch.n].update(zip(batch.mu.tolist(), statistics, strict=True))
        return [
            np.array([cells[one.curve, one.n][mu] for mu in one.mu.tolist()]) for one in batches
        ]

    @staticmethod
    def _is_kept_whole(batch: Batch, share: float) -> bool:
        """Whole cells need no waiting between passes, but each task must draw for itself."""
        if _work(batch) <= _SMALL_TASK_WORK:
            return True
        sharing = batch._replace(mu=batch.mu[:_FEWEST_SHARING])
        return _fitting(batch) >= len(sharing.mu) and 0.8 * _work(sharing) <= share

    def _keep(self, batch: Batch, statistics: Floats) -> tuple[Batch, Floats]:
        if self._store:
            self._store.add_cells(batch, statistics)
        return batch, statistics

    def _run_whole(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Floats]]:
        """Give each task whole cells, so that only their statistics come back."""
        share = sum(map(_work, batches)) / self._workers.count
        parts = []
        for batch in batches:
            fair = math.ceil(len(batch.mu) * share / _work(batch))
            parts += _split(batch, min(fair, _fitting(batch), _MOST_SHARING))
        # Longest first and the last ones halved, so that the workers finish together.
        parts.sort(key=_work, reverse=True)
        if 1 < (count := self._workers.count) < len(parts):
            parts[-count:] = [
                half for last in parts[-count:] for half in _split(last, (len(last.mu) + 1) // 2)
            ]
        tasks = _pack(parts, _work, min(share / 4, _SMALL_TASK_WORK))
        for position, results in self._workers.run(_solve, [(task,) for task in tasks]):
            for batch, statistics in zip(tasks[position], results, strict=True):
                self._bar.update(len(batch.mu) * batch.n)
                yield self._keep(batch, statistics)

    def _run_pieces(self, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Floats]]:
        """Share out the samples of as many cells at a time as fit in memory."""
        for n in sorted({batch.n for batch in batches}):
            alike = [batch for batch in batches if batch.n == n]
            most_cells = _MOST_KEPT // (len(alike[0].curve.summary.quantities) * kept_per_stream(n))
            parts = [part for one in alike for part in _split(one, min(most_cells, _MOST_SHARING))]
            # A window of a few tasks for each worker leaves few idle and loses little to a kill.
            most = min(most_cells, _MOST_SHARING * self._workers.count)
            for window in _pack(parts, lambda batch: len(batch.mu), most):
                yield from self._solve_window(window, n)

    def _solve_window(self, window: Sequence[Batch], n: int) -> list[tuple[Batch, Floats]]:
        goal = self._bar.n + n * sum(len(batch.mu) for batch in window)

        def advance(streams: Streams, n_done: int, n_in_pass: int) -> None:
            if n_in_pass == n:
                self._bar.update(min(n_done * len(np.unique(streams.mu)), goal - self._bar.n))

        groups, places = zip(*map(Streams.covering, window), strict=True)
        passes = InPieces(groups, _TASK_WORK / 3, self._workers, self._store, advance)
        edges = np.cumsum([len(group.mu) for group in groups])[:-1]
        results = np.split(estimate(passes, window[0].curve, n), edges)
        self._bar.update(goal - self._bar.n)
        finished = [
            self._keep(batch, statistics[own])
            for batch, statistics, own in zip(window, results, places, strict=True)
        ]
        if self._store:
            for batch in window:
                self._store.drop_pieces(batch.curve)
        return finished
