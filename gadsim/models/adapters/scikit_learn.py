"""How each kind of scikit-learn ensemble is a weighted mean of experts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.utils.validation import validate_data

from gadsim.arrays import Array, Floats
from gadsim.data.experts import Experts
from gadsim.data.validation import normalised

_STAGES_NOTE = (
    "Boosting stages are experts only by construction (the start plus K times a stage's step), "
    "so their losses and the ambiguity are large and do not describe models that you could use."
)
_STACKING_NOTE = (
    "Stacked experts are rescaled by the final model's coefficients and intercept, so their losses "
    "are not those of the base models alone."
)


def _experts(
    model: Any,
    outputs: Sequence[Array],
    kind: Any,
    names: str | Iterable[str],
    weights: Any = None,
    **details: Any,
) -> Experts:
    """Assemble the members' outputs; a single name is numbered."""
    K = len(outputs)
    return Experts(
        np.stack(outputs, axis=1, dtype=float),
        normalised("the model's weights", np.ones(K) if weights is None else np.array(weights)),
        [f"{names}_{k}" for k in range(K)] if isinstance(names, str) else list(names),
        kind,
        model.classes_ if is_classifier(model) else None,
        **details,
    )


def class_columns(member: Any, X: Any, classes: Array, *, soft: bool) -> Floats:
    """A classifier's probabilities or one-hot votes, over classes that it may not all have seen."""
    if not soft:
        return np.asarray(member.predict(X)[:, None] == classes, float)
    return np.asarray(member.predict_proba(X) @ (member.classes_[:, None] == classes), float)


def _forest(model: Any, X: Any) -> Experts:
    if is_classifier(model) and model.n_outputs_ > 1:
        raise ValueError("model must predict one label, got a classifier with several outputs")
    # The forest's own `apply` checks the columns, which its trees would not.
    leaves = model.apply(X).T
    values = [tree.tree_.value[leaf] for tree, leaf in zip(model.estimators_, leaves, strict=True)]
    if is_classifier(model):
        shares = [value[:, 0] / value[:, 0].sum(axis=1, keepdims=True) for value in values]
        return _experts(model, shares, "probabilities", "tree")
    outputs = [value[:, :, 0] if model.n_outputs_ > 1 else value[:, 0, 0] for value in values]
    return _experts(model, outputs, "values", "tree")


def as_members_saw_it(model: Any, X: Any) -> Any:
    """X as a plain array, with its columns checked against those of the training data."""
    return validate_data(
        model, X, reset=False, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False
    )


def _bagging(model: Any, X: Any) -> Experts:
    X = as_members_saw_it(model, X)
    members = zip(model.estimators_, model.estimators_features_, strict=True)
    if not is_classifier(model):
        outputs = [member.predict(X[:, features]) for member, features in members]
        return _experts(model, outputs, "values", "member")
    codes, soft = np.arange(len(model.classes_)), hasattr(model.estimators_[0], "predict_proba")
    outputs = [class_columns(member, X[:, used], codes, soft=soft) for member, used in members]
    return _experts(model, outputs, "probabilities" if soft else "votes", "member")


def _voting(model: Any, X: Any) -> Experts:
    given = [1.0] * len(model.estimators) if model.weights is None else model.weights
    pairs = zip(model.estimators, given, strict=True)
    weights = {name: weight for (name, member), weight in pairs if member != "drop"}
    if min(weights.values()) < 0:
        raise ValueError(f"model must be a convex mean, got negative voting weights {weights}")
    if is_classifier(model):
        codes, soft = np.arange(len(model.classes_)), model.voting == "soft"
        outputs = [class_columns(member, X, codes, soft=soft) for member in model.estimators_]
        kind = "probabilities" if soft else "votes"
    else:
        outputs, kind = [member.predict(X) for member in model.estimators_], "values"
    return _experts(model, outputs, kind, weights, list(weights.values()))


def _adaboost(model: Any, X: Any) -> Experts:
    X, others = as_members_saw_it(model, X), max(len(model.classes_) - 1, 1)
    votes = [class_columns(member, X, model.classes_, soft=False) for member in model.estimators_]
    scores = [vote - (1 - vote) / others for vote in votes]
    return _experts(
        model,
        [score[:, -1] - score[:, 0] for score in scores] if others == 1 else scores,
        "scores",
        "round",
        model.estimator_weights_[: len(votes)],  # it may have stopped early
        margin_loss="exponential",
        logit_scale=1 / others,
    )


def _gradient_boosting(model: Any, X: Any) -> Experts:
    if model.loss in ("poisson", "gamma"):
        raise ValueError(
            f"model must be a convex mean, got boosting with the {model.loss} loss, which adds "
            "its stages before taking an exponential"
        )
    staged = model.staged_decision_function if is_classifier(model) else model.staged_predict
    stages = np.array([np.array(stage) for stage in staged(X)])
    # The start has no public name in either family of gradient boosting.
    if hasattr(model, "_baseline_prediction"):
        start = np.broadcast_to(model._baseline_prediction, (len(stages[0]), stages[0, 0].size))
    else:
        start = model._raw_predict_init(
            validate_data(model, X, reset=False, accept_sparse="csr", dtype=np.float32)
        )
    start = start.reshape(stages[0].shape)
    outputs = start + len(stages) * np.diff(stages, axis=0, prepend=start[None])
    is_exponential = model.loss == "exponential"
    return _experts(
        model,
        list(outputs[..., 0] if outputs.shape[2:] == (1,) else outputs),
        "scores" if is_classifier(model) else "values",
        "stage",
        notes=(_STAGES_NOTE,),
        are_stages=True,
        margin_loss="exponential" if is_exponential else "logistic",
        logit_scale=2.0 if is_exponential else 1.0,
    )


def _stacking(model: Any, X: Any) -> Experts:
    final = model.final_estimator_
    if not hasattr(final, "coef_"):
        raise ValueError(
            f"model must be a convex mean, got stacking whose final {type(final).__name__} is not "
            "linear with a coef_ of its own"
        )
    features = model.transform(X)
    features = features.tocsc() if sparse.issparse(features) else features
    coefficients = np.atleast_2d(final.coef_)
    names = [name for name, member in model.estimators if member != "drop"]
    width = len(model.classes_) if len(coefficients) > 1 else 1
    widths = [
        1 if method == "predict" else width for method in model.stack_method_ if method != "drop"
    ]
    blocks = np.split(np.arange(coefficients.shape[1]), np.cumsum(widths))
    names, blocks = ([*names, "passthrough"], blocks) if model.passthrough else (names, blocks[:-1])

    sizes = np.array([np.abs(coefficients[:, block]).sum() for block in blocks])
    outputs = [
        final.intercept_
        + features[:, block] @ coefficients[:, block].T * (sizes.sum() / (size or 1))
        for block, size in zip(blocks, sizes, strict=True)
    ]
    return _experts(
        model,
        [output[:, 0] for output in outputs] if width == 1 else outputs,
        "scores" if is_classifier(model) else "values",
        names,
        sizes if sizes.any() else None,
        notes=(_STACKING_NOTE,),
        are_stages=True,
    )


def from_list(pairs: Sequence[tuple[str, Any]], X: Any) -> Experts:
    """Named, fitted models at equal weights, by the richest output that they all have."""
    names, models = [name for name, _ in pairs], [model for _, model in pairs]
    if len({is_classifier(model) for model in models}) != 1:
        raise ValueError("model must be a non-empty list of either regressors or classifiers")
    if not is_classifier(models[0]):
        outputs = [np.asarray(model.predict(X)) for model in models]
        outputs = [output[:, 0] if output.shape[1:] == (1,) else output for output in outputs]
        return _experts(models[0], outputs, "values", names)

    classes = np.unique(np.concatenate([model.classes_ for model in models]))
    kind = "probabilities" if all(hasattr(m, "predict_proba") for m in models) else "votes"
    can_score = all(hasattr(m, "decision_function") and len(m.classes_) == 2 for m in models)
    if kind == "votes" and can_score and len(classes) == 2:
        return _experts(models[0], [m.decision_function(X) for m in models], "scores", names)
    outputs = [class_columns(model, X, classes, soft=kind != "votes") for model in models]
    return replace(_experts(models[0], outputs, kind, names), classes=classes)


RECIPES: dict[tuple[type, ...], Callable[[Any, Any], Experts]] = {
    (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor): _forest,
    (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor): _forest,
    (ensemble.BaggingClassifier, ensemble.BaggingRegressor): _bagging,
    (ensemble.VotingClassifier, ensemble.VotingRegressor): _voting,
    (ensemble.AdaBoostClassifier,): _adaboost,
    (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor): _gradient_boosting,
    (ensemble.HistGradientBoostingClassifier,): _gradient_boosting,
    (ensemble.HistGradientBoostingRegressor,): _gradient_boosting,
    (ensemble.StackingClassifier, ensemble.StackingRegressor): _stacking,
}
