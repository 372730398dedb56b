"""A block of ensembles, and the steps of the decomposition that are the same for every loss.

Each quantity is an array with one lane per ensemble, so every loop over lanes becomes vector
code. A block is loaded once and can then be evaluated at any number of shifts: expert k of lane i
predicts ``shift + experts[k, i]``. `decompose` uses the shift 0, and `simulate` each μ.
"""

from typing import Any, TypeAlias

import numba
import numpy as np
from numba import types
from numpy.lib.stride_tricks import as_strided

from gadsim.arrays import Floats
from gadsim.kernel.intrinsics import larger, smaller
from gadsim.kernel.jit import inline, subroutine
from gadsim.kernel.vector_math import exp, log1p

LANES = 128

TERMS = (
    "true_loss",
    "wgt",
    "diversity",
    "gad",
    "gb",
    "bound",
    "tight_bound",
    "err_gad",
    "err_wgt",
    "err_gb",
)
_N_TERMS = len(TERMS)
_LOADED = (
    "y",
    "lowest",  # the smallest expert
    "highest",
    "last",  # the last expert, whom gradient boosting adds
    "centre",  # with `correction`, the weighted mean to twice the working precision
    "correction",
    "variance",  # V
)
_WORKING = (
    "least_ambiguity",  # Taylor's bounds on wgt − true_loss
    "most_ambiguity",
    "most_curvature",  # M(y)
    "base",  # exponents of the form base + slope·(expert − anchor)
    "slope",
    "anchor",
    "at_low",  # exponentials at the extreme experts
    "at_high",
    "at_worst",
    "small",
    "product",
    "wgt_ratio",
    "best_ratio",
    "spread",  # Σ w·l(f, f_k), in the loss's own units
    "at_mean",  # l(f, f), likewise
    "scale",  # the logarithm of a factor that is held back to avoid overflow
)

# In one record every array lies at a fixed offset, so the compiler knows that none overlap.
# `is_new` is set by `load`; a loss may clear it once it has done the work that no shift changes.
BLOCK = np.dtype(
    [(name, "f8", LANES) for name in TERMS + _LOADED + _WORKING] + [("is_new", "i8")], align=True
)
Block: TypeAlias = Any

BLOCK_TYPE = numba.from_dtype(BLOCK)
EXPERTS_TYPE = types.float64[:, ::1]
WEIGHTS_TYPE = types.Array(types.float64, 1, "C", readonly=True)
MATRIX_TYPE = types.Array(types.float64, 2, "A", readonly=True)

# What a loss provides: kernel(block, experts, weights, shift, epsilon) fills in the ten terms.
KERNEL_SIGNATURE = types.void(BLOCK_TYPE, EXPERTS_TYPE, WEIGHTS_TYPE, types.float64, types.float64)
KERNEL_TYPE = types.FunctionType(KERNEL_SIGNATURE)


def allocate(n_experts: int) -> tuple[Block, Floats]:
    """Working memory for one thread: a block and its experts, aligned to cache lines."""

    def aligned(n_bytes: int) -> Any:
        memory = np.zeros(n_bytes + 64, np.uint8)
        return memory[-memory.ctypes.data % 64 :][:n_bytes]

    experts = aligned(8 * n_experts * LANES).view(np.float64).reshape(n_experts, LANES)
    return aligned(BLOCK.itemsize).view(BLOCK)[0], experts


@subroutine
def load(block: Block, experts: Floats, weights: Floats, predictions: Floats, start: int) -> None:
    """Take in the rows of `predictions` from `start`; the last row fills any spare lanes."""
    final_row = len(predictions) - 1
    for k in range(len(weights)):
        for i in range(LANES):
            row = start + i if start + i < final_row else final_row
            experts[k, i] = predictions[np.uint64(row), k]

    for i in range(LANES):
        block.lowest[i], block.highest[i] = np.inf, -np.inf
        block.centre[i] = block.correction[i] = block.variance[i] = 0.0
    for k in range(len(weights)):
        weight = weights[k]
        for i in range(LANES):
            expert = block.last[i] = experts[k, i]
            block.lowest[i] = smaller(block.lowest[i], expert)
            block.highest[i] = larger(block.highest[i], expert)
            block.centre[i] += weight * expert
    for i in range(LANES):
        # Identical experts must deviate from their mean by exactly 0.
        block.centre[i] = clip(block.centre[i], block.lowest[i], block.highest[i])
    for k in range(len(weights)):
        weight = weights[k]
        for i in range(LANES):
            block.correction[i] += weight * (experts[k, i] - block.centre[i])
    for k in range(len(weights)):
        weight = weights[k]
        for i in range(LANES):
            deviation = from_mean(block, i, experts[k, i])
            block.variance[i] += weight * deviation * deviation
    block.is_new = 1


@subroutine
def exponentiate(lanes: Floats) -> None:
    """Replace each lane by its exponential. A short loop of its own keeps the processor busiest."""
    for i in range(LANES):
        lanes[i] = exp(lanes[i])


@subroutine
def take_log1p(lanes: Floats) -> None:
    """Replace each lane x by log(1 + x)."""
    for i in range(LANES):
        lanes[i] = log1p(lanes[i])


@inline
def terms_of(block: Block) -> Floats:
    """The block's terms as one array of shape (10, LANES)."""
    return as_strided(block.true_loss, (_N_TERMS, LANES), (8 * LANES, 8))


@inline
def clip(x: float, low: float, high: float) -> float:
    """The point of [low, high] nearest to x; low if x is NaN."""
    return smaller(larger(x, low), high)


@inline
def from_mean(block: Block, i: int, expert: float) -> float:
    """The deviation f_k − f of an expert of lane i."""
    deviation: float = (expert - block.centre[i]) - block.correction[i]
    return deviation


@inline
def mean(block: Block, i: int, shift: float) -> float:
    """The ensemble's prediction f in lane i."""
    f: float = (shift + block.centre[i]) + block.correction[i]
    return f


@inline
def _times(curvature: float, square: float) -> float:
    """A product that stays 0 when the other factor has overflowed."""
    return 0.0 if curvature == 0.0 else curvature * square


@inline
def set_bounds(
    block: Block,
    i: int,
    shift: float,
    peak: float,
    curvatures: tuple[float, float, float, float],
) -> None:
    """Derive `bound`, M(y) and Taylor's bounds on the ambiguity in lane i.

    `curvatures` holds l''(y, z) at the lowest expert, the highest expert, the label and the peak.
    With a single peak, the extremes over any interval lie at its ends or at that peak.
    """
    at_low, at_high, at_label, at_peak = curvatures
    y, low, high = block.y[i], shift + block.lowest[i], shift + block.highest[i]

    least, most = smaller(at_low, at_high), larger(at_low, at_high)
    most = at_peak if (low <= peak) & (peak <= high) else most
    block.least_ambiguity[i] = _times(0.5 * least, block.variance[i])
    block.most_ambiguity[i] = _times(0.5 * most, block.variance[i])

    # The paper's interval B holds the label too.
    least, most = smaller(least, at_label), larger(most, at_label)
    most = at_peak if (smaller(low, y) <= peak) & (peak <= larger(high, y)) else most
    residual = mean(block, i, shift - y)
    block.most_curvature[i] = most
    block.bound[i] = _times(0.5 * (most - least), residual * residual + block.variance[i])


@inline
def set_tangent(block: Block, i: int, tangent: float) -> None:
    """Record the gradient-boosting approximation, which rounding must not lift over the loss."""
    block.gb[i] = smaller(block.true_loss[i], tangent)
    block.err_gb[i] = block.true_loss[i] - block.gb[i]


@inline
def _difference(a: float, b: float) -> float:
    """The difference a − b, which is 0 for equal infinities."""
    return 0.0 if a == b else a - b


@subroutine
def finish(block: Block) -> None:
    """Derive the remaining terms from true_loss, wgt, diversity and the bounds."""
    for i in range(LANES):
        true_loss, diversity = block.true_loss[i], block.diversity[i]
        least, most = block.least_ambiguity[i], block.most_ambiguity[i]
        # Taylor's bounds close in exactly where this subtraction loses its digits.
        ambiguity = clip(block.wgt[i] - true_loss, least, most)
        excess = _difference(ambiguity, diversity)
        block.wgt[i] = true_loss + ambiguity
        block.gad[i] = true_loss + excess
        block.err_gad[i] = abs(excess)
        block.err_wgt[i] = ambiguity
        block.tight_bound[i] = larger(_difference(most, diversity), _difference(diversity, least))
