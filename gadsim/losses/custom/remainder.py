"""Taylor's remainder as an integral of the curvature, for lanes where values would cancel.

l(t, f + d) − l(t, f) − d·l'(t, f) = ∫ (d − x)·l''(t, f + x) dx, from x = 0 to d. Nothing here
compares a number with a fixed size, so neither the loss's unit nor the scale of z matters.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.polynomial import Legendre

from gadsim.kernel.jit import subroutine
from gadsim.losses.custom.functions import Functions

Remainder: TypeAlias = Callable[[float, float, float, float], float]  # of t, f, d and ε

# Lobatto's rule on [0, 1]. Its nodes include both ends, where a monotone curvature has its
# extremes, so no peak is too narrow to be seen.
_DEGREE = 6
_ROOTS = np.array([-1.0, *Legendre.basis(_DEGREE).deriv().roots(), 1.0])
_NODES = (_ROOTS + 1) / 2
_WEIGHTS = 1 / (_DEGREE * (_DEGREE + 1) * Legendre.basis(_DEGREE)(_ROOTS) ** 2)
_TOLERANCE = 1e-11
_NARROWEST = 1e-60  # of the whole range
# A jump takes about 100 panels. Many more mean that the formula's own rounding is being chased.
_PATIENCE = 400
_RELENTING = 1.05


def taylor_remainder(functions: Functions) -> Remainder:
    """A compiled function for the remainder of this loss."""
    _, _, curvature, turning_points = functions

    @subroutine
    def panel(
        label: float, f: float, deviation: float, start: float, stop: float, eps: float
    ) -> tuple[float, float]:
        """The integrals of l'' and of (d − x)·l'' between two shares of d, in units of d."""
        area = moment = 0.0
        for node in range(len(_NODES)):
            share = start + _NODES[node] * (stop - start)
            part = _WEIGHTS[node] * curvature(label, f + share * deviation, eps)
            area += part
            moment += (1.0 - share) * part
        return abs(stop - start) * area, abs(stop - start) * moment

    @subroutine
    def stretch(
        label: float, f: float, deviation: float, start: float, stop: float, eps: float
    ) -> float:
        """The integral over a monotone stretch, in panels that halve until their halves agree."""
        at_start = curvature(label, f + start * deviation, eps)
        if abs(at_start) < abs(curvature(label, f + stop * deviation, eps)):
            start, stop = stop, start  # With the largest part in hand, a tail needs few panels.
        total, size, width, tolerance, n_panels = 0.0, 0.0, stop - start, _TOLERANCE, 0
        while start != stop:
            end = start + width if abs(width) < abs(stop - start) else stop
            middle = 0.5 * (start + end)
            whole, _ = panel(label, f, deviation, start, end, eps)
            first, first_moment = panel(label, f, deviation, start, middle, eps)
            second, second_moment = panel(label, f, deviation, middle, end, eps)
            error = abs(whole - first - second) * (1.0 - min(start, end))
            part = first_moment + second_moment
            if not math.isfinite(error + part):
                return math.nan
            is_narrowest = abs(end - start) <= max(_NARROWEST, 1e-15 * start)
            if error <= tolerance * (size + abs(part)) or is_narrowest:
                total, size, start, width = total + part, size + abs(part), end, 2 * (end - start)
            else:
                width = middle - start
            n_panels += 1
            tolerance *= _RELENTING if n_panels > _PATIENCE else 1.0
        return total

    @subroutine
    def remainder(label: float, f: float, deviation: float, eps: float) -> float:
        total = start = 0.0
        while start < 1.0:
            stop = 1.0
            for point in turning_points(label, eps):
                share = (point - f) / deviation
                stop = share if start < share < stop else stop
            total += stretch(label, f, deviation, start, stop, eps)
            start = stop
        return total * deviation * deviation

    return remainder
