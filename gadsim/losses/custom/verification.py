"""Numerical checks that a user's formulas describe one convex loss."""

from collections.abc import Callable

import numpy as np

from gadsim.arrays import Floats
from gadsim.losses.scalar import ScalarLoss

# The diversity puts the ensemble's prediction in the label's place, so even a margin loss must
# be right for labels other than ±1. Irregular values avoid a piecewise formula's joins.
_LABELS = (1.0, -1.0, 0.4137, -1.7293)
_POINTS = np.linspace(-5.0173, 4.9871, 161)
_STEPS = (1e-3, 1e-4, 1e-5, 1e-6, 1e-7)
_TOLERANCE = 1e-5
_ROLES = ("value", "slope", "curvature")


def verify(loss: ScalarLoss, peak: Callable[[float, float], float]) -> None:
    """Raise a ValueError that names the formula at fault, if one is."""
    for epsilon in (0.5, 1.7) if loss.has_epsilon else (0.5,):
        for y in _LABELS:
            for derivative in (1, 2):
                _check_derivative(loss, y, epsilon, derivative)
            _check_peak(loss, y, epsilon, peak(y, epsilon))


def sample_values(loss: ScalarLoss) -> Floats:
    """The loss's values at the points checked, which show what it does however it is written."""
    return loss.evaluate(np.array(_LABELS)[:, None], _POINTS, 0.5)


def _finite(loss: ScalarLoss, y: float, z: Floats, epsilon: float, derivative: int) -> Floats:
    values = loss.evaluate(y, z, epsilon, derivative)
    if not np.isfinite(values).all():
        at = np.argmin(np.isfinite(values))
        raise ValueError(
            f"{_ROLES[derivative]} must be finite for any real y and z, "
            f"got {values[at]} at y = {y:g}, z = {z[at]:g}"
        )
    return values


def _check_derivative(loss: ScalarLoss, y: float, epsilon: float, derivative: int) -> None:
    def central_difference(step: float) -> Floats:
        above, below = (
            _finite(loss, y, _POINTS + offset, epsilon, derivative - 1) for offset in (step, -step)
        )
        return (above - below) / (2 * step)

    estimates = np.array([central_difference(step) for step in _STEPS])
    given = _finite(loss, y, _POINTS, epsilon, derivative)
    # No one step suits every loss, so the formula need agree with only one of them.
    errors = np.abs(estimates - given).min(axis=0)
    excess = errors - _TOLERANCE * (np.abs(given) + 1e-3 * np.abs(estimates[0]).max())
    if excess.max() > 0:
        at = np.argmax(excess)
        raise ValueError(
            f"{_ROLES[derivative]} must be the derivative of {_ROLES[derivative - 1]} in z, got "
            f"{given[at]:.6g} at y = {y:g}, z = {_POINTS[at]:g}, where it is {estimates[2, at]:.6g}"
        )


def _check_peak(loss: ScalarLoss, y: float, epsilon: float, peak: float) -> None:
    nearby = np.clip(peak + np.array([-1e-3, 0, 1e-3]), _POINTS[0], _POINTS[-1])
    z = np.sort([*_POINTS, *([] if np.isnan(peak) else nearby)])
    heights = _finite(loss, y, z, epsilon, 2)
    noise = 1e-12 * np.abs(heights).max()
    if heights.min() < -noise or heights.max() <= 0:
        raise ValueError(
            f"curvature must be positive, as GAD needs a convex loss, got {heights.min():.6g} "
            f"at y = {y:g}, z = {z[heights.argmin()]:g}"
        )
    towards_peak = np.diff(heights) * np.where(z[1:] <= peak, 1, -1)
    if np.isnan(peak) or towards_peak.min() < -noise:
        raise ValueError(
            f"peak must give the z up to which the curvature rises and after which it falls, got "
            f"{peak:g} for y = {y:g}, where it is largest near z = {z[heights.argmax()]:.3g}"
        )
