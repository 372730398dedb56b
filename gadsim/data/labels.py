"""Class labels and class probabilities."""

from typing import Any

import numpy as np
import pandas as pd

from gadsim.arrays import Array, Floats, Integers
from gadsim.checks import listed, number, warn
from gadsim.data.validation import rectangular

_RANGE_TOLERANCE = 1e-6  # allows for float32
_SUM_TOLERANCE = 1e-3  # and for rounding in a file


def class_labels(name: str, values: Any) -> Array:
    """Labels of any type, none of them missing or fractional."""
    array = rectangular(name, values)
    if array.dtype.kind in "fO" and (missing := pd.isna(array)).any():
        position = listed(np.argwhere(np.atleast_1d(missing))[0])
        raise ValueError(f"{name} must have no missing labels, got one at position [{position}]")
    if array.dtype.kind == "f" and (fractional := array != np.trunc(array)).any():
        raise ValueError(f"{name} must hold class labels, not scores, got {array[fractional][0]}")
    return array


def check_comparable(y: Array, name: str, labels: Array) -> None:
    """Refuse true and predicted labels in different codes, which would all count as wrong."""
    truth, predicted = (set(pd.unique(array.ravel()).tolist()) for array in (y, labels))
    is_text = {isinstance(label, str) for label in truth | predicted}
    both_codes = {frozenset(truth), frozenset(predicted)} == {frozenset({0, 1}), frozenset({-1, 1})}
    found = f"{listed(map(repr, truth), 5)} against {listed(map(repr, predicted), 5)}"
    if len(is_text) > 1 or both_codes or (len(truth) > 1 and not truth & predicted):
        raise ValueError(f"y and {name} must name the classes alike, got {found}")
    # These may be right, if y happens to lack a class.
    is_mixed = truth | predicted == {-1, 0, 1}
    are_positions = predicted == set(range(len(truth)))
    if len(truth) > 1 and predicted - truth and (is_mixed or are_positions):
        warn(f"y and {name} seem to code the classes differently: {found}")


def class_positions(y: Array, classes: Any) -> Integers:
    """Where each label stands among the classes."""
    position = {label: n for n, label in enumerate(np.asarray(classes).tolist())}
    codes, found = pd.factorize(y)
    if unknown := [label for label in found.tolist() if label not in position]:
        raise ValueError(
            f"y must hold only the classes {listed(map(repr, position))}, "
            f"got {listed(map(repr, unknown), 5)}"
        )
    return np.asarray(np.take([position[label] for label in found.tolist()], codes))


def are_probabilities(values: Array, *, by_class: bool = False) -> bool:
    """Whether all values lie from 0 to 1, and sum to 1 along the last axis if it is of classes."""
    if not (values.min() >= -_RANGE_TOLERANCE and values.max() <= 1 + _RANGE_TOLERANCE):
        return False
    return not by_class or np.abs(values @ np.ones(values.shape[-1]) - 1).max() <= _SUM_TOLERANCE


def check_probabilities(values: Array, loss_name: str) -> None:
    """Refuse predictions that are not probabilities."""
    if not are_probabilities(values, by_class=values.ndim == 3):
        found = f"values from {values.min():g} to {values.max():g}"
        if values.ndim >= 3:
            found += f" with sums from {values.sum(-1).min():g} to {values.sum(-1).max():g}"
        raise ValueError(f"predictions must be probabilities for the {loss_name} loss, got {found}")


def with_class_axis(probabilities: Array) -> Floats:
    """P(y = 1) as the probabilities of two classes."""
    # Each class has whole rows in memory, which is several times faster than interleaving them.
    both = np.moveaxis(np.empty((*probabilities.shape[:-1], 2, probabilities.shape[-1])), -2, -1)
    np.subtract(1.0, probabilities, out=both[..., 0], dtype=float)
    both[..., 1] = probabilities
    return both


def checked_smoothing(smoothing: Any, loss_name: str) -> float:
    """The share of each probability that is handed to the uniform distribution."""
    if number("smoothing", smoothing, 0, 1) and loss_name != "cross-entropy":
        raise ValueError(f"smoothing applies only to cross-entropy, got it with {loss_name}")
    return float(smoothing)


def smoothed(probabilities: Array, smoothing: float, n_classes: int) -> Array:
    """Probabilities mixed with the uniform distribution."""
    if not smoothing:
        return probabilities
    return np.multiply(probabilities, 1 - smoothing, dtype=float) + smoothing / n_classes
