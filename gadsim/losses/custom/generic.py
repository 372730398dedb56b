"""The kernel for a loss known only through its scalar formulas.

Each step is a loop over lanes, which becomes vector code if the formulas are free of branches and
of calls into the C library. A loss of the residual alone is evaluated with its label moved to 0.
"""

import math

from gadsim.arrays import Floats
from gadsim.kernel.block import (
    BOUNDS,
    DIVERSITY,
    LANES,
    TANGENT,
    WGT,
    Block,
    finish,
    last_step,
    mean,
    set_bounds,
    set_tangent,
)
from gadsim.kernel.jit import inline, subroutine
from gadsim.losses.custom.diversity import diversity_step
from gadsim.losses.custom.extremes import extremes_step, finite_or_nan, own
from gadsim.losses.custom.functions import Functions
from gadsim.losses.custom.verification import Shape
from gadsim.losses.scalar import Kernel


def generic_kernel(functions: Functions, shape: Shape, *, of_residual: bool) -> Kernel:
    """The terms from their definitions."""
    value, slope, _, _ = functions
    is_convex = shape.is_convex
    find_extremes = extremes_step(functions, shape, of_residual=of_residual)
    set_diversity = diversity_step(functions, find_extremes, of_residual=of_residual)

    @inline
    def frame(block: Block, i: int, shift: float) -> tuple[float, float]:
        """The label that the formulas are given in lane i, and the shift that goes with it."""
        return (0.0, shift - block.y[i]) if of_residual else (block.y[i], shift)

    @subroutine
    def set_true_loss(block: Block, shift: float, eps: float) -> None:
        for i in range(LANES):
            label, offset = frame(block, i, shift)
            block.true_loss[i] = finite_or_nan(value(label, mean(block, i, offset), eps))

    @subroutine
    def set_gb(block: Block, last_weight: float, shift: float, eps: float) -> None:
        for i in range(LANES):
            label, _ = frame(block, i, shift)
            step, residual = last_step(block, i, shift, last_weight)
            before = label + residual
            tangent = value(label, before, eps) + step * slope(label, before, eps)
            set_tangent(block, i, finite_or_nan(tangent), is_convex)

    @subroutine
    def set_curvatures(block: Block, shift: float, eps: float) -> None:
        rows = own(block)
        for i in range(LANES):
            label, offset = frame(block, i, shift)
            rows.label[i] = rows.truth[i] = label
            rows.low[i], rows.high[i] = offset + block.lowest[i], offset + block.highest[i]
        find_extremes(block, eps)
        for i in range(LANES):
            among_experts = rows.least_among[i], rows.most_among[i]
            set_bounds(block, i, shift, among_experts, (rows.least[i], rows.most[i]))

    @subroutine
    def set_wgt(block: Block, experts: Floats, weights: Floats, shift: float, eps: float) -> None:
        for i in range(LANES):
            block.wgt[i] = 0.0
        for k in range(len(weights)):
            weight = weights[k]
            for i in range(LANES):
                label, offset = frame(block, i, shift)
                block.wgt[i] += weight * value(label, offset + experts[k, i], eps)
        for i in range(LANES):
            # Taylor's bounds would clip a failed formula's result into a plausible one.
            most = block.most_ambiguity[i]
            block.most_ambiguity[i] = most if math.isfinite(block.wgt[i]) else math.nan

    def kernel(block: Block, experts: Floats, weights: Floats, shift: float, eps: float) -> None:
        set_true_loss(block, shift, eps)
        if block.wanted & TANGENT:
            set_gb(block, weights[-1], shift, eps)
        if block.wanted & BOUNDS:
            set_curvatures(block, shift, eps)
        if block.wanted & WGT:
            set_wgt(block, experts, weights, shift, eps)
        if block.wanted & DIVERSITY:
            set_diversity(block, experts, weights, shift, eps)
        finish(block)

    return kernel
