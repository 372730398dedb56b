"""`select_weights`: the best convex weights, and an honest account of what they gain."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.analysis.results import Selection
from gadsim.arrays import Array, Floats
from gadsim.checks import checked_seed, whole_number
from gadsim.data import validation
from gadsim.data.averages import mean_and_error
from gadsim.data.ensemble import Ensemble, checked_ensemble
from gadsim.losses.base import BaseLoss
from gadsim.selection.pruning import prune
from gadsim.selection.simplex import Problem, minimise

_MOST_EXPERTS = 5000
_RANDOM_PICKS = 20
_METHODS = ("selected", "equal", "best_expert", "random")


def select_weights(
    y: ArrayLike,
    predictions: ArrayLike,
    loss: str | BaseLoss | None = "squared",
    max_experts: int | None = None,
    *,
    epsilon: float = 0.5,
    sample_weight: ArrayLike | None = None,
    smoothing: float = 0.0,
    n_folds: int = 5,
    seed: int = 0,
) -> Selection:
    """Find the convex weights that minimise the ensemble's loss, and cross-validate them.

    Parameters
    ----------
    y, predictions
        As in `analyze`, for up to 5,000 experts. Use rows that the experts were not trained on.
    loss : str or Loss, default "squared"
        Any loss of `analyze`; None chooses one as `analyze` does.
    max_experts : int, optional
        The most experts to keep. The subset is searched for, and its weights are then optimal.
    epsilon, sample_weight, smoothing
        As in `analyze`.
    n_folds : int, default 5
        The folds of the cross-validation, which assumes independent rows.
    seed : int, default 0
        The seed of the folds and of the random picks. The weights do not depend on it.

    Returns
    -------
    Selection
        With ``weights``; a ``comparison`` with equal weights, the best expert and a random pick of
        as many experts; ``helps``; and the ``verdict`` in words.

    Examples
    --------
    >>> import gadsim
    >>> y = [1, 2, 3, 4]
    >>> selection = gadsim.select_weights(y, [[v - 1, v + 3, 9] for v in y])
    >>> selection.weights.round(4).tolist()
    [0.75, 0.25, 0.0]
    """
    ensemble = checked_ensemble(
        y, predictions, loss, epsilon=epsilon, smoothing=smoothing, sample_weight=sample_weight
    )
    is_softmax = ensemble.experts.kind == "scores" and not ensemble.loss.kernel
    if is_softmax or not ensemble.loss.is_smooth:
        raise ValueError(f"loss must be one of the smooth losses, got {loss!r}")
    K = len(ensemble.weights)
    whole_number("the number of experts K", K, 1, _MOST_EXPERTS)
    size = K if max_experts is None else whole_number("max_experts", max_experts, 1, 2**62)
    shares = ensemble.row_weights
    rows = np.flatnonzero(shares)
    n_folds = min(whole_number("n_folds", n_folds, 2, 1000), len(rows))
    random = np.random.default_rng(checked_seed(seed))

    rivals = _fit(ensemble, shares, rows, size, random)
    fitted = _losses(ensemble, rows, rivals)
    if not np.isfinite(fitted[0]).all():
        remedy = ensemble.loss.remedy
        raise ValueError(
            f"predictions must allow a finite {ensemble.loss.name} loss, got an infinite one "
            f"at row {ensemble.index[rows[np.argmin(np.isfinite(fitted[0]))]]}{remedy}"
        )
    held_out = np.full(fitted.shape, math.nan)
    folds = random.permutation(len(rows)) % n_folds
    for fold in range(n_folds if n_folds > 1 else 0):
        fold_rivals = _fit(ensemble, shares, rows[folds != fold], size, random)
        held_out[:, folds == fold] = _losses(ensemble, rows[folds == fold], fold_rivals)

    comparison = _compare(fitted, held_out, shares[rows])
    comparison.insert(0, "n_experts", [np.count_nonzero(rival[0]) for rival in rivals])
    return Selection(
        pd.Series(rivals[0][0], ensemble.names, name="weight"), comparison, ensemble.loss.name
    )


def _problem(ensemble: Ensemble, shares: Floats, rows: Array) -> Problem:
    """These rows, with each class or output as a row of its own and each expert contiguous."""
    _, K, C = ensemble.chunk(rows[:1]).z.shape
    targets, predictions = np.empty((len(rows), C)), np.empty((K, len(rows), C))
    for part in validation.slabs(len(rows), 8 * K * C):
        _, y, z, _ = ensemble.chunk(rows[part])
        targets[part], predictions[:, part] = y[:, 0], z.swapaxes(0, 1)
    weights = np.repeat(shares[rows] / shares[rows].sum(), C)
    return Problem(
        targets.ravel(), predictions.reshape(K, -1).T, weights, ensemble.loss, ensemble.settings
    )


def _fit(
    ensemble: Ensemble, shares: Floats, rows: Array, size: int, random: np.random.Generator
) -> list[Floats]:
    """For each method, one row of weights, or several whose losses are to be averaged."""
    problem = _problem(ensemble, shares, rows)
    K = problem.predictions.shape[1]
    selected = prune(problem, minimise(problem), size)
    pick = (selected > 0) / np.count_nonzero(selected)
    return [
        selected[None],
        np.full((1, K), 1 / K),
        np.eye(1, K, int(problem.expert_losses.argmin())),
        np.array([random.permutation(pick) for _ in range(_RANDOM_PICKS)]),
    ]


def _losses(ensemble: Ensemble, rows: Array, rivals: list[Floats]) -> Floats:
    """Each method's loss on each of these rows."""
    losses = np.empty((len(rivals), len(rows)))
    for part in validation.slabs(len(rows), ensemble.predictions[0].size):
        _, y, z, _ = ensemble.chunk(rows[part])
        for method, weights in enumerate(rivals):
            combined = np.tensordot(z, weights, (1, 1)).swapaxes(1, 2)
            losses[method, part] = ensemble.losses(y, combined).mean(axis=1)
    return losses


def _compare(fitted: Floats, held_out: Floats, shares: Floats) -> pd.DataFrame:
    with np.errstate(invalid="ignore"):
        is_same = np.isclose(held_out, held_out[0], rtol=1e-12, atol=0)
        gains = np.where(is_same, 0.0, held_out - held_out[0])
    rows = [
        (shares @ own, shares @ unseen, *mean_and_error(gain, shares))
        for own, unseen, gain in zip(fitted, held_out, gains, strict=True)
    ]
    methods = pd.Index(_METHODS, name="method")
    return pd.DataFrame(rows, methods, ["loss", "cv_loss", "cv_gain", "cv_gain_se"])
