"""Numerical checks that a user's functions describe one loss that the theorem covers.

The loss's unit and its scale in z are unknown. So it is probed at distances that span forty
orders of magnitude, and each number is judged only against others from the same loss.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gadsim.arrays import Array, Floats
from gadsim.losses.custom.functions import TurningPoints

Evaluate: TypeAlias = Callable[[Floats | float, Floats, float, int], Floats]  # y, z, ε, derivative

ROUNDING = 2.0**-50  # how far a computed turning point may be from its jump, relatively

# The diversity puts the ensemble's prediction in the label's place, so even a margin loss must
# be right for labels other than ±1. Irregular values avoid a piecewise formula's joins.
_LABELS = (1.0, -1.0, 0.4137, -1.7293)
_EPSILONS = (0.5, 1.7)
_FAR_EPSILONS = (1e-6, 0.02, 40.0, 1e6)  # only to see whether the loss stays convex
_DISTANCES = 1.0173 * np.logspace(-20, 20, 40 * 32 + 1)
_STEPS = 0.1 / 7.3 ** np.arange(8)  # as shares of a distance
_TOLERANCE = 1e-5
_NOISE = 1e-9
_FEW = 12  # jumps
_ROLES = ("value", "slope", "curvature")


class TurningPointError(ValueError):
    """The curvature turns at a place that is not among the given ones."""


class Shape(NamedTuple):
    """What the checks found out about a loss. The defaults are safe for any."""

    is_margin: bool
    is_convex: bool = False
    turns_at_a_jump: bool = True  # the curvature is not continuous at some turning point


def verify(
    evaluate: Evaluate, turning_points: TurningPoints, has_epsilon: bool, *, margin: bool
) -> Shape:
    """The loss's shape, or a ValueError that names the function at fault."""

    def probes(labels: tuple[float, ...], epsilons: tuple[float, ...]) -> list[_Probe]:
        return [
            _Probe(evaluate, y, epsilon, turning_points(y, epsilon), margin)
            for epsilon in epsilons
            for y in labels
        ]

    epsilons = _EPSILONS if has_epsilon else _EPSILONS[:1]
    with np.errstate(all="ignore"):
        required = probes(_LABELS, epsilons)
        for probe in required:
            probe.check_finite()
        # Only around the label 0 can float64 resolve the smallest scales.
        checked = required + [probe for probe in probes((0.0,), epsilons) if probe.is_finite]
        for derivative in (1, 2):
            for probe in checked:
                probe.check_derivative(derivative)
                probe.check_continuous(derivative - 1)
        for probe in required:
            probe.check_positive()
        for probe in checked:
            probe.check_turning_points()
        seen = checked + probes(_LABELS, _FAR_EPSILONS if has_epsilon else ())
        seen = [probe for probe in seen if probe.is_finite]
        return Shape(
            margin,
            all(probe.is_convex() for probe in seen),
            any(probe.turns_at_a_jump() for probe in seen),
        )


def sample_values(evaluate: Evaluate) -> Floats:
    """Some of the loss's values, which show what it does however it is written."""
    distances = _DISTANCES[::8]
    return evaluate(np.array(_LABELS)[:, None], np.append(-distances, distances), 0.5, 0)


class _Probe:
    """A loss at one y and ε, along rays that leave y, 0 and each turning point both ways."""

    def __init__(
        self, evaluate: Evaluate, y: float, epsilon: float, points: tuple[float, ...], margin: bool
    ):
        self.evaluate, self.y, self.epsilon, self.given = evaluate, y, epsilon, points
        self.points = np.unique([point for point in points if np.isfinite(point)])
        self.nudges = ROUNDING * (np.abs(self.points) + (0.0 if margin else abs(y)))
        self.anchors = np.unique([y, 0.0, *self.points])
        directions = np.tile([-1.0, 1.0], len(self.anchors))[:, None]
        self.rays: Floats = np.repeat(self.anchors, 2)[:, None] + directions * _DISTANCES

        z = np.unique([*self.rays.ravel(), *self.anchors])
        heights = np.array([self.at(z, derivative) for derivative in range(3)])
        # Overflow only cuts off the two ends. Any other failure leaves a hole, or no middle.
        is_finite = np.isfinite(heights).all(axis=0)
        middles = np.searchsorted(z, [y, 0.0])
        middle = next((i for i in middles if is_finite[i]), middles[0])
        failures = np.flatnonzero(~is_finite)
        start = failures[failures <= middle].max(initial=-1) + 1
        stop = failures[failures >= middle].min(initial=len(z))
        holes = [i for i in np.searchsorted(z, self.anchors) if i in (start - 1, stop)]
        if middle in (start, stop - 1):
            holes.append(start - 1 if middle == start else stop)
        holes += [i for i in middles if not is_finite[i] and is_finite[[i - 1, i + 1]].all()]
        self.is_finite = not holes
        self.hole = (z[holes[0]], heights[:, holes[0]]) if holes else None
        self.z, self.heights = z[start:stop], heights[:, start:stop]

    def at(self, z: Floats, derivative: int) -> Floats:
        return self.evaluate(self.y, z, self.epsilon, derivative)

    def _place(self, z: float) -> str:
        return f"at y = {self.y:g}, z = {z:.12g}"

    def check_finite(self) -> None:
        if self.hole:
            z, heights = self.hole
            derivative = np.argmin(np.isfinite(heights))
            raise ValueError(
                f"{_ROLES[derivative]} must be finite for any real y and z, got "
                f"{heights[derivative]} {self._place(z)}"
            )

    def check_derivative(self, derivative: int) -> None:
        """Compare a formula with central differences, wherever those can be trusted."""
        z, distances = self.rays[:, ::8], _DISTANCES[::8]
        steps = _STEPS[:, None, None] * distances
        above, below = z + steps, z - steps
        rises = self.at(above, derivative - 1) - self.at(below, derivative - 1)
        estimates, given = rises / (above - below), self.at(z, derivative)

        # Three steps in a row that give one estimate are neither too long nor lost in rounding.
        is_close = np.abs(np.diff(estimates, axis=0)) <= 0.1 * _TOLERANCE * np.abs(estimates[1:])
        is_steady = is_close[1:] & is_close[:-1]
        estimate = np.take_along_axis(estimates[2:], is_steady.argmax(axis=0)[None], axis=0)[0]
        low, high = self._before_decay()
        is_usable = (low < z) & (z < high)
        is_settled = is_steady.any(axis=0) & is_usable

        errors = np.abs(estimate - given)
        is_right = is_settled & (errors <= _TOLERANCE * np.abs(given))
        is_wrong = is_settled & ~is_right & ~(np.abs(estimates - given) < errors / 2).any(axis=0)
        sizes = np.where(is_usable, np.abs(self.at(z, derivative - 1)), 0.0).max(axis=0)
        is_wrong &= errors * distances > _NOISE * np.maximum.accumulate(sizes)
        # Rounding can swallow a term whole, as in log(1 + x²), but only beyond a noisy stretch.
        is_wrong &= _neighbours(is_right, 2).any(axis=-1) | ~is_right.any(axis=1, keepdims=True)
        if is_wrong.any():
            plainest = np.where(is_wrong, np.abs(np.log(distances)), np.inf).argmin()
            at = np.unravel_index(plainest, z.shape)
            raise ValueError(
                f"{_ROLES[derivative]} must be the derivative of {_ROLES[derivative - 1]} in z, "
                f"got {given[at]:.6g} {self._place(z[at])}, where it is {estimate[at]:.6g}"
            )

    def check_continuous(self, derivative: int) -> None:
        """Look for a lone step that the next derivative cannot account for."""
        heights, rates = self.heights[derivative], self.heights[derivative + 1]
        widths, sizes = np.diff(self.z), np.abs(heights[1:]) + np.abs(heights[:-1])
        unexplained = np.abs(np.diff(heights) - 0.5 * (rates[1:] + rates[:-1]) * widths)
        excess = unexplained - np.abs(np.diff(rates)) * widths
        # Rounding makes steps too, but they are many and have their like close by. A jump right at
        # a probe is shared by two intervals, so the very nearest are passed over.
        common = np.sort(np.where(excess > _NOISE * sizes, excess, 0.0))[-_FEW]
        nearby = np.delete(_neighbours(unexplained, _FEW), _FEW + np.arange(-1, 2), axis=-1)
        noise = np.maximum(common, nearby.max(axis=-1))
        if (is_jump := excess > 1e3 * noise + _TOLERANCE * sizes).any():
            first, last = np.flatnonzero(is_jump)[[0, -1]]
            last = min(last, first + 1) + 1
            raise ValueError(
                f"{_ROLES[derivative]} must be continuous in z for GAD's theorem to hold, got a "
                f"jump from {heights[first]:.6g} to {heights[last]:.6g} "
                f"{self._place(self.z[first + 1])}; round off the corner, as Huber's loss does"
            )

    def check_positive(self) -> None:
        if (most := self.heights[2].max()) <= 0:
            raise ValueError(
                "curvature must be positive somewhere, as the diversity divides by its largest "
                f"value, got at most {most:.6g} for y = {self.y:g}"
            )

    def check_turning_points(self) -> None:
        """Between turning points, the curvature must only rise or only fall."""
        curvatures, noise = self.heights[2], 0.1 * _TOLERANCE * self._local_size()
        is_clear = (np.abs(self.z - self.points[:, None]) > self.nudges[:, None]).all(axis=0)
        for start, stop in pairwise([-np.inf, *self.points, np.inf]):
            inside = is_clear & (start < self.z) & (self.z < stop)
            heights, slack = curvatures[inside], noise[inside]
            has_risen = heights - slack > np.minimum.accumulate(heights + slack)
            has_fallen = heights + slack < np.maximum.accumulate(heights - slack)
            if has_risen.any() and has_fallen.any():
                rise, fall = has_risen.argmax(), has_fallen.argmax()
                turn = heights[:fall].argmax() if rise < fall else heights[:rise].argmin()
                given = ", ".join(f"{point:g}" for point in self.given)
                raise TurningPointError(
                    "peak must give the z of every turning point of the curvature, as a tuple if "
                    f"there are several, got {given} for y = {self.y:g}, where it also turns "
                    f"near z = {self.z[inside][turn]:.3g}"
                )

    def is_convex(self) -> bool:
        return bool((self.heights[2] >= -1e-3 * _NOISE * self._local_size()).all())

    def turns_at_a_jump(self) -> bool:
        sides = self.at(self.points + np.array([[-1.0], [0.0], [1.0]]) * self.nudges, 2)
        return bool((np.ptp(sides, axis=0) > _NOISE * np.abs(sides).max(axis=0)).any())

    def _before_decay(self) -> tuple[float, float]:
        """The range of z short of any deep exponential tail, which a formula may have clipped."""
        heights = np.nan_to_num(self.at(self.anchors, 2), nan=0.0, posinf=0.0)
        rays = self.rays[2 * heights.argmax() :][:2, ::8]
        orders = np.abs(np.diff(np.log10(np.abs(self.at(rays, 2)))))
        is_steep = np.isfinite(orders) & (orders > 3)
        low = rays[0, 1:][is_steep[0]].max(initial=self.z[0])
        return low, rays[1, 1:][is_steep[1]].min(initial=self.z[-1])

    def _local_size(self) -> Floats:
        """For each z, the largest curvature from there to the anchors: what it is rounded to."""
        sizes = np.abs(self.heights[2])
        rightwards = np.maximum.accumulate(np.where(self.z >= self.anchors[0], sizes, 0.0))
        leftwards = np.where(self.z <= self.anchors[-1], sizes, 0.0)[::-1]
        return np.asarray(np.maximum(rightwards, np.maximum.accumulate(leftwards)[::-1]))


def _neighbours(values: Array, reach: int) -> Array:
    """A new last axis with the values within reach of each one, and zeros beyond the ends."""
    padding = [(0, 0)] * (values.ndim - 1) + [(reach, reach)]
    return sliding_window_view(np.pad(values, padding), 2 * reach + 1, axis=-1)
