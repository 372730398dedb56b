"""What the margin losses share: a diversity that keeps its digits when the bracket cancels.

The bracket Σ w·l(f, f_k) − l(f, f) and its divisor M(f) both vanish like f² at the decision
boundary, and the bracket also cancels for nearly identical experts. The vector code notices, and
redoes such lanes here as a sum of positive terms, one Taylor remainder for each expert.
"""

import math

from gadsim.arrays import Floats
from gadsim.kernel.block import Block, from_mean
from gadsim.kernel.intrinsics import larger
from gadsim.kernel.jit import inline, subroutine

# Below this, softplus(t) is exp(t) to the last bit, so a ratio is the same for any lower t.
TAIL = -40.0
_LEAST_SHARE = 2.0**-14  # of the subtracted amount; a bracket this large has ten good digits
_SERIES_REACH = 0.02
_EXPM1_REACH = 30.0


@inline
def has_cancelled(bracket: float, subtracted: float, divisor: float) -> bool:
    """Whether bracket/divisor cannot be trusted."""
    return not ((bracket >= _LEAST_SHARE * subtracted) & (divisor > 1e-280) & (divisor < 1e280))


@subroutine
def softplus_remainder(block: Block, experts: Floats, weights: Floats, i: int) -> float:
    """The bracket of softplus over slope² in lane i, whose exponent at f is not positive."""
    base, slope, anchor = block.base[i], block.slope[i], block.anchor[i]
    odds = math.exp(base - slope * from_mean(block, i, anchor))
    p = odds / (1.0 + odds)
    q, skew = p * (1.0 - p), 1.0 - 2.0 * p

    total = 0.0
    for k in range(len(weights)):
        deviation = from_mean(block, i, experts[k, i])
        delta = slope * deviation
        if abs(delta) < _SERIES_REACH:
            series = skew * (1 - 12 * q) / 120 + delta * (1 - 30 * q + 120 * q * q) / 720
            series = 1 / 2 + delta * (skew / 6 + delta * ((1 - 6 * q) / 24 + delta * series))
            total += weights[k] * q * series * deviation * deviation
            continue
        if abs(delta) < _EXPM1_REACH:
            rise = math.log1p(p * math.expm1(delta))
        else:
            t = base + slope * (experts[k, i] - anchor)
            rise = larger(0.0, t) + math.log1p(math.exp(-abs(t))) - math.log1p(odds)
        total += weights[k] * (rise - p * delta) / slope / slope
    return total
