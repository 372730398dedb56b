"""Losses of the residual z − y alone: squared error and two smooth absolute errors."""

import math

from gadsim.arrays import Floats
from gadsim.kernel.block import LANES, Block, finish, from_mean, mean, set_bounds, set_tangent
from gadsim.kernel.intrinsics import smaller
from gadsim.kernel.jit import inline
from gadsim.kernel.vector_math import atan2
from gadsim.losses.base import Formula, LossDefinition

# Past this a residual's square would overflow, and the smooth losses are straight lines.
_HUGE = 1e150


@inline
def squared_value(y: float, z: float, epsilon: float) -> float:
    """(y − z)², equation 56."""
    return (z - y) * (z - y)


@inline
def squared_slope(y: float, z: float, epsilon: float) -> float:
    """The first derivative in z."""
    return 2.0 * (z - y)


@inline
def squared_curvature(y: float, z: float, epsilon: float) -> float:
    """The second derivative in z."""
    return 2.0


def _squared_kernel(
    block: Block, experts: Floats, weights: Floats, shift: float, epsilon: float
) -> None:
    """Constant curvature makes Taylor's expansions exact, so no expert is visited again."""
    last_weight = weights[-1]
    for i in range(LANES):
        residual, step = mean(block, i, shift - block.y[i]), last_weight * (shift + block.last[i])
        block.true_loss[i] = squared_value(0.0, residual, epsilon)
        block.diversity[i] = block.variance[i]
        block.wgt[i] = block.true_loss[i] + block.variance[i]
        block.gb[i] = smaller(block.true_loss[i], (residual - step) * (residual + step))
        block.err_gb[i] = step * step
        block.least_ambiguity[i] = block.most_ambiguity[i] = block.variance[i]
        block.bound[i] = 0.0
    finish(block)


@inline
def atan_value(y: float, z: float, epsilon: float) -> float:
    """2(y − z)/π · atan((y − z)/ε), equation 58."""
    distance = abs(z - y)
    return 2 / math.pi * distance * atan2(distance, epsilon)


@inline
def atan_slope(y: float, z: float, epsilon: float) -> float:
    """The first derivative in z."""
    distance = smaller(_HUGE, abs(z - y))
    rational = distance * epsilon / (distance * distance + epsilon * epsilon)
    return math.copysign(2 / math.pi * (atan2(distance, epsilon) + rational), z - y)


@inline
def atan_curvature(y: float, z: float, epsilon: float) -> float:
    """The second derivative in z."""
    ratio = epsilon / ((z - y) * (z - y) + epsilon * epsilon)
    return 4 / math.pi * epsilon * ratio * ratio


@inline
def _atan_intercept(y: float, z: float, epsilon: float) -> float:
    square = smaller(_HUGE, abs(z - y)) ** 2
    return -2 / math.pi * epsilon * (square / (square + epsilon * epsilon))


@inline
def sqrt_value(y: float, z: float, epsilon: float) -> float:
    """√((y − z)² + ε) − √ε, equation 64, with the subtraction rationalised away."""
    distance = smaller(_HUGE, abs(z - y))
    return abs(z - y) * (distance / (math.sqrt(distance * distance + epsilon) + math.sqrt(epsilon)))


@inline
def sqrt_slope(y: float, z: float, epsilon: float) -> float:
    """The first derivative in z."""
    distance = smaller(_HUGE, abs(z - y))
    return math.copysign(distance / math.sqrt(distance * distance + epsilon), z - y)


@inline
def sqrt_curvature(y: float, z: float, epsilon: float) -> float:
    """The second derivative in z."""
    square = (z - y) * (z - y) + epsilon
    return epsilon / (square * math.sqrt(square))


@inline
def _sqrt_intercept(y: float, z: float, epsilon: float) -> float:
    square = smaller(_HUGE, abs(z - y)) ** 2
    root = math.sqrt(square + epsilon)
    return -math.sqrt(epsilon) * (square / (root * (root + math.sqrt(epsilon))))


def _smooth_absolute(
    name: str, value: Formula, slope: Formula, curvature: Formula, intercept: Formula
) -> LossDefinition:
    """A loss of the residual whose curvature peaks at z = y.

    `intercept` is the height at y of the tangent at z. Following the tangent from there, and not
    from z, keeps `gb` accurate when the labels are large and so z is far away.
    """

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

    return LossDefinition(name, (value, slope, curvature), kernel, has_epsilon=True)


SQUARED = LossDefinition(
    "squared", (squared_value, squared_slope, squared_curvature), _squared_kernel
)
ABS_ATAN = _smooth_absolute("abs-atan", atan_value, atan_slope, atan_curvature, _atan_intercept)
ABS_SQRT = _smooth_absolute("abs-sqrt", sqrt_value, sqrt_slope, sqrt_curvature, _sqrt_intercept)
