"""Minimising a smooth convex loss over convex weights, by Newton's method.

Each step minimises a quadratic model over the simplex exactly, with SciPy's non-negative least
squares, so experts that are left out get a weight of exactly 0.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, optimize

from gadsim.arrays import Array, Floats
from gadsim.checks import warn
from gadsim.data.validation import slabs
from gadsim.losses.base import BaseLoss, Settings

_MOST_STEPS = 500
_AIM, _GOOD_ENOUGH = 1e-11, 1e-6  # for the distance from the optimum, as a share of the loss


@dataclass(frozen=True, eq=False)
class Problem:
    """The loss Σ row_weights·l(y, predictions @ w), for predictions of shape (N, K)."""

    y: Floats
    predictions: Floats
    row_weights: Floats
    formulas: BaseLoss
    settings: Settings

    def among(self, experts: Array) -> "Problem":
        """The same problem with only these experts."""
        return replace(self, predictions=self.predictions[:, experts])

    def loss(self, f: Floats) -> float:
        """The loss of these combined predictions."""
        with np.errstate(over="ignore"):
            return float(self.row_weights @ self.formulas.value(self.y, f, self.settings))

    @cached_property
    def expert_losses(self) -> Floats:
        """The loss of each expert alone."""
        return np.array([self.loss(column) for column in self.predictions.T])

    def gradient(self, f: Floats) -> Floats:
        """The slope of the loss from f towards each expert."""
        slopes = self.row_weights * self.formulas.slope(self.y, f, self.settings)
        return np.asarray(slopes @ self.predictions - slopes @ f)

    def quadratic_model(self, weights: Floats, experts: Array, damping: float) -> Floats:
        """A matrix A such that ½·|A·w|² is, up to a constant, the loss near `weights`.

        Its columns are `experts`, who must include all that have a weight.
        """
        f = self.predictions @ weights
        roots = np.sqrt(
            self.row_weights * np.maximum(self.formulas.curvature(self.y, f, self.settings), 0)
        )
        hessian = np.zeros((len(experts), len(experts)))
        for rows in slabs(len(f), 128):
            deviations = self.predictions[rows, experts] - f[rows, None]
            deviations *= roots[rows, None]
            hessian += deviations.T @ deviations
        ridge = damping + 1e-12 * np.diag(hessian)
        lower = linalg.cholesky(hessian + np.diag(ridge), lower=True)
        linear = self.gradient(f)[experts] - ridge * weights[experts]
        # Weights sum to 1, so the linear term can be folded into every column.
        return np.asarray(lower.T + linalg.solve_triangular(lower, linear, lower=True)[:, None])


def nearest_to_origin(columns: Floats) -> Floats:
    """The convex weights w that minimise |columns @ w|."""
    lengths = np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    # Scaling a solution of this system to sum to 1 gives the constrained optimum exactly.
    system = np.vstack([columns, np.full(len(lengths), lengths.min())]) / lengths
    target = np.append(np.zeros(len(columns)), 1.0)
    weights = optimize.nnls(system, target, maxiter=100 * len(lengths))[0] * (
        lengths.min() / lengths
    )
    return np.asarray(weights / weights.sum())


def minimise(problem: Problem) -> Floats:
    """The convex weights of least loss."""
    K = problem.predictions.shape[1]
    weights = np.full(K, 1 / K)
    f = problem.predictions @ weights
    loss, alone = problem.loss(f), problem.expert_losses
    if alone.min() < loss:
        weights = np.eye(1, K, int(alone.argmin()))[0]
        f, loss = problem.predictions @ weights, alone.min()
    if not np.isfinite(loss):
        return weights

    floor, least_gap, n_idle, caution = 1e-6 * abs(loss), np.inf, 0, 1e-4
    for _ in range(_MOST_STEPS):
        # By convexity, no weights can beat the present loss by more than this gap.
        gradient = problem.gradient(f)
        gap, size = -gradient.min(), max(abs(loss), floor)
        if gap <= _AIM * size or n_idle > 3:
            break
        experts = np.flatnonzero((weights > 0) | (gradient < 0))
        goal = np.zeros(K)
        goal[experts] = nearest_to_origin(problem.quadratic_model(weights, experts, caution * gap))
        goal_f = problem.predictions @ goal

        step, promised = 1.0, min(float(gradient @ goal), 0.0)
        while step > 1e-12 and not (
            problem.loss((1 - step) * f + step * goal_f)
            <= loss + 0.01 * step * promised + 1e-14 * size
        ):
            step /= 2
        caution = max(caution / 4, 1e-4) if step == 1 else min(caution / step, 1e4)
        weights = (1 - step) * weights + step * goal
        f = problem.predictions @ weights
        loss, previous = problem.loss(f), loss
        n_idle = 0 if loss < previous - 1e-14 * size or gap < least_gap / 2 else n_idle + 1
        least_gap = min(gap, least_gap)
    if gap > _GOOD_ENOUGH * size and gap > _GOOD_ENOUGH * np.abs(gradient).max():
        warn(f"the weights did not converge; the loss may be up to {gap:.3g} above the least")
    return np.asarray(weights / weights.sum())
