"""Exact order statistics of streams too long to hold, and the median's interval from them.

A pilot, the first few per cent of a stream, gives a bracket that almost surely holds the wanted
ranks. One pass then counts what lies below it and keeps only what lies inside. The pilot's own
order statistics are found in the same way, and a bracket that misses is widened, so the answer
never depends on the bracket.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import betainc

from gadsim.arrays import Floats, Integers
from gadsim.simulation.tally import Brackets, Tally

# scan(cells, brackets, n) tallies the first n values of each stream of each of those cells.
Scan: TypeAlias = Callable[[Integers, Brackets, int], Tally]

_KEEP_ALL = 4096
_PILOT_RATIO = 32
_MARGIN = 3.75  # standard deviations; about one bracket in ten thousand misses


def median_ranks(n: int) -> tuple[Integers, bool]:
    """Ranks from 0 of the 95% interval's ends and the middle pair, and whether it is open.

    The number of samples under the true median is Binomial(n, ½), whatever their distribution.
    With fewer than six samples not even the extremes cover it often enough.
    """
    low = max(0, int(n / 2 - math.sqrt(n)) - 2)
    while betainc(n - low, low + 1, 0.5) <= 0.025:  # P(at most `low` samples are under it)
        low += 1
    end = max(low - 1, 0)
    return np.array([end, (n - 1) // 2, n // 2, n - 1 - end]), low == 0


def kept_per_stream(n: int) -> int:
    """About how many values of one stream of n are held at once on the way to its median."""
    return n if n <= _KEEP_ALL else int((_MARGIN * math.sqrt(_PILOT_RATIO) + 2) * math.sqrt(n))


def order_statistics(
    scan: Scan, cells: Integers, width: int, n: int, ranks: Integers, margin: float = _MARGIN
) -> Floats:
    """The values of these ranks among n, for the `width` streams of each cell.

    The result has shape (cells, width, ranks).
    """
    brackets = _brackets(scan, cells, width, n, ranks, margin)
    values, missed = scan(cells, brackets, n).at_ranks(brackets, ranks)
    values = values.reshape(len(cells), width, len(ranks))
    if (again := missed.reshape(len(cells), width).any(axis=1)).any():
        values[again] = order_statistics(scan, cells[again], width, n, ranks, 2 * margin)
    return values


def _brackets(
    scan: Scan, cells: Integers, width: int, n: int, ranks: Integers, margin: float
) -> Brackets:
    n_pilot = n // _PILOT_RATIO
    slack = margin * math.sqrt(n_pilot) / 2
    low = math.floor(ranks[0] / _PILOT_RATIO - slack)
    high = math.ceil(ranks[-1] / _PILOT_RATIO + slack)
    if n <= _KEEP_ALL or low < 0 or high >= n_pilot:
        return Brackets(np.tile([-np.inf, np.inf], (len(cells) * width, 1)), 1.0)
    ends = order_statistics(scan, cells, width, n_pilot, np.array([low, high]))
    # A NaN will be met again in the full pass, whatever the bracket.
    return Brackets(np.where(np.isnan(ends), 0.0, ends).reshape(-1, 2), (high - low) / n_pilot)
