"""Bias and variance of a scikit-learn model, by refitting it on bootstrap samples."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special

from gadsim.analysis.bias_variance import bias_variance
from gadsim.arrays import Array, Floats
from gadsim.checks import checked_seed, listed, one_of, optional_module, several, warn, whole_number
from gadsim.data import validation
from gadsim.data.ensemble import checked_smoothing
from gadsim.data.experts import Experts
from gadsim.data.indexes import instance_index
from gadsim.data.labels import class_labels, class_positions
from gadsim.losses.catalogue import find_loss
from gadsim.models.extraction import NotAnEnsembleError, extract_experts, is_softmax, logits
from gadsim.parallel import Workers

_MOST_TRIALS = 100_000


class _Data(NamedTuple):
    X: Any
    y: Array
    X_test: Any
    classes: Array | None


class _Trial(NamedTuple):
    predictions: Array
    weights: Floats
    is_opaque: bool = False  # an ensemble that had to be taken whole


def bias_variance_model(
    model: Any,
    X_train: Any,
    y_train: ArrayLike,
    X_test: Any,
    y_test: ArrayLike,
    loss: str | None = None,
    *,
    n_trials: int = 50,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    smoothing: float = 0.0,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Refit clones of a model on bootstrap samples, and decompose their loss on a test set.

    ``true_loss`` is always that of the model's own output. A single model counts as an ensemble of
    one, and so, with a warning, does an ensemble whose output is not its members' centroid under
    this loss, such as gradient boosting, which adds them up.

    Parameters
    ----------
    model : scikit-learn estimator
        It is left as it is. Every ``random_state`` in a clone gets a seed of its own.
    X_train, y_train, X_test, y_test
        The data, as the model takes them.
    loss : str, optional
        As in `bias_variance`. By default "squared" for a regressor, "brier" for a classifier with
        probabilities, and "zero-one" for any other.
    n_trials : int, default 50
        The number of bootstrap samples.
    parameter : str, optional
        The name of a parameter of the model to vary, over the same samples.
    values : sequence, optional
        That parameter's values.
    smoothing
        As in `bias_variance`.
    seed, n_jobs, progress
        As in `simulate`. Fits run in processes, as some solvers share one generator among threads.

    Returns
    -------
    pandas.DataFrame
        As from `bias_variance`. With a `parameter`, its value is the first level of the index,
        as text unless the values are distinct numbers.

    Examples
    --------
    >>> import gadsim
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> table = gadsim.bias_variance_model(
    ...     DecisionTreeRegressor(), X[:300], y[:300], X[300:], y[300:],
    ...     parameter="max_depth", values=[1, 8], n_jobs=1,
    ... )
    >>> table.groupby("max_depth")["variance"].mean().is_monotonic_increasing
    True
    """
    base = optional_module("sklearn.base", "sklearn")
    if (parameter is None) != (values is None):
        raise ValueError("parameter and values must be given together, got only one of them")
    settings = [] if values is None else several("values", values, _MOST_TRIALS)
    keys = _keys(settings)
    models = [base.clone(model).set_params(**{str(parameter): value}) for value in settings]
    models = models or [base.clone(model)]
    n_trials, seed = whole_number("n_trials", n_trials, 2, _MOST_TRIALS), checked_seed(seed)
    is_classifier = base.is_classifier(model)
    loss = _checked_loss(loss, model, is_classifier)
    checked_smoothing(smoothing, find_loss(loss))

    read = class_labels if is_classifier else validation.numeric
    train, truth = (
        _targets("y_train", read, y_train, X_train),
        _targets("y_test", read, y_test, X_test),
    )
    classes = np.unique(np.concatenate([train, truth])) if is_classifier else None
    if classes is not None:
        if find_loss(loss).margin and len(classes) != 2:
            raise ValueError(f"y must hold two classes for the {loss} loss, got {len(classes)}")
        truth = class_positions(truth, classes)
    data = _Data(X_train.tocsr() if sparse.issparse(X_train) else X_train, train, X_test, classes)

    workers, tables, is_opaque = Workers(n_jobs, prefer="processes"), [], False
    for one in models:
        tasks = [(one, data, loss, seed, trial) for trial in range(n_trials)]
        trials = workers.map(_run_trial, tasks, progress, "fits")
        is_opaque |= any(trial.is_opaque for trial in trials)
        predictions, weights = _stacked(trials)
        table = bias_variance(truth, predictions, loss, weights=weights, smoothing=smoothing)
        tables.append(table.set_axis(instance_index(len(truth), X=X_test, y=y_test)))
    if is_opaque:
        warn(
            f"the model's output is not the centroid of its members under the {loss} loss, so it "
            "counts as a single expert and the ambiguity is 0"
        )
    return tables[0] if parameter is None else pd.concat(tables, keys=keys, names=[parameter])


def _keys(values: Sequence[Any]) -> Sequence[Any]:
    """Distinct index labels. To scikit-learn, 1 and 1.0 can be different settings."""
    if all(isinstance(value, numbers.Real) for value in values) and len(set(values)) == len(values):
        return values
    if len(set(texts := list(map(str, values)))) < len(texts):
        raise ValueError(f"values must differ from each other, got {listed(texts)}")
    return texts


def _checked_loss(loss: Any, model: Any, is_classifier: bool) -> str:
    if not is_classifier:
        return one_of("loss for a regressor", loss or "squared", ("squared", "poisson"))
    has_probabilities = hasattr(model, "predict_proba")
    loss = "brier" if loss == "squared" else loss or ("brier" if has_probabilities else "zero-one")
    return one_of(
        "loss for a classifier",
        loss,
        ("brier", "cross-entropy", "logistic", "exponential", "zero-one"),
    )


def _targets(name: str, read: Any, y: Any, X: Any) -> Array:
    targets, n = read(name, y), X.shape[0] if hasattr(X, "shape") else len(X)
    instance_index(n, X=X, y=y)
    if (
        read is validation.numeric
        and targets.ndim == 2
        and len(targets) == n
        and targets.shape[1] > 1
    ):
        return np.asarray(targets)
    return np.array(validation.per_instance(name, targets, n))


def _stacked(trials: Sequence[_Trial]) -> tuple[Array, Floats]:
    """Predictions and weights; a trial that stopped early gets experts of no weight."""
    K = max(len(trial.weights) for trial in trials)
    predictions = [trial.predictions.take(range(K), axis=1, mode="clip") for trial in trials]
    weights = [np.pad(trial.weights, (0, K - len(trial.weights))) for trial in trials]
    return np.stack(predictions), np.array(weights)


def _run_trial(model: Any, data: _Data, loss: str, seed: int, trial: int) -> _Trial:
    from sklearn.base import clone
    from sklearn.utils import _safe_indexing

    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(trial,)))
    rows = random.integers(len(data.y), size=len(data.y))
    seeded = sorted(name for name in model.get_params() if name.split("__")[-1] == "random_state")
    model = clone(model).set_params(**{name: int(random.integers(2**31)) for name in seeded})
    model.fit(_safe_indexing(data.X, rows), data.y[rows])

    try:
        experts = extract_experts(model, data.X_test)
        members = _members(experts, model, data, loss)
    except (NotAnEnsembleError, ValueError) as refusal:
        return _whole(model, data, loss)._replace(is_opaque=isinstance(refusal, ValueError))
    if members is None:
        return _whole(model, data, loss)._replace(is_opaque=True)
    return _Trial(members, experts.weights)


def _members(experts: Experts, model: Any, data: _Data, loss: str) -> Array | None:
    """The members' predictions, if their centroid under this loss is the model's own output."""
    if experts.are_stages:  # their bias is no real model's
        return None
    if experts.classes is None or data.classes is None:
        return experts.predictions if loss == "squared" else None
    placed = experts.classes[:, None] == data.classes  # a bootstrap sample can miss a class
    match experts.kind, loss:
        case "probabilities" | "votes", "brier":
            return np.asarray(experts.predictions @ placed)
        case "votes", "zero-one":
            return np.asarray((experts.predictions @ placed).argmax(axis=-1))
        case "scores", "logistic" | "exponential":
            return experts.predictions
        case "scores", "cross-entropy" if is_softmax(experts, model, data.X_test):
            return np.asarray(special.softmax(logits(experts), axis=-1) @ placed)
    return None


def _whole(model: Any, data: _Data, loss: str) -> _Trial:
    """The model as an ensemble of one."""
    from gadsim.models.adapters.scikit_learn import class_columns

    needed = "decision_function" if find_loss(loss).margin else "predict_proba"
    if data.classes is None:
        output = np.reshape(model.predict(data.X_test), (-1, *data.y.shape[1:]))
    elif loss == "zero-one":
        output = class_positions(model.predict(data.X_test), data.classes)
    elif not hasattr(model, needed):
        raise ValueError(
            f"model must have {needed} for the {loss} loss, got {type(model).__name__}"
        )
    elif find_loss(loss).margin:
        output = model.decision_function(data.X_test)
    else:
        output = class_columns(model, data.X_test, data.classes, soft=True)
    return _Trial(output[:, None], np.ones(1))
