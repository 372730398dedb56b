"""The kernel for a loss known only through its scalar formulas."""

import math
from collections.abc import Callable

import numpy as np

from gadsim.arrays import Floats
from gadsim.kernel.block import (
    LANES,
    Block,
    clip,
    finish,
    from_mean,
    mean,
    set_bounds_from_peak,
    set_tangent,
)
from gadsim.kernel.intrinsics import larger, smaller
from gadsim.kernel.jit import subroutine
from gadsim.losses.margin import has_cancelled
from gadsim.losses.scalar import Formula, Kernel

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(8)
_MOST_PANELS = 4096
_AGREEMENT = 1e-11
# A margin loss's diversity is 0/0 at f = 0, and equals its limit to the last bit here.
_NEAR_ZERO = 1e-60


def generic_kernel(
    value: Formula, slope: Formula, curvature: Formula, peak: Callable[[float, float], float]
) -> Kernel:
    """The terms from their definitions, with the bracket integrated where it would cancel."""

    @subroutine
    def remainder(f: float, deviation: float, most: float, epsilon: float) -> float:
        """Taylor's remainder of l(f, f + deviation), over deviation² and M(f)."""
        previous, n_panels = math.inf, 1
        while n_panels <= _MOST_PANELS:
            total = 0.0
            for panel in range(n_panels):
                for node in range(len(_NODES)):
                    t = (panel + 0.5 + 0.5 * _NODES[node]) / n_panels
                    height = curvature(f, f + t * deviation, epsilon) / most
                    total += _NODE_WEIGHTS[node] * (1.0 - t) * height / (2 * n_panels)
            # The nodes may all have missed a narrow peak; only the extremes can rule that out.
            ends = larger(curvature(f, f, epsilon), curvature(f, f + deviation, epsilon)) / most
            if abs(total - previous) <= _AGREEMENT * total and (total > 0.0 or ends == 0.0):
                return total
            previous, n_panels = total, 2 * n_panels
        return math.nan

    @subroutine
    def spread(
        block: Block, experts: Floats, weights: Floats, i: int, shift: float, epsilon: float
    ) -> float:
        """The bracket of equation 42 over M(f)."""
        if block.variance[i] == 0.0:
            return 0.0
        f, y = mean(block, i, shift), block.y[i]
        f = f if abs(f) > _NEAR_ZERO else _NEAR_ZERO
        low, high = smaller(shift + block.lowest[i], y), larger(shift + block.highest[i], y)
        most = curvature(f, clip(peak(f, epsilon), low, high), epsilon)
        at_mean, bracket = value(f, f, epsilon), 0.0
        for k in range(len(weights)):
            bracket += weights[k] * (value(f, shift + experts[k, i], epsilon) - at_mean)
        # A formula as typed tends to err by a rounding of 1, even where its value is far less.
        if not has_cancelled(bracket, abs(at_mean) + 1.0, most):
            return bracket / most
        total = 0.0
        for k in range(len(weights)):
            deviation = from_mean(block, i, experts[k, i])
            total += weights[k] * deviation * deviation * remainder(f, deviation, most, epsilon)
        return total

    def kernel(block: Block, experts: Floats, weights: Floats, shift: float, eps: float) -> None:
        for i in range(LANES):
            y, f = block.y[i], mean(block, i, shift)
            low, high = shift + block.lowest[i], shift + block.highest[i]
            true_loss, wgt = value(y, f, eps), 0.0
            for k in range(len(weights)):
                wgt += weights[k] * value(y, shift + experts[k, i], eps)
            step = weights[-1] * (shift + block.last[i])
            tangent = value(y, f - step, eps) + step * slope(y, f - step, eps)
            top = peak(y, eps)
            at_peak = curvature(y, clip(top, smaller(low, y), larger(high, y)), eps)
            at_low, at_high = curvature(y, low, eps), curvature(y, high, eps)

            # An overflow inside a formula says nothing of the true value, so it is reported.
            is_sound = math.isfinite(true_loss + wgt + tangent + at_low + at_high + at_peak)
            block.true_loss[i], block.wgt[i] = true_loss if is_sound else math.nan, wgt
            set_tangent(block, i, tangent)
            heights = at_low, at_high, curvature(y, y, eps), at_peak
            set_bounds_from_peak(block, i, shift, top, heights)
            ratio = spread(block, experts, weights, i, shift, eps)
            block.diversity[i] = block.most_curvature[i] * ratio
        finish(block)

    return kernel
