"""The diversity of a user's loss, M(y)/M(f) · [Σ w·l(f, f_k) − l(f, f)].

Every lane takes the bracket from the loss's values, and measures their rounding. The few lanes
where it has cancelled, or where M(f) is 0, are then done again with care.
"""

import math
from collections.abc import Callable

from gadsim.arrays import Floats
from gadsim.kernel.block import LANES, Block, clip, from_mean, mean
from gadsim.kernel.intrinsics import larger, smaller
from gadsim.kernel.jit import inline, subroutine
from gadsim.losses.custom.extremes import FindExtremes, finite_or_nan, own
from gadsim.losses.custom.functions import Functions
from gadsim.losses.custom.remainder import taylor_remainder
from gadsim.losses.scalar import Kernel

_LAST_PLACE = 2.0**-52
_TOLERANCE = 2e-11  # of the bracket, for its rounding
_PROBE = 2.0**-15  # of a deviation: over so short a step, the slope predicts the change exactly
# A margin loss's diversity is 0/0 at f = 0, and equals its limit to the last bit here.
_NEAR_ZERO = 1e-50
_FAINT = 1e-250  # a smaller M(f) may have underflowed
_DEEP, _SHALLOW = 1e-150, 1e-75  # two places in a tail, as shares of the curvature's peak


def diversity_step(
    functions: Functions, find_extremes: FindExtremes, *, of_residual: bool
) -> Kernel:
    """The step that sets the diversity, once M(y) is known."""
    value, slope, _, _ = functions
    remainder = taylor_remainder(functions)

    @inline
    def place(block: Block, i: int, shift: float, expert: float) -> float:
        """An expert as the formulas see it when f takes the label's place."""
        return from_mean(block, i, expert) if of_residual else shift + expert

    @subroutine
    def put_mean_as_label(block: Block, shift: float) -> None:
        rows = own(block)
        for i in range(LANES):
            f = mean(block, i, shift)
            least = _NEAR_ZERO * smaller(1.0, block.highest[i] - block.lowest[i])
            rows.label[i] = 0.0 if of_residual else f if abs(f) > least else least
            rows.truth[i] = -mean(block, i, shift - block.y[i]) if of_residual else block.y[i]
            rows.low[i] = place(block, i, shift, block.lowest[i])
            rows.high[i] = place(block, i, shift, block.highest[i])

    @subroutine
    def add_noise(block: Block, at_highest: bool, eps: float) -> None:
        """Measure the rounding of the value at an extreme expert, against the slope.

        A formula that cancels inside, as log(1 + x²) does near 0, errs by far more than its last
        place, and by an amount that depends on the loss's unit.
        """
        rows = own(block)
        for i in range(LANES):
            f, z = rows.label[i], rows.high[i] if at_highest else rows.low[i]
            below, above = z - _PROBE * (z - f), z + _PROBE * (z - f)
            steepness = slope(f, z, eps)
            surprise = value(f, above, eps) - value(f, below, eps) - (above - below) * steepness
            rows.noise[i] += abs(surprise) + _LAST_PLACE * abs(z * steepness)

    @subroutine
    def integral(
        block: Block, experts: Floats, weights: Floats, i: int, moved: float, eps: float
    ) -> float:
        """Lane i's bracket as a sum of Taylor remainders, with all its experts moved alike."""
        f, total = own(block).label[i], 0.0
        for k in range(len(weights)):
            total += weights[k] * remainder(f, f + moved, from_mean(block, i, experts[k, i]), eps)
        return total

    @subroutine
    def set_bracket(
        block: Block, experts: Floats, weights: Floats, shift: float, eps: float
    ) -> None:
        rows = own(block)
        for i in range(LANES):
            rows.at_mean[i] = value(rows.label[i], rows.label[i], eps)
            rows.bracket[i], rows.noise[i] = 0.0, _LAST_PLACE * abs(rows.at_mean[i])
        for k in range(len(weights)):
            weight = weights[k]
            for i in range(LANES):
                at_expert = value(rows.label[i], place(block, i, shift, experts[k, i]), eps)
                rows.bracket[i] += weight * (at_expert - rows.at_mean[i])
        for at_highest in (False, True):
            add_noise(block, at_highest, eps)
        for i in range(LANES):
            if block.lowest[i] == block.highest[i]:
                rows.bracket[i] = 0.0
            elif not rows.noise[i] <= _TOLERANCE * abs(rows.bracket[i]) < math.inf:
                rows.bracket[i] = integral(block, experts, weights, i, 0.0, eps)

    ratio_where_flat = _flat_ratio(functions, integral)

    @subroutine
    def set_diversity(
        block: Block, experts: Floats, weights: Floats, shift: float, eps: float
    ) -> None:
        rows = own(block)
        put_mean_as_label(block, shift)
        find_extremes(block, eps)
        if block.is_new or not of_residual:  # No shift changes a residual's bracket.
            block.is_new = 0
            set_bracket(block, experts, weights, shift, eps)

        n_flat = 0
        for i in range(LANES):
            ratio = block.most_curvature[i] / rows.most[i]
            block.diversity[i] = finite_or_nan(ratio * rows.bracket[i]) + 0.0
            n_flat += abs(rows.most[i]) < _FAINT
        for i in range(LANES if n_flat else 0):
            if abs(rows.most[i]) < _FAINT:
                block.diversity[i] = 0.0
                if block.most_curvature[i] != 0.0 and block.variance[i] != 0.0:
                    ratio = ratio_where_flat(block, experts, weights, i, eps)
                    block.diversity[i] += block.most_curvature[i] * ratio

    return set_diversity


def _flat_ratio(functions: Functions, integral: Callable[..., float]) -> Callable[..., float]:
    """A compiled function for the bracket over M(f), in a lane where M(f) is 0 in float64.

    If l(f, ·) is truly straight over B, there is no curvature for diversity to work on, and the
    ratio is 0. If the curvature has only underflowed, the ratio is that of the same experts
    further up the tail, provided that two such places agree, as they do in an exponential tail.
    """
    _, _, curvature, turning_points = functions

    @subroutine
    def summit(f: float, eps: float) -> float:
        """The highest of the finite turning points, or else 0."""
        best = 0.0
        for point in turning_points(f, eps):
            if math.isfinite(point) and curvature(f, point, eps) > curvature(f, best, eps):
                best = point
        return best

    @subroutine
    def last_above(level: float, f: float, above: float, below: float, eps: float) -> float:
        """The z at which the curvature falls through a level, by bisection."""
        for _ in range(52):
            middle = 0.5 * (above + below)
            above, below = (middle, below) if curvature(f, middle, eps) > level else (above, middle)
        return above

    @subroutine
    def ratio(block: Block, experts: Floats, weights: Floats, i: int, eps: float) -> float:
        rows = own(block)
        if rows.least[i] < -_FAINT:  # The bracket is not 0, so the theorem has nothing to say.
            return math.nan
        f = rows.label[i]
        top = summit(f, eps)
        edge = clip(top, smaller(rows.low[i], rows.truth[i]), larger(rows.high[i], rows.truth[i]))
        found = previous = 0.0
        for share in (_DEEP, _SHALLOW):
            level = share * curvature(f, top, eps)
            z = last_above(level, f, top, edge, eps)
            height = curvature(f, z, eps)
            if not level < height < 2 * level:  # It ends at a cliff, and does not fade away.
                return 0.0
            previous, found = found, integral(block, experts, weights, i, z - edge, eps) / height
        agree = abs(found - previous) <= 1e-9 * found + 1e-15 * block.variance[i]
        return previous if agree else math.nan

    return ratio
