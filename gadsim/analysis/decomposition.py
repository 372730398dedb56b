"""The Generalized Ambiguity Decomposition of given predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.arrays import Array, Floats
from gadsim.checks import checked_epsilon, listed, warn
from gadsim.data import validation
from gadsim.kernel.block import TERMS, allocate
from gadsim.kernel.rows import evaluate_rows
from gadsim.losses.base import LossDefinition, kernel_of
from gadsim.losses.catalogue import resolve_loss


@dataclass(frozen=True)
class Scores:
    """Checked input: one number from each of K experts for each of n instances."""

    y: Floats
    predictions: Array
    weights: Floats
    loss: LossDefinition
    epsilon: float
    index: pd.Index
    names: pd.Index

    @classmethod
    def checked(cls, y: Any, predictions: Any, loss: Any, epsilon: Any, weights: Any) -> "Scores":
        """Validate the arguments that `decompose` takes."""
        loss, epsilon = resolve_loss(loss), checked_epsilon(epsilon)
        matrix = validation.numeric("predictions", predictions)
        validation.check_shape("predictions", matrix, ("n", "K"))
        n, K = matrix.shape
        labels = validation.per_instance("y", validation.numeric("y", y), n)
        labels = (
            validation.margin_labels(labels, loss.name) if loss.margin else labels.astype(float)
        )
        index = validation.instance_index(n, predictions=predictions, y=y)
        names = validation.expert_names(predictions, K)
        return cls(
            labels, matrix, validation.expert_weights(weights, names), loss, epsilon, index, names
        )

    def terms(self) -> pd.DataFrame:
        """Every term for every instance."""
        terms = compute_terms(self.loss, self.epsilon, self.y, self.predictions, self.weights)
        report_overflow(terms, lambda column: f"row {self.index[column]}")
        return pd.DataFrame(terms.T, index=self.index, columns=TERMS, copy=False)


def compute_terms(
    loss: LossDefinition, epsilon: float, y: Floats, predictions: Array, weights: Floats
) -> Floats:
    """The terms, of shape (10, n), for checked arguments."""
    n, K = predictions.shape
    active = slice(None) if weights.all() else np.flatnonzero(weights)
    weights = weights[active]
    kernel, memory = kernel_of(loss), allocate(len(weights))
    terms = np.empty((len(TERMS), n))
    for rows in validation.slabs(n, min(K, 512)):
        slab = np.require(predictions[rows, active], float, "A")
        evaluate_rows(kernel, *memory, weights, epsilon, y[rows], slab, terms[:, rows])
    return terms


def report_overflow(terms: Floats, place_of: Callable[[int], str]) -> None:
    """Raise for a NaN among the terms (the first axis), and warn once of any infinity."""
    lowest, highest = terms.min(axis=1), terms.max(axis=1)
    if np.isnan(highest).any():
        term, column = np.argwhere(np.isnan(terms))[0]
        raise ValueError(
            "predictions must be in a range where the loss and its curvature can be evaluated in "
            f"float64, but {TERMS[term]} cannot at {place_of(column)}; either a value overflows "
            "or the curvature is 0 all over that range"
        )
    if infinite := [TERMS[term] for term in np.flatnonzero(np.isinf(lowest) | np.isinf(highest))]:
        warn(
            f"overflow: some values of {listed(infinite)} are beyond float64 and are given as inf",
            RuntimeWarning,
        )


def decompose(
    y: ArrayLike,
    predictions: ArrayLike,
    loss: str | LossDefinition = "hinge",
    epsilon: float = 0.5,
    weights: ArrayLike | None = None,
) -> pd.DataFrame:
    """Split an ensemble's loss into its experts' loss and their diversity, for each instance.

    With f the weighted mean of the experts, l(y, f) ≈ Σ w·l(y, f_k) − diversity.

    Parameters
    ----------
    y : array_like of shape (n,), or scalar
        The true values. A margin loss takes −1/+1, 0/1 or booleans.
    predictions : array_like of shape (n, K)
        One column for each expert.
    loss : str or Loss, default "hinge"
        "squared", "abs-atan", "abs-sqrt" (or "abs"), "logistic", "exponential" or "hinge".
    epsilon : float, default 0.5
        The smoothing of the absolute and hinge losses.
    weights : array_like of shape (K,), optional
        Non-negative weights of the experts, scaled here to sum to 1; equal by default. A dict or
        a Series is matched to the columns by name. An expert of weight 0 is left out.

    Returns
    -------
    pandas.DataFrame
        One row for each instance, under the input's index, with the columns ``true_loss``,
        ``wgt``, ``diversity``, ``gad``, ``gb``, ``bound``, ``tight_bound``, ``err_gad``,
        ``err_wgt`` and ``err_gb``.

    Warns
    -----
    RuntimeWarning
        Once, if any value is beyond float64 and so is given as inf.

    Examples
    --------
    >>> import gadsim
    >>> terms = gadsim.decompose([1, 0], [[0, 4], [1, 1]], loss="squared")
    >>> terms[["true_loss", "wgt", "diversity", "gad"]]
       true_loss  wgt  diversity  gad
    0        1.0  5.0        4.0  1.0
    1        1.0  1.0        0.0  1.0
    """
    return Scores.checked(y, predictions, loss, epsilon, weights).terms()
