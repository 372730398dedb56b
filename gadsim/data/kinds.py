"""What bare predictions are, and which loss suits them. No doubtful guess is made in silence."""

from collections.abc import Collection

import numpy as np

from gadsim.arrays import Array
from gadsim.checks import warn
from gadsim.data.experts import Experts
from gadsim.losses.base import Kind
from gadsim.losses.classes import are_probabilities, in_unit_range, is_one_hot

_MOST_CLASSES = 20
_STRAY = 0.25  # this near to being probabilities, numbers are faulty ones rather than scores


class DefaultLoss(str):
    """A loss's name that the caller did not state, and that the data may speak against."""

    __slots__ = ()


def kind_of(experts: Experts, y: Array, taken: Collection[Kind]) -> Kind:
    """The kind of the predictions, for a loss that takes these kinds; y has two axes."""
    z = experts.predictions
    if experts.kind not in (None, "values"):
        return experts.kind
    if experts.are_text:
        return "labels"
    if "values" in taken and (_is_per_output(z, y) or (z.ndim == 2 and experts.classes is None)):
        return "values"
    if "labels" in taken and z.ndim == 2 and _are_labels(z, y, experts.classes):
        return "labels"
    if "scores" in taken and "probabilities" in taken:
        return "scores" if _are_scores(z) else "probabilities"
    return "probabilities" if "probabilities" in taken else next(iter(taken))


def suited_loss(experts: Experts, y: Array, default: DefaultLoss | None = None) -> str:
    """The loss for a caller who names none. A `default` stands unless it cannot apply."""
    z = experts.predictions
    match "labels" if experts.are_text else experts.kind:
        case "values":
            return "squared"
        case "probabilities" | "votes":
            return "brier"
        case "scores":
            return experts.margin_loss if z.ndim == 2 else "cross-entropy"
        case "labels":
            return "zero-one"
        case "quantiles":
            return "pinball"
    if z.ndim == 3:
        return _for_levels(z, y, default)
    if experts.classes is not None:
        if _are_labels(z, y, experts.classes) and not set(experts.classes.tolist()) <= {0, 1}:
            return "zero-one"
        return "logistic" if _are_scores(z) else "brier"
    if default is None:
        return _for_single_numbers(z, y)
    if _is_binary(y) and _are_scores(z):
        warn(
            f"y holds two classes and the predictions look like scores, but the default {default} "
            'loss takes them as values; pass loss="logistic" for scores, or state the loss'
        )
    return default


def _is_per_output(z: Array, y: Array) -> bool:
    return z.ndim == 3 and y.shape == z.shape[::2]


def _is_binary(y: Array) -> bool:
    return bool(y.dtype == bool or np.unique(y).tolist() in ([0, 1], [-1, 1]))


def _are_labels(z: Array, y: Array, classes: Array | None) -> bool:
    if classes is not None:
        return classes.dtype.kind in "biuf" and bool(np.isin(z, classes).all())
    return z.dtype.kind != "f" or bool((z == np.trunc(z)).all())


def _are_scores(z: Array) -> bool:
    """Whether these are far enough from probabilities to be logits."""
    lowest, highest = z.min(), z.max()
    if z.ndim == 2:
        return bool(lowest < -_STRAY or (lowest < 0 and highest > 1 + _STRAY))
    if in_unit_range(z):
        return False
    sums = z.sum(axis=-1)
    if lowest < 0:
        return bool(lowest < -_STRAY or np.abs(sums - 1).max() > _STRAY)
    if np.ptp(sums) <= _STRAY * sums.max() / 10:  # percentages, or counts of votes
        return False
    warn(
        f"the predictions reach {highest:g}, so they are taken as logits, although none is "
        "negative; if they are counts, divide each expert's by their sum"
    )
    return True


def _for_levels(z: Array, y: Array, default: DefaultLoss | None) -> str:
    if not _is_per_output(z, y):
        return "cross-entropy" if _are_scores(z) else "brier"
    if not is_one_hot(y) or are_probabilities(z):
        return "squared"
    taken_as = f"values for the default {default} loss" if default else "logits"
    warn(
        f"y is one-hot and the predictions are not probabilities, so they are taken as {taken_as}; "
        'pass loss="cross-entropy" for logits, or loss="squared" for several outputs'
    )
    return default or ("cross-entropy" if z.min() < 0 or z.max() > 1 else "squared")


def _for_single_numbers(z: Array, y: Array) -> str:
    classes = np.unique(y).tolist()
    if _is_binary(y):
        if in_unit_range(z):
            return "brier"
        if len(classes) == 2 and (never_negative := z.min(axis=0) >= 0).any():
            warn(
                f"the predictions are not all probabilities (they reach from {z.min():g} "
                f"to {z.max():g}), so they are taken as scores for the logistic loss; "
                f"but {never_negative.sum()} of the experts never give a negative score"
            )
        return "logistic"
    if len(classes) == 2 and in_unit_range(z) and classes[1] > 1:
        raise ValueError(
            f"y must be 0/1 to go with probabilities, got {classes[0]:g} and {classes[1]:g}; say "
            "which is positive (--positive, classes=, or y == label), or ask for the squared loss"
        )
    is_coded = 1 < len(classes) <= min(_MOST_CLASSES, len(z) / 2) and not (y % 1).any()
    if is_coded and np.isin(z, classes).all():
        warn(
            "y and the predictions look like class labels, but are taken as values for the "
            "squared loss; for labels, ask for the zero-one loss"
        )
    return "squared"
