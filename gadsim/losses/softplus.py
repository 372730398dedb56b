"""The logistic loss and the smooth hinge: both are ε·softplus((knee − yz)/ε)."""

from gadsim.arrays import Floats
from gadsim.kernel.block import (
    LANES,
    Block,
    clip,
    exponentiate,
    finish,
    from_mean,
    mean,
    set_bounds,
    set_tangent,
    take_log1p,
)
from gadsim.kernel.intrinsics import fma, larger, smaller
from gadsim.kernel.jit import inline, subroutine
from gadsim.kernel.vector_math import exp, log1p
from gadsim.losses.centroids import mean_score_centroid
from gadsim.losses.margin import TAIL, has_cancelled, softplus_remainder
from gadsim.losses.scalar import Formulas, ScalarLoss

_LONGEST_PRODUCT = 512  # of factors up to 2, well short of overflow


# The exponent t is (knee − yz)/ε, and `small` is exp(−|t|), which cannot overflow.
@inline
def _exponent(y: float, z: float, epsilon: float, knee: float) -> float:
    return fma(-y, z, knee) * (1.0 / epsilon)


@inline
def _sigmoid(t: float, small: float) -> float:
    return (1.0 if t > 0.0 else small) / (1.0 + small)


@inline
def _bell(small: float) -> float:
    return small / ((1.0 + small) * (1.0 + small))


@inline
def hinge_value(y: float, z: float, epsilon: float, knee: float = 1.0) -> float:
    """ε·log(1 + exp((1 − yz)/ε)), equation 88."""
    t = _exponent(y, z, epsilon, knee)
    return epsilon * (larger(0.0, t) + log1p(exp(-abs(t))))


@inline
def hinge_slope(y: float, z: float, epsilon: float, knee: float = 1.0) -> float:
    """The first derivative in z."""
    t = _exponent(y, z, epsilon, knee)
    return -y * _sigmoid(t, exp(-abs(t)))


@inline
def hinge_curvature(y: float, z: float, epsilon: float, knee: float = 1.0) -> float:
    """The second derivative in z."""
    return y * y / epsilon * _bell(exp(-abs(_exponent(y, z, epsilon, knee))))


@subroutine
def _mean_softplus(block: Block, experts: Floats, weights: Floats) -> None:
    """Set `spread` to Σ w·softplus(base + slope·(expert − anchor)).

    A run of equal weights needs one logarithm, that of Π(1 + e_k). The product is kept less its
    leading 1, so that tiny terms survive.
    """
    for i in range(LANES):
        block.spread[i] = block.product[i] = 0.0
    for k in range(len(weights)):
        weight = weights[k]
        for i in range(LANES):
            t = fma(block.slope[i], experts[k, i] - block.anchor[i], block.base[i])
            block.small[i] = -abs(t)
            block.spread[i] = fma(weight, larger(0.0, t), block.spread[i])
        exponentiate(block.small)
        for i in range(LANES):
            small = block.small[i]
            block.product[i] = fma(block.product[i], small, block.product[i] + small)
        if k + 1 == len(weights) or weights[k + 1] != weight or (k + 1) % _LONGEST_PRODUCT == 0:
            take_log1p(block.product)
            for i in range(LANES):
                block.spread[i] += weight * block.product[i]
                block.product[i] = 0.0


@subroutine
def _set_diversity(
    block: Block, experts: Floats, weights: Floats, shift: float, knee: float, epsilon: float
) -> None:
    """Equation 42, with exponents measured from the point of B where l''(f, ·) is largest."""
    for i in range(LANES):
        f, label = mean(block, i, shift), block.y[i] - shift
        peak = (knee / f if knee else 0.0) - shift
        anchor = clip(peak, smaller(block.lowest[i], label), larger(block.highest[i], label))
        # softplus(t) − softplus(−t) = t is linear, so both give the same bracket. Choose the sign
        # that makes the exponent at f negative: then no large values have to cancel.
        side = (-1.0 if f * f < knee else 1.0) * (1.0 / epsilon)
        exponent = side * fma(-f, shift + anchor, knee)
        block.base[i] = 0.0 if anchor == peak else larger(TAIL, -abs(exponent))
        block.slope[i] = -side * f
        block.anchor[i] = anchor
    _mean_softplus(block, experts, weights)

    for i in range(LANES):
        block.at_mean[i] = fma(-block.slope[i], from_mean(block, i, block.anchor[i]), block.base[i])
        block.small[i] = block.base[i]
    exponentiate(block.small)
    exponentiate(block.at_mean)
    take_log1p(block.at_mean)

    n_cancelled = 0
    for i in range(LANES):
        small = block.small[i]
        bracket = block.spread[i] - block.at_mean[i]
        divisor = small * block.slope[i] * block.slope[i]
        cancelled = has_cancelled(bracket, block.at_mean[i], divisor)
        numerator = block.most_curvature[i] * (1.0 + small) * (1.0 + small)
        block.diversity[i] = -1.0 if cancelled else numerator * (bracket / divisor)
        n_cancelled += cancelled
    if n_cancelled:
        for i in range(LANES):
            if block.diversity[i] < 0.0:
                remainder = softplus_remainder(block, experts, weights, i)
                block.diversity[i] = block.most_curvature[i] * (remainder / _bell(block.small[i]))


@subroutine
def _kernel(
    block: Block, experts: Floats, weights: Floats, shift: float, knee: float, epsilon: float
) -> None:
    for i in range(LANES):
        block.base[i] = 0.0
        block.slope[i] = -block.y[i] * (1.0 / epsilon)
        block.anchor[i] = knee * block.y[i] - shift
    _mean_softplus(block, experts, weights)

    # `true_loss` and `gb` are built in place: −|t|, then its exponential, then log1p of that.
    last_weight = weights[-1]
    for i in range(LANES):
        y, f, step = block.y[i], mean(block, i, shift), last_weight * (shift + block.last[i])
        block.wgt[i] = epsilon * block.spread[i]
        block.true_loss[i] = -abs(_exponent(y, f, epsilon, knee))
        block.small[i] = -abs(_exponent(y, f - step, epsilon, knee))
        block.at_low[i] = -abs(_exponent(y, shift + block.lowest[i], epsilon, knee))
        block.at_high[i] = -abs(_exponent(y, shift + block.highest[i], epsilon, knee))
    exponentiate(block.true_loss)
    exponentiate(block.small)
    exponentiate(block.at_low)
    exponentiate(block.at_high)
    for i in range(LANES):
        block.gb[i] = block.small[i]
    take_log1p(block.true_loss)
    take_log1p(block.gb)

    for i in range(LANES):
        y, f, step = block.y[i], mean(block, i, shift), last_weight * (shift + block.last[i])
        after, before = _exponent(y, f, epsilon, knee), _exponent(y, f - step, epsilon, knee)
        block.true_loss[i] = epsilon * (larger(0.0, after) + block.true_loss[i])
        value = epsilon * (larger(0.0, before) + block.gb[i])
        set_tangent(block, i, value - step * y * _sigmoid(before, block.small[i]))

    at_label = hinge_curvature(1.0, 1.0, epsilon, knee)
    at_peak = hinge_curvature(1.0, knee, epsilon, knee)
    for i in range(LANES):
        at_low = _bell(block.at_low[i]) * (1.0 / epsilon)
        at_high = _bell(block.at_high[i]) * (1.0 / epsilon)
        set_bounds(block, i, shift, knee * block.y[i], (at_low, at_high, at_label, at_peak))

    _set_diversity(block, experts, weights, shift, knee, epsilon)
    finish(block)


def _hinge_kernel(block: Block, experts: Floats, weights: Floats, shift: float, eps: float) -> None:
    _kernel(block, experts, weights, shift, 1.0, eps)


def _logistic_kernel(
    block: Block, experts: Floats, weights: Floats, shift: float, eps: float
) -> None:
    _kernel(block, experts, weights, shift, 0.0, 1.0)


@inline
def logistic_value(y: float, z: float, epsilon: float) -> float:
    """log(1 + exp(−yz)), equation 70: the hinge at ε = 1 with its knee at 0."""
    return hinge_value(y, z, 1.0, 0.0)


@inline
def logistic_slope(y: float, z: float, epsilon: float) -> float:
    """The first derivative in z."""
    return hinge_slope(y, z, 1.0, 0.0)


@inline
def logistic_curvature(y: float, z: float, epsilon: float) -> float:
    """The second derivative in z."""
    return hinge_curvature(y, z, 1.0, 0.0)


@inline
def _with_logistic_loss(y: float, z: float) -> tuple[float, float]:
    return z, logistic_value(y, z, 0.0)


LOGISTIC = ScalarLoss(
    "logistic",
    "Logistic loss",
    Formulas(logistic_value, logistic_slope, logistic_curvature),
    _logistic_kernel,
    margin=True,
)
LOGISTIC.centroid = mean_score_centroid(_with_logistic_loss, LOGISTIC.evaluate)
HINGE = ScalarLoss(
    "hinge",
    "Smooth hinge loss",
    Formulas(hinge_value, hinge_slope, hinge_curvature),
    _hinge_kernel,
    margin=True,
    has_epsilon=True,
)
