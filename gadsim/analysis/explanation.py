"""How much of an ensemble's quality is its experts', and how much their disagreement's."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.analysis.decomposition import terms_table
from gadsim.analysis.pairwise import squared_differences
from gadsim.analysis.results import Analysis
from gadsim.arrays import Floats
from gadsim.checks import warn
from gadsim.data.averages import mean_and_error, weighted, weighted_median
from gadsim.data.ensemble import Ensemble, checked_ensemble
from gadsim.losses.base import BaseLoss
from gadsim.reports.result import keeping_warnings

# The picture of who disagrees with whom needs no more than these.
_MOST_PICTURED_EXPERTS = 1000
_MOST_PICTURED_ROWS = 5000


@keeping_warnings
def analyze(
    y: ArrayLike,
    predictions: ArrayLike,
    loss: str | BaseLoss | None = None,
    *,
    epsilon: float = 0.5,
    weights: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    smoothing: float = 0.0,
) -> Analysis:
    """Explain the loss of the weighted mean of some experts.

    Parameters
    ----------
    y : array_like of shape (n,)
        The true values; with a class axis, each class's position on it. For several outputs,
        shape (n, outputs).
    predictions : array_like of shape (n, K) or (n, K, classes)
        Values, scores or probabilities. Without a class axis a probability is P(y = 1).
    loss : str or Loss, optional
        A loss of `decompose`, or "brier" (squared error summed over the classes), "cross-entropy"
        or "poisson". By default "brier" for probabilities, "logistic" for other predictions of
        binary labels, and otherwise "squared".
    epsilon, weights
        As in `decompose`.
    sample_weight : array_like of shape (n,), optional
        The instances' weights in every average.
    smoothing : float, default 0.0
        For "cross-entropy", the share of each probability to spread evenly over the classes.

    Returns
    -------
    Analysis
        With ``summary``, ``standard_errors``, ``experts``, ``instances``, ``loss``,
        ``best_expert``, ``beats_best_expert``, ``notes`` and ``plot()``.

    Examples
    --------
    >>> import gadsim
    >>> result = gadsim.analyze([1, 2], [[0, 3], [3, 0]], loss="squared")
    >>> result.summary[["true_loss", "wgt", "ambiguity"]].to_dict()
    {'true_loss': 0.25, 'wgt': 2.5, 'ambiguity': 2.25}
    >>> result.beats_best_expert
    True
    """
    return explain(
        checked_ensemble(
            y,
            predictions,
            loss,
            epsilon=epsilon,
            smoothing=smoothing,
            weights=weights,
            sample_weight=sample_weight,
        )
    )


def explain(ensemble: Ensemble, notes: Sequence[str] = ()) -> Analysis:
    """The analysis of a checked ensemble, with these notes before the experts' own."""
    notes = list(dict.fromkeys([*notes, *ensemble.experts.notes]))
    instances = _instances(ensemble)
    experts = _experts(ensemble)
    best = int(np.nanargmin(experts["loss"].to_numpy()))
    weights = ensemble.row_weights
    if np.array_equal(ensemble.predictions[:, best], ensemble.targets):
        notes = [*notes, f"Expert {experts.index[best]} is always exactly right. Is it the target?"]

    averages = {name: mean_and_error(instances[name].to_numpy(), weights) for name in instances}
    if ensemble.loss.kernel:
        for method in ("gad", "wgt", "gb"):
            errors = relative_errors(instances, method)
            averages[f"rel_err_{method}"] = weighted_median(errors, weights), math.nan
    averages |= _against_expert(ensemble, best)
    summary, errors = pd.DataFrame(averages).to_numpy()
    return Analysis(
        summary=pd.Series(summary, list(averages), name=ensemble.loss.name),
        standard_errors=pd.Series(errors, list(averages), name="standard error"),
        experts=experts,
        instances=instances,
        loss=ensemble.loss.name,
        best_expert=experts.index.tolist()[best],
        notes=tuple(notes),
        _loss_title=ensemble.loss.describe(ensemble.settings),
        _disagreement=_disagreement(ensemble),
    )


def relative_errors(terms: pd.DataFrame, method: str) -> Floats:
    """Equation 103 for each instance: |1 − approximation/true_loss|, and 0 where both are 0."""
    error, true_loss = terms[f"err_{method}"].to_numpy(), terms["true_loss"].to_numpy()
    with np.errstate(all="ignore"):
        return np.where(error == 0, 0.0, error / true_loss)


def _instances(ensemble: Ensemble) -> pd.DataFrame:
    if ensemble.loss.kernel:
        columns = {name: column.to_numpy() for name, column in terms_table(ensemble).items()}
        first = {name: columns[name] for name in ("true_loss", "wgt")}
        return pd.DataFrame(first | {"ambiguity": columns["err_wgt"]} | columns, ensemble.index)

    true_loss, wgt = np.empty((2, len(ensemble.index)))
    for rows, y, z, weights in ensemble.chunks():
        true_loss[rows] = ensemble.losses(y, _combined(z, weights))[:, 0]
        wgt[rows] = weighted(weights, ensemble.losses(y, z)).sum(axis=1)
    if np.isinf(wgt).any():
        remedy = ensemble.loss.remedy
        warn(
            f"an expert predicts 0 for what happened in {np.isinf(wgt).sum():,} instances, so its "
            f"{ensemble.loss.name} loss, wgt and the ambiguity are inf{remedy}",
            RuntimeWarning,
        )
    with np.errstate(invalid="ignore"):
        ambiguity = np.where(wgt > true_loss, wgt - true_loss, 0.0)
    return pd.DataFrame(
        {"true_loss": true_loss, "wgt": wgt, "ambiguity": ambiguity}, ensemble.index
    )


def _combined(z: Floats, weights: Floats) -> Floats:
    return np.asarray(np.einsum("nk,nkc->nc", weights, z)[:, None])


def _sum_of_others(values: Floats) -> Floats:
    """For each expert, the sum over the rest. Subtracting from the total would lose exact zeros."""
    others = np.zeros_like(values)
    np.cumsum(values[:, :-1], axis=1, out=others[:, 1:])
    others[:, :-1] += np.cumsum(values[:, :0:-1], axis=1)[:, ::-1]
    return others


def _experts(ensemble: Ensemble) -> pd.DataFrame:
    weight, exposure, loss, remainder, change = np.zeros((5, len(ensemble.weights)))
    with np.errstate(all="ignore"):  # any infinite loss has been reported with the instances
        for rows, y, z, weights in ensemble.chunks():
            row_weight = ensemble.row_weights[rows, None]
            f, own = _combined(z, weights), ensemble.losses(y, z)
            true_loss, counted = ensemble.losses(y, f), row_weight * weights
            judged = (
                np.broadcast_to(row_weight, own.shape)
                if ensemble.experts.present is None
                else counted
            )
            weight += counted.sum(axis=0)
            exposure += judged.sum(axis=0)
            loss += weighted(judged, own).sum(axis=0)

            # Heights above the tangent at f are never negative, and average to the ambiguity.
            tangent = true_loss + (ensemble.loss.slope(y, f, ensemble.settings) * (z - f)).sum(
                axis=-1
            )
            remainder += weighted(counted, np.maximum(own - tangent, 0.0)).sum(axis=0)

            rest = _sum_of_others(weights)
            without = _sum_of_others(weights[..., None] * z) / rest[..., None]
            affected = row_weight * ((weights > 0) & (rest > 0))
            change += weighted(affected, ensemble.losses(y, without) - true_loss).sum(axis=0)
        columns = {
            "weight": ensemble.weights if ensemble.experts.present is None else weight,
            "loss": loss / exposure,
            "ambiguity_share": remainder / (remainder.sum() or 1.0),
            "drop_change": np.where(ensemble.weights == 1, np.nan, change),
        }
    return pd.DataFrame(columns, ensemble.names)


def _against_expert(ensemble: Ensemble, expert: int) -> dict[str, tuple[float, float]]:
    """One expert's loss, and the ensemble's gain over it on the same instances."""
    own, together, counted = np.empty((3, len(ensemble.index)))
    for rows, y, z, weights in ensemble.chunks():
        own[rows] = ensemble.losses(y, z[:, [expert]])[:, 0]
        together[rows] = ensemble.losses(y, _combined(z, weights))[:, 0]
        counted[rows] = 1.0 if ensemble.experts.present is None else weights[:, expert]
    counted *= ensemble.row_weights
    with np.errstate(invalid="ignore"):
        gain = np.where(np.isclose(own, together, rtol=1e-13, atol=0), 0.0, own - together)
    return {
        "best_expert_loss": mean_and_error(own, counted / counted.sum()),
        "gain_over_best": mean_and_error(gain, counted / counted.sum()),
    }


def _disagreement(ensemble: Ensemble) -> pd.DataFrame:
    """The root mean square difference between each two of the heaviest experts."""
    experts = np.sort(np.argsort(-ensemble.weights, kind="stable")[:_MOST_PICTURED_EXPERTS])
    rows = np.flatnonzero(ensemble.row_weights)
    rows = rows[:: math.ceil(len(rows) / _MOST_PICTURED_ROWS)]
    weights = ensemble.row_weights[rows] / ensemble.row_weights[rows].sum()
    predictions = ensemble.chunk(rows).z
    with np.errstate(over="ignore", invalid="ignore"):
        distances = np.sqrt(squared_differences(predictions, weights, experts))
    names = ensemble.names[experts]
    return pd.DataFrame(distances, names, names)
