"""`analyze_model`: the analysis of a fitted scikit-learn ensemble."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from gadsim.analysis.explanation import Ensemble, explain
from gadsim.analysis.results import Analysis
from gadsim.checks import warn
from gadsim.data import validation
from gadsim.data.averages import row_weights
from gadsim.data.ensemble import Objective, build_objective, one_hot
from gadsim.data.experts import Experts, logits, natural_loss
from gadsim.data.labels import class_labels, class_positions
from gadsim.losses.base import LossDefinition
from gadsim.losses.catalogue import BUILT_IN
from gadsim.losses.likelihood import SOFTMAX_CROSS_ENTROPY
from gadsim.models.extraction import extract_experts, is_softmax
from gadsim.models.out_of_bag import out_of_bag_mask


def analyze_model(
    model: Any,
    X: Any,
    y: ArrayLike,
    loss: str | LossDefinition | None = None,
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
    experts = extract_experts(model, X)
    n, notes = len(experts.predictions), list(experts.notes)
    if loss is None:
        loss = natural_loss(experts)
        notes.insert(0, f"The {loss} loss was chosen because the model averages {experts.kind}.")
    objective = replace(
        _objective(experts, y, loss, epsilon, smoothing),
        index=validation.instance_index(n, X=X, y=y, sample_weight=sample_weight),
        names=validation.expert_index(experts.names),
    )
    if objective.derivatives is SOFTMAX_CROSS_ENTROPY and not is_softmax(experts, model, X):
        warn("this cross-entropy is of the softmax of the scores, which is not predict_proba")
    weights = row_weights(sample_weight, n)
    if not out_of_bag:
        return explain(Ensemble(objective, experts.weights, weights), notes)

    mask, caveats = out_of_bag_mask(model, X, experts)
    if not (seen := mask.any(axis=1)).all():
        warn(f"{n - seen.sum():,} of {n:,} instances were never out of bag and are left out")
        objective = replace(
            objective,
            targets=objective.targets[seen],
            predictions=objective.predictions[seen],
            index=objective.index[seen],
        )
    weights = validation.normalised("sample_weight", weights[seen])
    ensemble = Ensemble(objective, experts.weights, weights, mask[seen])
    return explain(ensemble, [*notes, *caveats])


def _objective(experts: Experts, y: Any, loss: Any, epsilon: Any, smoothing: Any) -> Objective:
    if experts.classes is None:
        return build_objective(y, experts.predictions, loss, epsilon, smoothing)
    labels = validation.per_instance("y", class_labels("y", y), len(experts.predictions))
    positions = class_positions(labels, experts.classes)

    definition = loss if isinstance(loss, LossDefinition) else BUILT_IN.get(loss)
    is_margin = definition is not None and definition.margin
    if experts.kind != "scores":
        fits, wanted = not is_margin, "brier or cross-entropy"
    elif experts.predictions.ndim == 2:
        fits, wanted = is_margin or loss == "cross-entropy", "a margin loss or cross-entropy"
    else:
        fits, wanted = loss == "cross-entropy", "cross-entropy"
    if not fits:
        raise ValueError(
            f"loss must be {wanted} for a model that averages {experts.kind} over "
            f"{len(experts.classes)} classes, got {loss!r}"
        )
    if experts.kind != "scores" or is_margin:
        return build_objective(positions, experts.predictions, loss, epsilon, smoothing)

    if smoothing:
        raise ValueError(f"smoothing must be 0 for a model that averages scores, got {smoothing}")
    scores = logits(experts)
    targets = one_hot(positions, scores.shape, loss)
    checked = build_objective(targets, scores, "squared", epsilon, 0)
    return replace(checked, name=loss, derivatives=SOFTMAX_CROSS_ENTROPY, definition=None)
