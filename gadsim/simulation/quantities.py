"""What can be measured on each sampled ensemble: the kernel's terms, and what follows from them."""

import math
from collections.abc import Iterable

from gadsim.arrays import Floats
from gadsim.kernel.block import LANES, TERMS, Block
from gadsim.kernel.intrinsics import larger
from gadsim.kernel.jit import inline, subroutine

# Each further quantity, and the terms that the kernel must find for it.
_FURTHER = {
    "rel_err_gad": ("err_gad", "true_loss"),
    "rel_err_wgt": ("err_wgt", "true_loss"),
    "rel_err_gb": ("err_gb", "true_loss"),
    "max_bound": ("bound",),
    "gad_beats_wgt": ("err_gad", "err_wgt"),
    "gad_beats_gb": ("err_gad", "err_gb"),
    "bound_holds": ("err_gad", "bound", "wgt"),
}
# Compiled code knows a quantity by its position here.
QUANTITIES = (*TERMS, *_FURTHER)
EVENTS = ("gad_beats_wgt", "gad_beats_gb", "bound_holds")

_REL_GAD, _REL_WGT, _REL_GB, _MAX_BOUND, _BEATS_WGT, _BEATS_GB, _HOLDS = range(
    len(TERMS), len(QUANTITIES)
)
_ROUNDING = 1e-12  # of the terms whose difference is GAD's error


def terms_behind(quantities: Iterable[int]) -> set[str]:
    """The kernel's terms that these quantities are made from."""
    names = (QUANTITIES[position] for position in quantities)
    return {term for name in names for term in _FURTHER.get(name, (name,))}


@subroutine
def derive(block: Block, quantity: int, shift: float, lanes: Floats) -> None:
    """Fill `lanes` with a further quantity, once the kernel has run at this shift."""
    if quantity == _REL_GAD:
        _relative(block.err_gad, block.true_loss, lanes)
    elif quantity == _REL_WGT:
        _relative(block.err_wgt, block.true_loss, lanes)
    elif quantity == _REL_GB:
        _relative(block.err_gb, block.true_loss, lanes)
    elif quantity == _MAX_BOUND:
        _max_bound(block, shift, lanes)
    elif quantity == _BEATS_WGT:
        _is_smaller(block.err_gad, block.err_wgt, lanes)
    elif quantity == _BEATS_GB:
        _is_smaller(block.err_gad, block.err_gb, lanes)
    elif quantity == _HOLDS:
        _bound_holds(block, lanes)


@inline
def _relative(error: Floats, true_loss: Floats, lanes: Floats) -> None:
    """Equation 103."""
    for i in range(LANES):
        lanes[i] = 0.0 if error[i] == 0.0 else error[i] / abs(true_loss[i])


@inline
def _max_bound(block: Block, shift: float, lanes: Floats) -> None:
    """Equation 47."""
    for i in range(LANES):
        start = shift - block.y[i]
        farthest = larger(abs(start + block.lowest[i]), abs(start + block.highest[i]))
        lanes[i] = block.half_range[i] * farthest * farthest


@inline
def _is_smaller(one: Floats, other: Floats, lanes: Floats) -> None:
    for i in range(LANES):
        lanes[i] = 1.0 if one[i] < other[i] else 0.0 if one[i] >= other[i] else math.nan


@inline
def _bound_holds(block: Block, lanes: Floats) -> None:
    for i in range(LANES):
        error = block.err_gad[i]
        limit = block.bound[i] + _ROUNDING * (block.bound[i] + abs(block.wgt[i]))
        lanes[i] = 1.0 if error <= limit else 0.0 if error > limit else math.nan
