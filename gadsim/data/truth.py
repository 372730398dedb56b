"""The true values, brought into line with the experts' rows and classes."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gadsim.arrays import Array
from gadsim.checks import listed, warn
from gadsim.data import validation
from gadsim.data.containers import column_levels, in_order
from gadsim.data.experts import Experts
from gadsim.data.labels import check_comparable, class_labels, class_positions
from gadsim.losses.base import Kind


def are_class_columns(predictions: Any, y: Any, taken: Collection[Kind]) -> bool:
    """Whether the second level of a table's columns holds y's classes.

    `taken` holds the kinds of prediction that the caller's loss takes, if one was stated.
    """
    levels = column_levels(predictions)
    if levels is None or (taken and ("values" in taken or "probabilities" not in taken)):
        return False
    found = set(pd.unique(validation.rectangular("y", y).ravel()).tolist())
    if len(found) < 2 or not found <= set(levels):
        return False
    if found != {0, 1}:
        return True
    # With these labels, the columns could as well be runs 0 and 1 of each model.
    if not (predictions < 0).any(axis=None):
        return False
    if not taken:
        warn("each column is taken as an expert; if its second label is a class, pass classes=")
    return bool(taken)


def checked_truth(y: Any, experts: Experts) -> Array:
    """The values or labels in y, of shape (n, 1) or (n, levels), with labels not yet coded."""
    n, K, *levels = experts.predictions.shape
    truth = validation.rectangular("y", y)
    if truth.ndim and len(truth) != n and len(truth) in (K, *levels):
        raise ValueError(
            f"predictions must have a row for each of the {len(truth):,} instances, with the "
            f"experts along the second axis, got shape {experts.predictions.shape}, in which the "
            "experts seem to come first; pass numpy.swapaxes(predictions, 0, 1), or a dict of them"
        )
    if levels and truth.shape == (n, *levels) and truth.shape != (n, 1):
        truth = validation.numeric("y", y)
        if isinstance(y, pd.DataFrame) and experts.classes is not None:
            outputs = pd.Index(experts.classes)
            return in_order(
                "y", truth, y.columns, outputs if y.columns.isin(outputs).any() else None
            )
        return truth
    if experts.classes is not None or experts.are_text:
        truth = class_labels("y", y)
    elif truth.size and isinstance(first := truth.flat[0], str):
        raise ValueError(
            f"y must hold numbers, got {str(first)!r}; list the labels with classes=, in the "
            "order of the class axis or with the positive one last, or give two classes as booleans"
        )
    else:
        truth = validation.numeric("y", y)
    return validation.per_instance("y", truth, n)[:, None]


def coded(y: Array, experts: Experts) -> tuple[Array, Experts]:
    """Replace the labels in y, and any in the predictions, by their places among the classes."""
    if experts.kind == "labels":
        experts = _coded_labels(class_labels("y", y), experts)
    if experts.classes is None or y.shape[1] > 1:
        return y, experts
    if experts.kind != "labels" and experts.predictions.ndim == 2 and len(experts.classes) > 2:
        raise ValueError(
            f"predictions must have shape (n, K, classes) for the classes "
            f"{listed(experts.classes)}, got {experts.predictions.shape}"
        )
    return class_positions(y[:, 0], experts.classes)[:, None], experts


def _coded_labels(y: Array, experts: Experts) -> Experts:
    labels, classes = experts.predictions, experts.classes
    if classes is None:
        check_comparable(y, "predictions", labels)
        classes = np.unique(np.concatenate([pd.unique(part.ravel()) for part in (y, labels)]))
    positions = class_positions(labels.ravel(), classes, "predictions")
    return replace(experts, predictions=positions.reshape(labels.shape), classes=classes)
