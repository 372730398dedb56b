"""Sampling each cell until its intervals are as narrow as was asked.

A cell is run at one size after another, each planned from the widths at the last. The plan aims
well inside the tolerance, so that a run is seldom the last only because its interval happened to
be short, which is what would spoil the coverage.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gadsim.arrays import Floats, Integers
from gadsim.checks import listed, number, warn, whole_number
from gadsim.simulation.grid import MAX_SAMPLES, Batch, Curve
from gadsim.simulation.runner import Runner
from gadsim.simulation.table import cell_names

_PILOT = 2048
_AIM = 0.8  # of the tolerance
_MOST_GROWTH = 16  # a plan that reaches further than this is not trusted
_SECOND_PILOT = 1 / 12  # of such a plan
_MOST_NAMED = 5


@dataclass(frozen=True)
class Precision:
    """Every half-width must be at most atol + rtol·|value|, within `max_samples`."""

    rtol: float
    atol: float
    max_samples: int

    @classmethod
    def checked(cls, rtol: Any, atol: Any, max_samples: Any) -> "Precision | None":
        """Read the arguments of `simulate`; None if they ask for no tolerance."""
        most = whole_number("max_samples", max_samples, 1, MAX_SAMPLES)
        if rtol is None and atol is None:
            return None
        relative = 0.0 if rtol is None else number("rtol", rtol, 0)
        absolute = 0.0 if atol is None else number("atol", atol, 0)
        if not (relative or absolute):
            raise ValueError(
                "rtol or atol must be greater than 0, as no number of samples gives an exact "
                f"answer, got rtol={rtol} and atol={atol}"
            )
        return cls(relative, absolute, most)

    def excess(self, statistics: Floats) -> Floats:
        """Each half-width over its tolerance; 0 where that is met, or no sample can help."""
        low, value, high = np.moveaxis(statistics, -1, 0)
        with np.errstate(all="ignore"):
            half_width, tolerance = (high - low) / 2, self.atol + self.rtol * np.abs(value)
            is_short = np.isfinite(value) & (half_width > tolerance)
            return np.where(is_short, half_width / tolerance, 0.0)

    def next_size(self, n: int, excess: float, rate: float) -> int:
        """The samples to try after n left this excess, if widths shrink as n to the −rate."""
        growth = (min(excess, 1e9) / _AIM) ** (1 / rate)
        if growth > _MOST_GROWTH:
            growth = min(_MOST_GROWTH, max(2, growth * _SECOND_PILOT))
        return self.rounded(n * growth)

    def rounded(self, n: float) -> int:
        """The next power of 2, or 1½ times one. Such points are balanced, and cells share them."""
        power = 2 ** math.ceil(math.log2(n))
        return min(self.max_samples, power * 3 // 4 if n <= power * 3 // 4 else power)


def default_sampler(rtol: float | None, atol: float | None) -> str:
    """The sampler to use if none is named."""
    return "random" if rtol is None and atol is None else "sobol"


def sample_to(
    precision: Precision, runner: Runner, curves: Sequence[Curve], means: Floats, least: int
) -> tuple[Floats, Integers]:
    """Statistics of shape (curves, μ, quantities, 3), and the samples that each cell took."""
    sizes = np.full((len(curves), len(means)), precision.rounded(max(least, _PILOT)))
    statistics = np.empty((*sizes.shape, len(curves[0].summary.quantities), 3))
    rate = 0.5 if curves[0].noise.replicates == 1 else 0.56
    is_due = np.ones(sizes.shape, bool)
    while is_due.any():
        groups = [
            (curve, is_due[curve] & (sizes[curve] == n), n)
            for curve in range(len(curves))
            for n in np.unique(sizes[curve, is_due[curve]]).tolist()
        ]
        results = runner.run([Batch(curves[curve], means[own], n) for curve, own, n in groups])
        for (curve, own, _), result in zip(groups, results, strict=True):
            statistics[curve, own] = result
        excess = precision.excess(statistics).max(axis=2)
        # A NaN ends the call in an error, so the other cells need no more work.
        is_due = (excess > 0) & (sizes < precision.max_samples) & ~np.isnan(statistics).any()
        plans = zip(sizes[is_due].tolist(), excess[is_due].tolist(), strict=True)
        sizes[is_due] = [precision.next_size(*plan, rate) for plan in plans]
    if not np.isnan(statistics).any():
        _report_unmet(precision, curves, means, precision.excess(statistics))
    return statistics, sizes


def _report_unmet(
    precision: Precision, curves: Sequence[Curve], means: Floats, excess: Floats
) -> None:
    if not excess.any():
        return
    cells = np.argwhere(excess.any(axis=2))
    names = cell_names(curves, means, cells[:_MOST_NAMED])
    rest = f"; and {len(cells) - len(names):,} more" if len(cells) > len(names) else ""
    quantities = np.compress(excess.any(axis=(0, 1)), curves[0].summary.quantities)
    remedy = "loosen the tolerance" if precision.atol else "give an atol for values near 0"
    warn(
        f"max_samples = {precision.max_samples:,} did not bring {listed(quantities)} within the "
        f"tolerance at {'; '.join(names)}{rest}. The table has the wider intervals; raise "
        f"max_samples, {remedy}, or ask for fewer quantities"
    )
