"""The least and most curvature over an interval: at its ends, or at a turning point inside it."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from gadsim.kernel.block import LANES, Block, clip, scratch_rows
from gadsim.kernel.intrinsics import larger, smaller
from gadsim.kernel.jit import inline, subroutine
from gadsim.losses.custom.functions import Functions
from gadsim.losses.custom.verification import ROUNDING, Shape

FindExtremes: TypeAlias = Callable[[Block, float], None]

# The scratch rows of the generic kernel.
own = scratch_rows(
    "label",  # t, whose curvature l''(t, ·) is searched: first y, and then f
    "low",  # the extreme experts
    "high",
    "truth",  # y, with which their interval becomes B
    "least_among",  # the extremes between `low` and `high`
    "most_among",
    "least",  # the extremes over B
    "most",
    "at_mean",  # l(f, f)
    "bracket",  # Σ w·l(f, f_k) − l(f, f)
    "noise",  # its rounding error
)


@inline
def finite_or_nan(x: float) -> float:
    """An overflow inside a formula says nothing of the true value, so it is reported as NaN."""
    return x if math.isfinite(x) else math.nan


@inline
def _widened(least: float, most: float, height: float) -> tuple[float, float]:
    """The span that holds this height too. Its top is NaN once any height has been."""
    return smaller(height, least), larger(height, most) if math.isfinite(height) else math.nan


def extremes_step(functions: Functions, shape: Shape, *, of_residual: bool) -> FindExtremes:
    """The step that fills in the four rows of extremes from the four before them."""
    _, _, curvature, turning_points = functions
    n_points = len(turning_points(1.0, 1.0))
    # At a jump, an extreme may be reached from one side only.
    nudges = ROUNDING * np.array([-1.0, 0.0, 1.0] if shape.turns_at_a_jump else [0.0])
    label_share = 0.0 if shape.is_margin else 1.0

    @subroutine
    def at_ends(block: Block, eps: float) -> None:
        rows = own(block)
        for i in range(LANES):
            label = 0.0 if of_residual else rows.label[i]
            at_low = finite_or_nan(curvature(label, rows.low[i], eps))
            least, most = _widened(at_low, at_low, curvature(label, rows.high[i], eps))
            rows.least_among[i], rows.most_among[i] = least, most
            at_truth = curvature(label, rows.truth[i], eps)
            rows.least[i], rows.most[i] = _widened(least, most, at_truth)

    @subroutine
    def at_turning_point(block: Block, which: int, nudge: float, eps: float) -> None:
        rows = own(block)
        for i in range(LANES):
            label = 0.0 if of_residual else rows.label[i]
            point = turning_points(label, eps)[which]
            point += nudge * (abs(point) + label_share * abs(label))
            low, high = smaller(rows.low[i], rows.truth[i]), larger(rows.high[i], rows.truth[i])
            # For a loss of the residual, every lane has the same height, which is computed once.
            height = curvature(label, point if of_residual else clip(point, low, high), eps)

            span = rows.least_among[i], rows.most_among[i]
            is_inside = (rows.low[i] <= point) & (point <= rows.high[i])
            span = _widened(span[0], span[1], height if is_inside else span[0])
            rows.least_among[i], rows.most_among[i] = span

            span = rows.least[i], rows.most[i]
            is_inside = (low <= point) & (point <= high)
            span = _widened(span[0], span[1], height if is_inside else span[0])
            rows.least[i], rows.most[i] = span

    @subroutine
    def find_extremes(block: Block, eps: float) -> None:
        at_ends(block, eps)
        for which in range(n_points):
            for side in range(len(nudges)):
                at_turning_point(block, which, nudges[side], eps)

    return find_extremes
