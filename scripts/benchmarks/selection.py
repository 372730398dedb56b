"""Selection: seconds for select_weights, which fits six times with its cross-validation."""

from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, special

import gadsim
from benchmarks.timing import race


def _many_rows(random: np.random.Generator) -> None:
    n, K = 100_000, 200
    y = random.choice([-1.0, 1.0], n)
    shared = random.normal(size=(n, 5)) @ random.normal(0.3, 0.3, (5, K))
    scores = y[:, None] + shared + random.normal(size=(n, K)) * random.uniform(0.5, 2, K)
    print("select_weights on 100,000 rows x 200 experts")
    for loss, size in (("squared", None), ("squared", 10), ("logistic", None), ("hinge", 10)):
        (seconds,) = race(partial(gadsim.select_weights, y, scores, loss, size), rounds=2)
        print(f"  {loss + (f', {size} experts' if size else ''):20}{seconds:8.3f}")

    def loss_and_gradient(weights: Any) -> tuple[float, Any]:
        margins = y * (scores @ weights)
        return np.logaddexp(0, -margins).mean(), -(y * special.expit(-margins)) @ scores / n

    def general_solver() -> Any:
        return optimize.minimize(
            loss_and_gradient,
            np.full(K, 1 / K),
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * K,
            constraints=optimize.LinearConstraint(np.ones(K), 1, 1),
            options={"ftol": 1e-14, "maxiter": 1000},
        )

    gradient = loss_and_gradient(solution := general_solver().x)[1]
    (seconds,) = race(general_solver, rounds=2)
    gap = gradient @ solution - gradient.min()
    print(f"  one logistic fit by SciPy's SLSQP takes {seconds:.3f}, to a gap of {gap:.0e}")


def _many_experts(random: np.random.Generator) -> None:
    print("Experts that are alike, so that very many deserve a weight")
    for n, K, size in ((100, 1500, None), (2000, 200, 100)):
        errors = random.normal(size=(n, K))
        for loss in ("squared", "absolute"):
            (seconds,) = race(partial(gadsim.select_weights, 0, errors, loss, size), rounds=2)
            case = f"{loss}, {n:,} rows x {K:,} experts" + (f", keeping {size}" if size else "")
            print(f"  {case:50}{seconds:8.3f}")


def _absolute_error(random: np.random.Generator) -> None:
    n, K = 30_000, 20
    errors = random.standard_t(3, (n, K)) * random.uniform(0.5, 2, K)

    def whole_program() -> Any:
        """The dual, which is the faster form, with a variable for every row."""
        costs, bounds = np.append(-1.0, np.zeros(n)), [(None, None), *[(-1, 1)] * n]
        constraints = np.column_stack([np.ones(K), -errors.T])
        return optimize.linprog(costs, constraints, np.zeros(K), bounds=bounds, method="highs-ipm")

    ours = partial(gadsim.select_weights, 0, errors, "absolute")
    np.testing.assert_allclose(ours().comparison["loss"].iloc[0], -whole_program().fun / n)
    own, other = race(ours, whole_program, rounds=2)
    print(f"absolute on {n:,} rows x {K} experts takes {own:.3f}")
    print(f"  one fit by the whole linear program takes {other:.3f}, {6 * other / own:.1f}x a fit")


def run() -> None:
    """Time it on many rows, on many experts, and under exact absolute error."""
    random = np.random.default_rng(0)
    _many_rows(random)
    _many_experts(random)
    _absolute_error(random)
