"""The diversity, pair of experts by pair."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.analysis.decomposition import checked_scores, terms_table
from gadsim.arrays import Array, Floats
from gadsim.checks import whole_number
from gadsim.data.validation import slabs
from gadsim.losses.base import BaseLoss
from gadsim.losses.squared import SQUARED

MAX_PAIRED_EXPERTS = 10_000


def pairwise_diversity(
    y: ArrayLike,
    predictions: ArrayLike,
    loss: str | BaseLoss = "hinge",
    epsilon: float = 0.5,
    weights: ArrayLike | None = None,
) -> pd.DataFrame:
    """Each pair of experts' part of the diversity, averaged over the instances.

    For squared error the part of pair (i, j) is exactly w_i·w_j·(f_i − f_j)². For another loss,
    each instance's diversity is shared among the pairs in proportion to the same amounts.

    Parameters
    ----------
    y, predictions, loss, epsilon, weights
        As in `decompose`, for up to 10,000 experts.

    Returns
    -------
    pandas.DataFrame of shape (K, K)
        Symmetric, with a zero diagonal. The entries above the diagonal sum to the mean diversity.

    Examples
    --------
    >>> import gadsim
    >>> gadsim.pairwise_diversity(0, [[0, 3, 6]], loss="squared").round(6)
    expert    0    1    2
    expert
    0       0.0  1.0  4.0
    1       1.0  0.0  1.0
    2       4.0  1.0  0.0
    """
    scores = checked_scores(y, predictions, loss, epsilon, weights)
    n, K = scores.predictions.shape[:2]
    whole_number("the number of experts K", K, 1, MAX_PAIRED_EXPERTS)
    diversity = terms_table(scores)["diversity"].to_numpy()
    if np.isinf(diversity).any():
        raise ValueError("predictions must have a finite diversity to share among pairs, got inf")
    variance = terms_table(scores if scores.loss.is_quadratic else replace(scores, loss=SQUARED))[
        "diversity"
    ].to_numpy()
    per_variance = np.divide(diversity, variance, out=np.zeros(n), where=variance > 0)
    active = np.flatnonzero(scores.weights)
    parts = np.zeros((K, K))
    parts[np.ix_(active, active)] = squared_differences(
        scores.predictions, per_variance / n, active
    )
    parts *= np.outer(scores.weights, scores.weights)
    return pd.DataFrame(parts, index=scores.names, columns=scores.names)


def squared_differences(predictions: Array, row_weights: Floats, experts: Array) -> Floats:
    """Σ row_weights·(f_i − f_j)² for each pair of these experts, summed over any class axis."""
    gram = np.zeros((len(experts), len(experts)))
    for rows in slabs(len(predictions), min(predictions[0].size, 512)):
        slab = np.atleast_3d(predictions[rows][:, experts]).astype(float, copy=False)
        # Centring first keeps a common offset from cancelling in the products.
        slab = (slab - slab[:, :1]) * np.sqrt(row_weights[rows])[:, None, None]
        flat = slab.swapaxes(1, 2).reshape(-1, len(experts))
        gram += flat.T @ flat
    own = np.diag(gram)
    return np.maximum(own[:, None] + own - 2 * gram, 0.0)
