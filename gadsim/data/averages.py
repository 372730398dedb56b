"""Averages over instances, whose weights sum to 1."""

import math
from typing import Any

import numpy as np

from gadsim.arrays import Floats
from gadsim.data import validation


def row_weights(sample_weight: Any, n: int) -> Floats:
    """The checked `sample_weight`, scaled to sum to 1."""
    weights = validation.numeric("sample_weight", 1.0 if sample_weight is None else sample_weight)
    return validation.normalised(
        "sample_weight", validation.per_instance("sample_weight", weights, n)
    )


def weighted(weights: Floats, values: Floats) -> Floats:
    """Their product, in which no weight means nothing even beside an infinite value."""
    with np.errstate(invalid="ignore"):
        return np.where(weights > 0, weights * values, 0.0)


def mean_and_error(values: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and its standard error, which is NaN for one instance or an infinite mean."""
    with np.errstate(invalid="ignore", over="ignore"):
        mean, n = float(weighted(weights, values).sum()), int(np.count_nonzero(weights))
        if n < 2 or not math.isfinite(mean):
            return mean, math.nan
        deviations = weighted(weights, values - mean)
    size = np.abs(deviations).max() or 1.0  # so that the squares cannot overflow
    return mean, float(size * np.linalg.norm(deviations / size)) * math.sqrt(n / (n - 1))


def weighted_median(values: Floats, weights: Floats) -> float:
    """The median that whole-number weights would give as repeated rows."""
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    slack = 1e-3 * weights[weights > 0].min() + 1e-14  # an exact half is blurred by rounding
    middle = np.searchsorted(below, below[-1] / 2 + np.array([-slack, slack]))
    return float(values[order[middle]].mean())
