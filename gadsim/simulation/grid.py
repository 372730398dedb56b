"""The cells of a simulation, from the arguments of `simulate`."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from gadsim.arrays import Floats
from gadsim.checks import (
    checked_epsilon,
    checked_seed,
    listed,
    number,
    one_of,
    several,
    whole_number,
)
from gadsim.data import validation
from gadsim.losses.catalogue import find_loss
from gadsim.losses.scalar import ScalarLoss
from gadsim.simulation.covariance import Covariance, in_order, names_of
from gadsim.simulation.sampling import SAMPLERS, Distribution, Noise, checked_rho
from gadsim.simulation.summary import Summary

DEFAULT_SIGMA2 = 2.0
MAX_K = 10_000
MAX_SAMPLES = 10**10
MAX_CELLS = 10**6

Value = TypeVar("Value")


@dataclass(frozen=True)
class Curve:
    """Every setting but μ. The cells of one curve share their draws."""

    loss: ScalarLoss
    epsilon: float | None
    noise: Noise
    y: float
    weights: tuple[float, ...] | None
    summary: Summary

    def work(self, n_cells: int) -> float:
        """The cost of one sample in so many cells, in evaluations of one expert."""
        K = self.noise.K
        drawing = 2 * K + (K * K / 8 if self.noise.covariance else 0)
        return drawing + n_cells * (K + 6)


class Batch(NamedTuple):
    """Some cells of one curve, with n samples each."""

    curve: Curve
    mu: Floats
    n: int


def axis(name: str, values: Any, check: Callable[[Any], Value]) -> list[Value]:
    """The distinct values along one axis of a grid, each checked, in the order given."""
    return list(dict.fromkeys(map(check, several(name, values, most=MAX_CELLS))))


def check_grid_size(n_cells: int) -> None:
    """Refuse a grid whose table would not fit in memory."""
    if n_cells > MAX_CELLS:
        raise ValueError(f"the grid must have at most {MAX_CELLS:,} cells, got {n_cells:,}")


def build_noises(
    *,
    K: Any,
    sigma2: Any,
    rho: Any,
    distribution: Any,
    offsets: Any,
    covariance: Any,
    sampler: Any,
    seed: Any,
    cells_each: int = 1,
) -> list[Noise]:
    """Check the arguments that say how experts are drawn, and return every combination."""
    sizes = axis("K", K, lambda value: whole_number("K", value, 1, MAX_K))
    if sigma2 is None:
        sigma2 = DEFAULT_SIGMA2 if covariance is None else 1.0
    variances = axis("sigma2", sigma2, lambda value: number("sigma2", value, 0))
    rhos = axis("rho", rho, lambda value: checked_rho(value, max(sizes)))
    distributions = axis("distribution", distribution, Distribution.parse)
    check_grid_size(cells_each * len(sizes) * len(variances) * len(rhos) * len(distributions))

    names = names_of(offsets, covariance)
    if offsets is not None:
        means = validation.numeric("offsets", in_order(offsets, names)).astype(float) + 0.0
        _check_fit("offsets", "one value", means.shape, [(size,) for size in sizes])
        offsets = tuple(means.tolist())
    if covariance is not None:
        if rhos != [0]:
            raise ValueError(
                f"rho must be left out when covariance is given, which sets the correlations, "
                f"got {listed(rhos)}"
            )
        covariance = Covariance.checked(in_order(covariance, names))
        shapes = [(size, size) for size in sizes]
        _check_fit("covariance", "a row and a column", covariance.root.shape, shapes)
    shared = checked_seed(seed), offsets, covariance, one_of("sampler", sampler, SAMPLERS)
    return [
        Noise(*own, *shared) for own in itertools.product(sizes, variances, rhos, distributions)
    ]


def _check_fit(
    name: str, part: str, shape: tuple[int, ...], needed: Sequence[tuple[int, ...]]
) -> None:
    for other in needed:
        if shape != other:
            remedy = f"; set K to {shape[0]}" if len(shape) == len(other) and shape[0] else ""
            raise ValueError(
                f"{name} must hold {part} for each of the K = {other[0]} experts, "
                f"got shape {shape}{remedy}"
            )


def build_grid(
    summary: Summary, *, loss: Any, mu: Any, epsilon: Any, y: Any, weights: Any, **drawing: Any
) -> tuple[list[Curve], Floats]:
    """Check every argument, and return the curves and the values of μ along each."""
    losses = axis("loss", loss, lambda value: find_loss(value, needs="kernel"))
    if len({loss.name for loss in losses}) < len(losses):
        raise ValueError(f"loss must hold losses with different names, got {losses}")
    means = axis("mu", mu, lambda value: number("mu", value))
    epsilons = axis("epsilon", epsilon, checked_epsilon)
    smoothings: dict[ScalarLoss, Sequence[float | None]] = {
        loss: epsilons if loss.has_epsilon else [None] for loss in losses
    }
    truths = axis("y", y, _truth)
    labels = {loss: axis("y", truths, partial(_label, loss=loss)) for loss in losses}
    n_variants = sum(len(smoothings[loss]) * len(labels[loss]) for loss in losses)
    noises = build_noises(**drawing, cells_each=n_variants * len(means))

    names = names_of(drawing["offsets"], drawing["covariance"])
    shares = {
        K: _unequal_weights(weights, K, names) for K in dict.fromkeys(one.K for one in noises)
    }
    # In the table ε varies more slowly than ρ and the distribution, and faster than σ².
    groups = [list(group) for _, group in itertools.groupby(noises, lambda n: (n.K, n.sigma2))]
    return [
        Curve(loss, eps, noise, label, shares[noise.K], summary)
        for loss in losses
        for group in groups
        for eps, noise, label in itertools.product(smoothings[loss], group, labels[loss])
    ], np.array(means)


def _truth(y: Any) -> float:
    return number("y", float(y) if isinstance(y, bool | np.bool_) else y)


def _label(y: float, loss: ScalarLoss) -> float:
    return float(loss.targets(np.array([[y]]), None)[0, 0])


def _unequal_weights(weights: Any, K: int, names: pd.Index | None) -> tuple[float, ...] | None:
    shares = validation.expert_weights(weights, pd.RangeIndex(K) if names is None else names)
    return None if (shares == shares[0]).all() else tuple(shares.tolist())
