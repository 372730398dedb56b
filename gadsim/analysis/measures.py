"""The classic measures of diversity among classifiers (Kuncheva and Whitaker, 2003)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.analysis.pairwise import MAX_PAIRED_EXPERTS
from gadsim.arrays import Array, Floats
from gadsim.checks import listed, warn, whole_number
from gadsim.data import validation
from gadsim.data.indexes import instance_index
from gadsim.data.labels import check_comparable, class_labels


def diversity_measures(y: ArrayLike, labels: ArrayLike) -> pd.Series:
    """Eight measures of how differently some classifiers are right and wrong.

    Parameters
    ----------
    y : array_like of shape (n,)
        The true labels, of any type.
    labels : array_like of shape (n, K)
        Each expert's predicted labels, for 2 to 10,000 experts.

    Returns
    -------
    pandas.Series
        The means over all pairs of ``q_statistic``, ``correlation``, ``disagreement`` and
        ``double_fault``; then ``kappa`` (Fleiss's agreement on being right), ``entropy``,
        ``kohavi_wolpert`` and ``generalized_diversity``.

    Warns
    -----
    RuntimeWarning
        Once, if any measure is undefined and so is NaN.

    Examples
    --------
    >>> import gadsim
    >>> labels = [["a", "a"], ["a", "b"], ["b", "a"], ["b", "b"]]
    >>> gadsim.diversity_measures(["a"] * 4, labels)[["q_statistic", "disagreement"]].to_dict()
    {'q_statistic': 0.0, 'disagreement': 0.5}
    """
    truth, predicted, _ = _checked(y, labels)
    right = predicted == truth[:, None]
    K = right.shape[1]
    pairs = np.triu_indices(K, 1)
    measures = {name: matrix[pairs].mean() for name, matrix in _pairwise(right).items()}

    n_right = right.sum(axis=1)
    n_wrong = K - n_right
    spread, error = np.mean(n_right * n_wrong), n_wrong.mean() / K
    with np.errstate(invalid="ignore"):
        measures |= {
            "kappa": 1 - spread / (K * (K - 1) * error * (1 - error)),
            "entropy": np.minimum(n_right, n_wrong).mean() / (K // 2),
            "kohavi_wolpert": spread / K**2,
            "generalized_diversity": 1 - measures["double_fault"] / error,
        }
    _warn_of_undefined(measures)
    return pd.Series(measures)


def pairwise_measures(y: ArrayLike, labels: ArrayLike) -> dict[str, pd.DataFrame]:
    """The pairwise measures of diversity, for each pair of classifiers.

    Parameters
    ----------
    y, labels
        As in `diversity_measures`.

    Returns
    -------
    dict of pandas.DataFrame of shape (K, K)
        ``q_statistic``, ``correlation``, ``disagreement`` and ``double_fault``, on being right;
        and ``cohen_kappa``, on the labels themselves.

    Examples
    --------
    >>> import gadsim
    >>> matrices = gadsim.pairwise_measures([1, 1, 0, 0], [[1, 1], [1, 0], [1, 1], [0, 0]])
    >>> matrices["double_fault"].to_numpy().tolist()
    [[0.25, 0.25], [0.25, 0.5]]
    """
    truth, predicted, names = _checked(y, labels)
    matrices = _pairwise(predicted == truth[:, None]) | {"cohen_kappa": _cohen_kappa(predicted)}
    _warn_of_undefined(matrices)
    return {name: pd.DataFrame(matrix, names, names) for name, matrix in matrices.items()}


def _checked(y: Any, labels: Any) -> tuple[Array, Array, pd.Index]:
    predicted = class_labels("labels", labels)
    validation.check_shape("labels", predicted, ("n", "K"))
    n, K = predicted.shape
    whole_number("the number of experts K", K, 2, MAX_PAIRED_EXPERTS)
    truth = validation.per_instance("y", class_labels("y", y), n)
    instance_index(n, labels=labels, y=y)
    check_comparable(truth, "labels", predicted)
    return truth, predicted, validation.expert_index(getattr(labels, "columns", range(K)))


def _together(flags: Array) -> Floats:
    """In how many rows each two columns are both true."""
    counts = np.zeros((flags.shape[1],) * 2)
    for rows in validation.slabs(len(flags), min(flags.shape[1], 512)):
        slab = flags[rows].astype(np.float32)  # exact, as a slab has fewer than 2²⁴ rows
        counts += slab.T @ slab
    return counts


def _pairwise(right: Array) -> dict[str, Floats]:
    n, both = len(right), _together(right)
    own = np.diag(both)
    first, second = own[:, None] - both, own - both
    neither = n - both - first - second
    spread = np.sqrt(own * (n - own))
    excess = both * neither - first * second
    with np.errstate(invalid="ignore"):
        return {
            "q_statistic": excess / (both * neither + first * second),
            "correlation": excess / np.outer(spread, spread),
            "disagreement": (first + second) / n,
            "double_fault": neither / n,
        }


def _cohen_kappa(predicted: Array) -> Floats:
    n, K = predicted.shape
    agreed, by_chance = np.zeros((2, K, K))
    for label in pd.unique(predicted.ravel()):
        counts = _together(predicted == label)
        agreed += counts
        by_chance += np.outer(np.diag(counts), np.diag(counts)) / n
    with np.errstate(invalid="ignore"):
        return np.asarray((agreed - by_chance) / (n - by_chance))


def _warn_of_undefined(measures: Mapping[str, Any]) -> None:
    if undefined := [name for name, values in measures.items() if np.isnan(values).any()]:
        warn(
            f"{listed(undefined)}: undefined and given as NaN, because some expert is always "
            "right, is always wrong, or always gives the same label",
            RuntimeWarning,
        )
