"""Labels, predictions and a loss of any kind, checked and brought to one form.

Predictions have shape (n, K, C) and targets (n, C), with C = 1 unless there are classes or several
outputs. An instance's loss is summed over C, and experts are combined by their weighted mean.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gadsim.arrays import Array, Floats
from gadsim.checks import checked_epsilon, warn
from gadsim.data import labels, validation
from gadsim.losses.base import LossDefinition, evaluate
from gadsim.losses.catalogue import OTHER_LOSSES, resolve_loss
from gadsim.losses.likelihood import CROSS_ENTROPY, POISSON, Derivatives
from gadsim.losses.regression import ABS_ATAN, ABS_SQRT, SQUARED

_MOST_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Objective:
    """What an ensemble is judged by. `definition` is None where the theorem does not apply."""

    name: str
    targets: Floats
    predictions: Array
    derivatives: Derivatives
    index: pd.Index
    names: pd.Index
    definition: LossDefinition | None = None
    epsilon: float = 0.5

    @property
    def title(self) -> str:
        """The loss's name, with ε if it has one."""
        has_epsilon = self.definition and self.definition.has_epsilon
        return f"{self.name} (epsilon = {self.epsilon:g})" if has_epsilon else self.name

    def slab(self, rows: Any) -> tuple[Floats, Floats]:
        """Targets of shape (m, 1, C) and predictions of shape (m, K, C) for some instances."""
        y, z = self.targets[rows, None], self.predictions[rows].astype(float, copy=False)
        if self.definition in (SQUARED, ABS_ATAN, ABS_SQRT):
            return np.zeros_like(y), z - y  # so that a common offset costs no digits
        return y, z

    def losses(self, y: Floats, z: Floats) -> Floats:
        """The loss of each prediction in a slab, of shape (m, K)."""
        return np.asarray(self.derivatives.value(y, z).sum(axis=-1))


def build_objective(y: Any, predictions: Any, loss: Any, epsilon: Any, smoothing: Any) -> Objective:
    """Check the arguments of `analyze` or `select_weights`; choose a loss if none is given."""
    values = validation.numeric("predictions", predictions)
    validation.check_shape("predictions", values, ("n", "K"), ("n", "K", "classes"))
    n, K = values.shape[:2]
    index = validation.instance_index(n, predictions=predictions, y=y)
    truth, epsilon = _targets(y), checked_epsilon(epsilon)
    loss = _fitting_loss(truth, values) if loss is None else loss
    is_per_output = values.ndim == 3 and truth.shape == values.shape[::2]
    if values.ndim == 3 and loss in ("squared", SQUARED) and not is_per_output:
        loss = "brier"
    definition = None if loss in OTHER_LOSSES else resolve_loss(loss, OTHER_LOSSES)
    name = definition.name if definition else loss
    smoothing = labels.checked_smoothing(smoothing, name)

    if name in ("brier", "cross-entropy"):
        labels.check_probabilities(values, name)
        targets = one_hot(truth, values.shape, name)
        values = labels.with_class_axis(values) if values.ndim == 2 else values
    elif is_per_output and not (definition and definition.margin):
        targets = truth.astype(float)
    else:
        validation.check_shape(f"predictions for the {name} loss", values, ("n", "K"))
        targets, values = (
            validation.per_instance("y", truth, n)[:, None].astype(float),
            values[..., None],
        )

    if name == "cross-entropy":
        of_truth = np.einsum("nkc,nc->nk", values, targets)[..., None]
        values, targets = labels.smoothed(of_truth, smoothing, targets.shape[1]), np.ones((n, 1))
    elif name == "poisson":
        validation.check_not_negative("y", targets)
        validation.check_not_negative("predictions", values)
    elif name == "brier":
        definition = SQUARED
    elif definition and definition.margin:
        targets = validation.margin_labels(targets, name)
        warn_of_probabilities(values[..., 0], name)

    if definition:
        formula = partial(evaluate, definition, epsilon=epsilon)
        derivatives = Derivatives(*(partial(formula, derivative=order) for order in range(3)))
    else:
        derivatives = POISSON if name == "poisson" else CROSS_ENTROPY
    names = validation.expert_names(predictions, K)
    return Objective(name, targets, values, derivatives, index, names, definition, epsilon)


def one_hot(y: Array, shape: tuple[int, ...], loss_name: str) -> Floats:
    """Labels as rows of indicators, for predictions of shape (n, K) or (n, K, classes)."""
    if len(shape) == 2:
        is_positive = (
            validation.margin_labels(validation.per_instance("y", y, shape[0]), loss_name) > 0
        )
        return labels.with_class_axis(is_positive)
    if y.shape == shape[::2] and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return y.astype(float)
    positions = labels.class_positions(validation.per_instance("y", y, shape[0]), range(shape[2]))
    return np.asarray(positions[:, None] == np.arange(shape[2]), float)


def warn_of_probabilities(scores: Array, loss_name: str) -> None:
    """Warn of predictions that a margin loss would take for scores, all of the positive class."""
    if labels.are_probabilities(scores):
        warn(
            f"the predictions all lie between 0 and 1 and look like probabilities, but the "
            f"{loss_name} loss takes scores whose sign is the class; use brier or cross-entropy"
        )


def _targets(y: Any) -> Array:
    values = validation.rectangular("y", y)
    if values.size and isinstance(first := values.flat[0], str):
        raise ValueError(
            f"y must hold numbers, got {str(first)!r}; give two classes as booleans, and more by "
            "their positions on the class axis, such as numpy.searchsorted(experts.classes, y)"
        )
    return validation.numeric("y", y)


def _fitting_loss(y: Array, predictions: Array) -> str:
    """The loss that the data suggest. A doubtful guess is not made in silence."""
    if predictions.ndim == 3:
        return "squared"
    classes = np.unique(y).tolist()
    if y.dtype == bool or classes in ([0, 1], [-1, 1]):
        if labels.are_probabilities(predictions):
            return "brier"
        if len(classes) == 2 and (never_negative := predictions.min(axis=0) >= 0).any():
            warn(
                f"the predictions are not all probabilities (they reach from {predictions.min():g} "
                f"to {predictions.max():g}), so they are taken as scores for the logistic loss; "
                f"but {never_negative.sum()} of the experts never give a negative score"
            )
        return "logistic"
    if len(classes) == 2 and labels.are_probabilities(predictions) and classes[1] > 1:
        raise ValueError(
            f"y must be 0/1 to go with probabilities, got {classes[0]:g} and {classes[1]:g}; say "
            "which is positive (--positive, or y == label), or ask for the squared loss"
        )
    is_coded = 1 < len(classes) <= min(_MOST_CLASSES, len(predictions) / 2) and not (y % 1).any()
    if is_coded and np.isin(predictions, classes).all():
        warn(
            "y and the predictions look like class labels, but are taken as values for the "
            "squared loss; for labels, see diversity_measures"
        )
    return "squared"
