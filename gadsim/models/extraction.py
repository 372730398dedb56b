"""Taking the experts out of a fitted scikit-learn model."""

from typing import Any

import numpy as np
from scipy import special

from gadsim.arrays import Array, Floats
from gadsim.checks import optional_module
from gadsim.data.experts import Experts

_NOT_CONVEX = {
    "AdaBoostRegressor": "takes a weighted median of its members",
    "TransformedTargetRegressor": "combines its members before it inverts the transformation",
}


class NotAnEnsembleError(TypeError):
    """The model has no members that gadsim knows of."""


def extract_experts(model: Any, X: Any) -> Experts:
    """Each member's predictions, checked against the ensemble's own output if it has one.

    Parameters
    ----------
    model : fitted scikit-learn estimator, or list or dict of them
        Bagging, a random forest, extra trees, Voting, AdaBoostClassifier, either gradient
        boosting, or Stacking with a linear final model; perhaps inside a Pipeline or a search.
        A model that is no convex mean of its members is refused with the reason.
    X : array_like, DataFrame or sparse matrix
        The instances, as the model takes them.

    Returns
    -------
    Experts
        With ``predictions`` of shape (n, K) or (n, K, classes), ``weights``, ``names``, ``kind``
        ("values", "probabilities", "votes" or "scores"), ``classes`` and ``notes``.

    Examples
    --------
    >>> import gadsim
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> experts = gadsim.extract_experts(RandomForestClassifier(10).fit(X, y), X)
    >>> experts.predictions.shape, experts.kind
    ((150, 10, 3), 'probabilities')
    """
    optional_module("sklearn", "sklearn")
    from gadsim.models.adapters.scikit_learn import RECIPES, from_list

    if isinstance(model, list | tuple | dict):
        return from_list(_named(model), X)
    model, X = unwrapped(model, X)
    name = type(model).__name__
    if name in _NOT_CONVEX:
        raise ValueError(f"model must be a convex mean, got {name}, which {_NOT_CONVEX[name]}")
    for kinds, recipe in RECIPES.items():
        if isinstance(model, kinds):
            experts = recipe(model, X)
            _check_against_model(experts, model, X)
            return experts
    raise NotAnEnsembleError(
        "model must be a scikit-learn forest, Bagging, Voting, Stacking or boosting ensemble, "
        f"or a list of fitted models, got {name}"
    )


def _named(models: Any) -> list[tuple[str, Any]]:
    """Names and models, from a dict, or from a list of models or of such pairs."""
    pairs = [
        entry if isinstance(entry, tuple) else (f"{type(entry).__name__}_{k}", entry)
        for k, entry in enumerate(models.items() if isinstance(models, dict) else models)
    ]
    for pair in pairs:
        if len(pair) != 2 or not hasattr(pair[1], "predict"):
            raise TypeError(f"model must hold only fitted models, got {pair!r}")
    return pairs


def unwrapped(model: Any, X: Any) -> tuple[Any, Any]:
    """The fitted model inside any pipelines and searches, and X as it reaches that model."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import check_is_fitted

    if isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            X = X if step in (None, "passthrough") else step.transform(X)
        return unwrapped(model[-1], X)
    if isinstance(model, FrozenEstimator):
        return unwrapped(model.estimator, X)
    if hasattr(model, "best_estimator_"):
        return unwrapped(model.best_estimator_, X)
    if hasattr(model, "cv_results_"):
        raise ValueError("model must hold its best estimator, got a search with refit=False")
    if hasattr(model, "__sklearn_tags__"):
        check_is_fitted(model)
    return model, X


def _check_against_model(experts: Experts, model: Any, X: Any) -> None:
    ours = np.einsum("nk...,k->n...", experts.predictions, experts.weights)
    if experts.kind == "votes" and not hasattr(model, "predict_proba"):
        own, ours = ours[model.predict(X)[:, None] == experts.classes], ours.max(axis=1)
    else:
        method = {"values": "predict", "scores": "decision_function"}.get(str(experts.kind))
        own = getattr(model, method or "predict_proba")(X)
    # A model fed float32 may do its own sums in that precision.
    is_single = np.asarray(own).dtype == np.float32
    size = np.abs(experts.predictions).max()
    if not agree(ours, own, (1e-5 if is_single else 1e-9) * size):
        raise ValueError(
            f"model must be a convex mean, got a {type(model).__name__} whose output differs from "
            "the weighted mean of its members"
        )


def logits(experts: Experts) -> Floats:
    """Scores of shape (n, K, classes), ready for the softmax."""
    scores = experts.logit_scale * experts.predictions
    return scores if scores.ndim == 3 else np.stack([np.zeros_like(scores), scores], axis=-1)


def is_softmax(experts: Experts, model: Any, X: Any) -> bool:
    """Whether the model's probabilities, if it has any, are the softmax of its experts' scores."""
    if not hasattr(model, "predict_proba"):
        return True
    scores = np.einsum("nkc,k->nc", logits(experts), experts.weights)
    return agree(special.softmax(scores, axis=1), model.predict_proba(X), 1e-5)


def agree(ours: Array, own: Array, tolerance: float) -> bool:
    """Whether two outputs have the same shape and values."""
    return ours.shape == np.shape(own) and np.allclose(ours, own, rtol=0, atol=tolerance)
