"""Convex losses of the residual z − y alone, whose curvature peaks at z = y."""

from gadsim.arrays import Floats
from gadsim.kernel.block import LANES, Block, finish, from_mean, mean, set_bounds, set_tangent
from gadsim.losses.scalar import Formula, Formulas, Kernel, ScalarLoss


class ResidualLoss(ScalarLoss):
    """Such a loss, from branch-free formulas that take ε.

    `intercept` is the height at y of the tangent at z. Following the tangent from there, and not
    from z, keeps `gb` accurate when the labels are large and so z is far away.
    """

    is_of_residual = True
    shift_free = ("diversity",)

    def __init__(self, name: str, title: str, formulas: Formulas, intercept: Formula):
        super().__init__(name, title, formulas, _kernel(*formulas, intercept), has_epsilon=True)


def _kernel(value: Formula, slope: Formula, curvature: Formula, intercept: Formula) -> Kernel:
    def kernel(block: Block, experts: Floats, weights: Floats, shift: float, eps: float) -> None:
        # M(y) = M(f) and l(f, f) = 0, so the diversity is Σ w·l(f, f_k) at every shift.
        if block.is_new:
            block.is_new = 0
            for i in range(LANES):
                block.diversity[i] = 0.0
            for k in range(len(weights)):
                weight = weights[k]
                for i in range(LANES):
                    deviation = from_mean(block, i, experts[k, i])
                    block.diversity[i] += weight * value(0.0, deviation, eps)

        for i in range(LANES):
            block.true_loss[i] = value(0.0, mean(block, i, shift - block.y[i]), eps)
            block.wgt[i] = 0.0
        for k in range(len(weights)):
            weight = weights[k]
            for i in range(LANES):
                block.wgt[i] += weight * value(block.y[i] - shift, experts[k, i], eps)

        last_weight = weights[-1]
        for i in range(LANES):
            residual = mean(block, i, shift - block.y[i])
            before = residual - last_weight * (shift + block.last[i])
            set_tangent(block, i, intercept(0.0, before, eps) + residual * slope(0.0, before, eps))

        at_label = curvature(0.0, 0.0, eps)
        for i in range(LANES):
            at_low = curvature(block.y[i] - shift, block.lowest[i], eps)
            at_high = curvature(block.y[i] - shift, block.highest[i], eps)
            set_bounds(block, i, shift, block.y[i], (at_low, at_high, at_label, at_label))
        finish(block)

    return kernel
