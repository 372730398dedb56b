"""Bias, variance and ambiguity, after Wood et al. (JMLR 24, 2023).

All four terms come from three mean losses: of single experts, of each trial's ensemble
(true_loss), and of each expert's centroid over the trials (bias). Ambiguity and variance are what
those two ways of combining save on the first.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.arrays import Array, Floats
from gadsim.data import labels, validation
from gadsim.data.ensemble import Ensemble, checked_ensemble, checked_smoothing
from gadsim.data.indexes import instance_index
from gadsim.losses.base import BaseLoss
from gadsim.losses.catalogue import find_loss
from gadsim.losses.classes import are_probabilities

COLUMNS = ("true_loss", "bias", "variance", "ambiguity")
_VALUES_PER_STRETCH = 2**19


def bias_variance(
    y: ArrayLike,
    predictions: ArrayLike,
    loss: str = "squared",
    *,
    weights: ArrayLike | None = None,
    smoothing: float = 0.0,
) -> pd.DataFrame:
    """Split an ensemble's expected loss exactly: true_loss = bias + variance − ambiguity.

    Bias and variance are the experts' averages. Bias includes the noise in y. Experts are combined
    by the loss's centroid: the mean, but the geometric mean for "cross-entropy" and "poisson" and
    the plurality for "zero-one", where variance and ambiguity can be negative.

    Parameters
    ----------
    y : array_like of shape (n,) or (n, outputs)
        The true values; with a class axis, each class's position on it.
    predictions : array_like of shape (trials, n, K) or (trials, n, K, classes or outputs)
        Each trial is the ensemble trained afresh. Without a class axis a probability is P(y = 1).
    loss : str, default "squared"
        "squared", "brier", "cross-entropy", "poisson", "logistic", "exponential" or "zero-one".
    weights : array_like of shape (K,) or (trials, K), optional
        The experts' weights, equal by default.
    smoothing : float, default 0.0
        For "cross-entropy", the share of each probability to spread evenly over the classes.
        It is required if any probability is 0, and the result then depends on it.

    Returns
    -------
    pandas.DataFrame
        ``true_loss``, ``bias``, ``variance`` and ``ambiguity`` for each instance.

    Examples
    --------
    >>> import gadsim
    >>> gadsim.bias_variance([0], [[[0, 2]], [[2, 4]]])
       true_loss  bias  variance  ambiguity
    0        5.0   5.0       1.0        1.0
    """
    usual = find_loss(loss, needs="centroid")
    checked_smoothing(smoothing, usual)
    values = validation.rectangular("predictions", predictions)
    validation.check_shape(
        "predictions", values, ("trials", "n", "K"), ("trials", "n", "K", "classes")
    )
    n_trials, n, K = values.shape[:3]
    shares = _trial_weights(weights, n_trials, K)

    if "labels" in usual.kinds:
        terms = _zero_one(
            validation.per_instance("y", labels.class_labels("y", y), n), values, shares
        )
    else:
        values = (
            values if values.dtype.kind in "biuf" else validation.numeric("predictions", values)
        )
        terms = _smooth(checked_ensemble(y, values[0], loss, smoothing=smoothing), values, shares)
    # What is 0 by definition should not show rounding errors.
    terms[2] *= n_trials > 1
    terms[3] *= K > 1
    return pd.DataFrame(terms.T + 0.0, instance_index(n, y=y), COLUMNS)


def _trial_weights(weights: Any, n_trials: int, K: int) -> Floats:
    if np.ndim(weights) < 2:
        return np.tile(validation.expert_weights(weights, pd.RangeIndex(K)), (n_trials, 1))
    array = validation.numeric("weights", weights)
    if array.shape != (n_trials, K):
        raise ValueError(f"weights must have shape ({K},) or {(n_trials, K)}, got {array.shape}")
    return validation.normalised("weights", array)


def _stretches(values: Array) -> Iterator[slice]:
    """Ranges of instances, each so small a part of the input that copies of it cost little."""
    n = values.shape[1]
    size = max(1, min(_VALUES_PER_STRETCH // values[:, 0].size, n // 32 + 16))
    return (slice(start, start + size) for start in range(0, n, size))


def _zero_one(y: Array, values: Array, weights: Floats) -> Floats:
    terms = np.empty((4, len(y)))
    centroid: Any = find_loss("zero-one").centroid
    voted: set[Any] = set()
    for rows in _stretches(values):
        slab = labels.class_labels("predictions", values[:, rows])
        terms[:, rows] = centroid(y[rows], slab, weights, voted)
    labels.check_comparable(y, "predictions", np.array(list(voted), object))
    return terms


def _smooth(first: Ensemble, values: Array, weights: Floats) -> Floats:
    n, loss = values.shape[1], first.loss
    assert loss.centroid
    active: Any = slice(None)
    if not weights.any(axis=0).all():
        active = weights.any(axis=0)
        validation.numeric("predictions", values)  # the pass will not see them all
    terms = np.empty((4, n))
    for rows in _stretches(values):
        slab = values[:, rows] if values.ndim == 4 else values[:, rows, :, None]
        if first.experts.kind == "probabilities" and not are_probabilities(slab):
            validation.numeric("predictions", values)
            loss.check(slab)
        y = first.targets[rows].astype(float)
        with np.errstate(all="ignore"):
            expanded = loss.expanded(y, slab[:, :, active], first.settings)
            terms[:, rows] = loss.centroid(y, expanded, weights[:, active])
    if not np.isfinite(terms).all():
        _explain_failure(values, loss)
    return np.maximum(terms, 0.0, out=terms)


def _explain_failure(values: Array, loss: BaseLoss) -> None:
    """Find the bad input behind a term that is not finite. Looking first would double the time."""
    validation.numeric("predictions", values)
    if not loss.kernel and "scores" not in loss.kinds and values.min() <= 0:
        raise ValueError(
            f"predictions must be positive for the {loss.name} loss, which takes their "
            f"logarithms, got {values.min()}{loss.remedy}"
        )
    raise ValueError(
        f"predictions must keep the {loss.name} loss within float64, got values from "
        f"{values.min():g} to {values.max():g}"
    )
