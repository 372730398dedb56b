"""The measures that people know, for the ensemble and for its best expert."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from gadsim.arrays import Array, Floats
from gadsim.data.averages import mean_and_error
from gadsim.data.ensemble import Ensemble
from gadsim.losses.catalogue import find_loss

TITLES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "accuracy": "accuracy",
    "auc": "AUC",
    "log_loss": "log loss",
    "wis": "weighted interval score",
}
_TIE = 1e-13  # equal shares of votes can differ by the order of their summing


def familiar_measures(ensemble: Ensemble, outputs: Floats, best: int) -> pd.DataFrame:
    """A row for the ensemble, whose output is given, and one for the expert at this position."""
    present = ensemble.experts.present
    own = np.arange(len(ensemble)) if present is None else np.flatnonzero(present[:, best])
    together = _as_one_expert(ensemble, outputs)
    rows = {"ensemble": together}
    if len(own) < len(ensemble):
        rows["ensemble_on_its_rows"] = together.take(own)
    rows["best_expert"] = _as_one_expert(ensemble, ensemble.predictions[:, best]).take(own)
    measures = [_measures(one, ensemble.experts.kind == "labels") for one in rows.values()]
    order = [name for name in ("ensemble", "best_expert", "ensemble_on_its_rows") if name in rows]
    return pd.DataFrame(measures, list(rows)).loc[order]


def _as_one_expert(ensemble: Ensemble, outputs: Array) -> Ensemble:
    experts = ensemble.experts
    if experts.kind == "labels" and outputs.dtype.kind == "f":
        experts, predictions = replace(experts, kind="votes"), outputs[:, None]
    else:
        predictions = outputs.reshape(len(outputs), 1, *experts.predictions.shape[2:])
    alone = replace(experts, predictions=predictions, weights=np.ones(1), names=[0], present=None)
    return replace(ensemble, experts=alone)


def _measures(alone: Ensemble, are_labels: bool) -> dict[str, float]:
    kind = alone.experts.kind
    if kind == "values":
        n_outputs = alone.targets.shape[1]
        return {
            "rmse": math.sqrt(_mean_loss(alone, "squared") / n_outputs),
            "mae": _mean_loss(alone, "absolute") / n_outputs,
        }
    if kind == "quantiles":
        return {"wis": 2 * _mean_loss(alone, "pinball")}
    measures = {"accuracy": 1 - _mean_loss(alone, "zero-one")}
    if not are_labels:
        measures["auc"] = _auc(alone.under("zero-one"))
    # The scores that suit another margin loss, such as the hinge, are no logits.
    are_logits = not alone.loss.margin or alone.loss == find_loss(alone.experts.margin_loss)
    if kind == "probabilities" or (kind == "scores" and are_logits):
        measures["log_loss"] = _mean_loss(alone, "cross-entropy")
    return measures


def _mean_loss(alone: Ensemble, loss: str) -> float:
    judged = alone.under(loss)
    with np.errstate(all="ignore"):
        losses = [judged.losses(y, z)[:, 0] for _, y, z, _ in judged.chunks()]
    return mean_and_error(np.concatenate(losses), judged.row_weights)[0]


def _auc(alone: Ensemble) -> float:
    """For more than two classes, the mean over those that occur of each against the rest."""
    _, y, z, _ = alone.chunk(slice(None))
    truth, scores = y[:, 0], z[:, 0]
    if scores.shape[1] == 2:
        is_logit = alone.experts.kind == "scores"
        truth, scores = truth[:, 1:], np.diff(scores) if is_logit else scores[:, 1:]
    elif alone.experts.kind == "scores":
        scores = special.log_softmax(alone.settings.logit_scale * scores, axis=1)
    areas = [_area(*pair, alone.row_weights) for pair in zip(truth.T, scores.T, strict=True)]
    return float(pd.Series(areas).mean())


def _area(is_positive: Floats, scores: Floats, weights: Floats) -> float:
    """The chance that a positive row outscores a negative one, with a tie counting half."""
    order = np.argsort(scores)
    ranked = scores[order]
    starts = np.flatnonzero(np.diff(ranked, prepend=-np.inf) > _TIE * np.abs(ranked))
    positive = np.add.reduceat((weights * is_positive)[order], starts)
    negative = np.add.reduceat((weights * (1 - is_positive))[order], starts)
    pairs = positive.sum() * negative.sum()
    return float(positive @ (np.cumsum(negative) - negative / 2) / pairs) if pairs else math.nan
