"""The exponential loss, whose terms can pass the range of float64 at quite modest scores."""

import math

from gadsim.arrays import Floats
from gadsim.kernel.block import (
    LANES,
    Block,
    exponentiate,
    finish,
    from_mean,
    mean,
    set_bounds,
    set_tangent,
    terms_of,
)
from gadsim.kernel.intrinsics import fma, larger, smaller
from gadsim.kernel.jit import inline, subroutine
from gadsim.kernel.vector_math import exp
from gadsim.losses.centroids import mean_score_centroid
from gadsim.losses.margin import TAIL, has_cancelled, softplus_remainder
from gadsim.losses.scalar import Formulas, ScalarLoss

# A lane whose worst expert has a larger exponent is worked out in units of that expert's loss.
_SAFE_EXPONENT = 300.0


@inline
def exponential_value(y: float, z: float, epsilon: float) -> float:
    """exp(−yz), equation 79."""
    root = exp(smaller(709.0, -0.5 * y * z))  # squared, it overflows and underflows as it should
    return root * root


@inline
def exponential_slope(y: float, z: float, epsilon: float) -> float:
    """The first derivative in z."""
    return -y * exponential_value(y, z, epsilon)


@inline
def exponential_curvature(y: float, z: float, epsilon: float) -> float:
    """The second derivative in z."""
    return y * y * exponential_value(y, z, epsilon)


@inline
def _worst_margin(block: Block, i: int, shift: float) -> float:
    y = block.y[i]
    return smaller(y * (shift + block.lowest[i]), y * (shift + block.highest[i]))


@inline
def _diversity_exponent(block: Block, i: int, shift: float) -> float:
    """The logarithm of M(y)·l(f, anchor)/max l(f, ·), where the largest is taken over B."""
    to_label = block.slope[i] * (block.y[i] - shift - block.anchor[i])
    return -smaller(_worst_margin(block, i, shift), 1.0) - larger(0.0, to_label)


@subroutine
def _set_spread(block: Block, experts: Floats, weights: Floats, shift: float) -> None:
    """Set `spread` to the bracket over f², in units of the largest l(f, f_k)."""
    for i in range(LANES):
        f, low, high = mean(block, i, shift), block.lowest[i], block.highest[i]
        anchor = low if f > 0.0 else high
        block.base[i], block.slope[i], block.anchor[i] = TAIL, -f, anchor
        block.at_mean[i] = f * from_mean(block, i, anchor)
        block.spread[i] = 0.0
    exponentiate(block.at_mean)
    for k in range(len(weights)):
        weight = weights[k]
        for i in range(LANES):
            block.small[i] = block.slope[i] * (experts[k, i] - block.anchor[i])
        exponentiate(block.small)
        for i in range(LANES):
            block.spread[i] = fma(weight, block.small[i], block.spread[i])

    n_cancelled = 0
    for i in range(LANES):
        bracket, divisor = block.spread[i] - block.at_mean[i], block.slope[i] * block.slope[i]
        cancelled = has_cancelled(bracket, block.at_mean[i], divisor)
        block.spread[i] = -1.0 if cancelled else bracket / divisor
        n_cancelled += cancelled
    if n_cancelled:
        for i in range(LANES):
            if block.spread[i] < 0.0:
                block.spread[i] = softplus_remainder(block, experts, weights, i) / math.exp(TAIL)


@subroutine
def _times_exp(x: float, exponent: float) -> float:
    """The product x·exp(exponent), infinite only if it really is beyond float64."""
    return math.copysign(math.exp(math.log(abs(x)) + exponent), x)


@subroutine
def _unscale(block: Block, i: int, shift: float, step: float) -> None:
    """Return lane i to true units, redoing the terms that can be far below the worst loss."""
    terms = terms_of(block)
    for term in range(len(terms)):
        terms[term, i] = _times_exp(terms[term, i], block.scale[i])
    y, f = block.y[i], mean(block, i, shift)
    block.true_loss[i] = exponential_value(y, f, 0.0)
    block.diversity[i] = _times_exp(block.spread[i], _diversity_exponent(block, i, shift))

    after, before, tangent = -y * f, -y * (f - step), 1.0 - y * step
    top = larger(after, before)
    block.gb[i] = _times_exp(tangent, before)
    block.err_gb[i] = _times_exp(abs(math.exp(after - top) - tangent * math.exp(before - top)), top)


@subroutine
def _set_ratios(block: Block, experts: Floats, weights: Floats) -> None:
    """The weighted and the least loss over the worst expert's, which no shift changes."""
    for i in range(LANES):
        block.wgt_ratio[i] = 0.0
        block.best_ratio[i] = exp(block.lowest[i] - block.highest[i])
        block.anchor[i] = block.lowest[i] if block.y[i] > 0.0 else block.highest[i]
    for k in range(len(weights)):
        weight = weights[k]
        for i in range(LANES):
            block.wgt_ratio[i] += weight * exp(-abs(experts[k, i] - block.anchor[i]))


def _kernel(block: Block, experts: Floats, weights: Floats, shift: float, epsilon: float) -> None:
    if block.is_new:
        block.is_new = 0
        _set_ratios(block, experts, weights)

    n_scaled, last_weight = 0, weights[-1]
    for i in range(LANES):
        exponent = -_worst_margin(block, i, shift)
        scale = block.scale[i] = exponent if exponent > _SAFE_EXPONENT else 0.0
        n_scaled += exponent > _SAFE_EXPONENT
        y, f = block.y[i], mean(block, i, shift)
        block.at_worst[i] = exponent - scale
        block.true_loss[i] = fma(-y, f, -scale)
        block.gb[i] = fma(-y, f - last_weight * (shift + block.last[i]), -scale)
    exponentiate(block.at_worst)
    exponentiate(block.true_loss)
    exponentiate(block.gb)

    # At y = ±1 the curvature is the loss itself, and has no peak.
    for i in range(LANES):
        worst = block.at_worst[i]
        block.wgt[i] = worst * block.wgt_ratio[i]
        step = last_weight * (shift + block.last[i])
        set_tangent(block, i, block.gb[i] * (1.0 - block.y[i] * step))
        at_label = 0.0 if block.scale[i] else 1 / math.e  # negligible beside a scaled lane's worst
        set_bounds(block, i, shift, math.inf, (worst, worst * block.best_ratio[i], at_label, 0.0))

    _set_spread(block, experts, weights, shift)
    for i in range(LANES):
        block.diversity[i] = _diversity_exponent(block, i, shift) - block.scale[i]
    exponentiate(block.diversity)
    for i in range(LANES):
        block.diversity[i] *= block.spread[i]
    finish(block)

    if n_scaled:
        for i in range(LANES):
            if block.scale[i]:
                _unscale(block, i, shift, last_weight * (shift + block.last[i]))


@inline
def _with_exponential_loss(y: float, z: float) -> tuple[float, float]:
    return z, exponential_value(y, z, 0.0)


EXPONENTIAL = ScalarLoss(
    "exponential",
    "Exponential loss",
    Formulas(exponential_value, exponential_slope, exponential_curvature),
    _kernel,
    margin=True,
)
EXPONENTIAL.centroid = mean_score_centroid(_with_exponential_loss, EXPONENTIAL.evaluate)
