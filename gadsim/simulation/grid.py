"""The cells of a simulation, from the arguments of `simulate`."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from gadsim.arrays import Floats
from gadsim.checks import checked_epsilon, checked_seed, number, several, whole_number
from gadsim.data import validation
from gadsim.losses.base import LossDefinition
from gadsim.losses.catalogue import resolve_loss
from gadsim.simulation.sampling import Distribution, Noise, checked_rho

MAX_K = 10_000
MAX_SAMPLES = 10**10
MAX_CELLS = 10**6

Value = TypeVar("Value")


@dataclass(frozen=True)
class Curve:
    """Every setting but μ. The cells of one curve share their draws."""

    loss: LossDefinition
    epsilon: float | None
    noise: Noise
    y: float
    weights: tuple[float, ...] | None


class Batch(NamedTuple):
    """Some cells of one curve."""

    curve: Curve
    mu: Floats


def axis(name: str, values: Any, check: Callable[[Any], Value]) -> list[Value]:
    """The distinct values along one axis of a grid, each checked, in the order given."""
    return list(dict.fromkeys(map(check, several(name, values, most=MAX_CELLS))))


def check_grid_size(n_cells: int) -> None:
    """Refuse a grid whose table would not fit in memory."""
    if n_cells > MAX_CELLS:
        raise ValueError(f"the grid must have at most {MAX_CELLS:,} cells, got {n_cells:,}")


def build_grid(
    *,
    loss: Any,
    K: Any,
    mu: Any,
    sigma2: Any,
    epsilon: Any,
    rho: Any,
    distribution: Any,
    y: Any,
    weights: Any,
    seed: Any,
) -> tuple[list[Curve], Floats]:
    """Check every argument, and return the curves and the values of μ along each."""
    losses = axis("loss", loss, resolve_loss)
    if len({loss.name for loss in losses}) < len(losses):
        raise ValueError(f"loss must hold losses with different names, got {losses}")
    sizes = axis("K", K, lambda value: whole_number("K", value, 1, MAX_K))
    means = axis("mu", mu, lambda value: number("mu", value))
    variances = axis("sigma2", sigma2, lambda value: number("sigma2", value, 0))
    epsilons = axis("epsilon", epsilon, checked_epsilon)
    rhos = axis("rho", rho, lambda value: checked_rho(value, max(sizes)))
    distributions = axis("distribution", distribution, Distribution.parse)
    seed = checked_seed(seed)

    smoothings: dict[LossDefinition, Sequence[float | None]] = {
        loss: epsilons if loss.has_epsilon else [None] for loss in losses
    }
    other_axes: tuple[Sequence[object], ...] = (sizes, means, variances, rhos, distributions)
    check_grid_size(sum(map(len, smoothings.values())) * math.prod(map(len, other_axes)))

    labels = {loss: _label(y, loss) for loss in losses}
    shares = {size: _unequal_weights(weights, size) for size in sizes}
    return [
        Curve(loss, eps, Noise(size, variance, rho, law, seed), labels[loss], shares[size])
        for loss in losses
        for size, variance, eps, rho, law in itertools.product(
            sizes, variances, smoothings[loss], rhos, distributions
        )
    ], np.array(means)


def _label(y: Any, loss: LossDefinition) -> float:
    label = number("y", float(y) if isinstance(y, bool | np.bool_) else y)
    return float(validation.margin_labels(np.array(label), loss.name)) if loss.margin else label


def _unequal_weights(weights: Any, K: int) -> tuple[float, ...] | None:
    shares = validation.expert_weights(weights, pd.RangeIndex(K))
    return None if (shares == shares[0]).all() else tuple(shares.tolist())
