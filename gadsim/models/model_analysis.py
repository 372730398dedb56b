"""`analyze_model`: the analysis of a fitted scikit-learn ensemble."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from gadsim.analysis.explanation import explain
from gadsim.analysis.results import Analysis
from gadsim.checks import warn
from gadsim.data.ensemble import checked_ensemble
from gadsim.data.indexes import row_labels
from gadsim.losses.base import BaseLoss
from gadsim.models.extraction import extract_experts, is_softmax
from gadsim.models.out_of_bag import out_of_bag_mask


def analyze_model(
    model: Any,
    X: Any,
    y: ArrayLike,
    loss: str | BaseLoss | None = None,
    *,
    epsilon: float = 0.5,
    sample_weight: ArrayLike | None = None,
    smoothing: float = 0.0,
    out_of_bag: bool = False,
) -> Analysis:
    """Explain the loss of a fitted ensemble, as the model itself combines its members.

    Parameters
    ----------
    model, X
        As in `extract_experts`.
    y : array_like
        The true values, or labels as the model was given them.
    loss : str or Loss, optional
        As in `analyze`. By default "squared" for regression, "brier" for probabilities and votes,
        the model's own margin loss for binary scores, and "cross-entropy" for other scores.
    epsilon, sample_weight, smoothing
        As in `analyze`.
    out_of_bag : bool, default False
        For a forest or Bagging: X and y are the training data, and each instance is judged by the
        members that were trained without it.

    Returns
    -------
    Analysis
        As from `analyze`. Its ``loss`` names the loss that was used.

    Examples
    --------
    >>> import gadsim
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.ensemble import RandomForestRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> forest = RandomForestRegressor(50, random_state=0).fit(X, y)
    >>> result = gadsim.analyze_model(forest, X, y, out_of_bag=True)
    >>> result.loss, result.beats_best_expert
    ('squared', True)
    """
    experts = replace(extract_experts(model, X), index=row_labels(X))
    notes = list(experts.notes)
    if out_of_bag:
        mask, caveats = out_of_bag_mask(model, X, experts)
        experts, notes = replace(experts, present=mask), [*notes, *caveats]
    ensemble = checked_ensemble(
        y, experts, loss, epsilon=epsilon, smoothing=smoothing, sample_weight=sample_weight
    )
    if loss is None:
        chosen = ensemble.loss.name
        notes.insert(0, f"The {chosen} loss was chosen because the model averages {experts.kind}.")
    is_likelihood = (
        experts.kind == "scores" and ensemble.loss.is_smooth and not ensemble.loss.margin
    )
    if is_likelihood and not is_softmax(experts, model, X):
        warn("this cross-entropy is of the softmax of the scores, which is not predict_proba")
    return explain(ensemble, notes)
