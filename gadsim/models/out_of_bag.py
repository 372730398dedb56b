"""Which members of a bagged model never saw which training rows."""

from typing import Any

import numpy as np

from gadsim.arrays import Array
from gadsim.data.experts import Experts
from gadsim.models.extraction import agree, unwrapped

_RULE = "X must be the training data, in its order, for out_of_bag"
_TREES_CHECKED = 10
_NOTE = (
    "Out of bag, each instance is judged by the experts that never saw it, about a third of them."
)
_UNCHECKED_NOTE = (
    "This assumes that the rows are in their training order; fit with oob_score=True to have "
    "that checked."
)


def out_of_bag_mask(model: Any, X: Any, experts: Experts) -> tuple[Array, list[str]]:
    """Which experts were trained without each row of X, and notes for the reader."""
    model, X = unwrapped(model, X)
    if not hasattr(model, "estimators_samples_"):
        raise ValueError(f"out_of_bag needs a forest or Bagging, got {type(model).__name__}")
    n, K = experts.predictions.shape[:2]
    if n != model._n_samples:
        raise ValueError(f"{_RULE}: the model saw {model._n_samples} rows, got {n}")
    mask = np.ones((n, K), bool)
    for k, rows in enumerate(model.estimators_samples_):
        mask[rows, k] = False
    if not mask.any():
        raise ValueError("out_of_bag needs a model that resamples rows; fit it with bootstrap=True")

    own = getattr(model, "oob_prediction_", getattr(model, "oob_decision_function_", None))
    if own is not None:
        _check_estimates(own, experts, mask)
    elif hasattr(model.estimators_[0], "tree_"):
        _check_leaves(model, X, mask)
    else:
        return mask, [_NOTE, _UNCHECKED_NOTE]
    return mask, [_NOTE]


def _check_estimates(own: Array, experts: Experts, mask: Array) -> None:
    seen = mask.any(axis=1)
    shares = mask[seen] / mask[seen].sum(axis=1, keepdims=True)
    ours = np.einsum("nk...,nk->n...", experts.predictions[seen], shares)
    if not agree(ours, own[seen], 1e-5 * np.abs(ours).max()):
        raise ValueError(f"{_RULE}, got rows that do not give the model's own estimates")


def _check_leaves(model: Any, X: Any, mask: Array) -> None:
    """A tree remembers how many rows reached each leaf, and its bag must supply that many."""
    from gadsim.models.adapters.scikit_learn import as_members_saw_it

    X = as_members_saw_it(model, X)
    for k, member in enumerate(model.estimators_[:_TREES_CHECKED]):
        used = X[:, model.estimators_features_[k]] if hasattr(model, "estimators_features_") else X
        tree, is_leaf = member.tree_, member.tree_.children_left < 0
        arrivals = np.bincount(member.apply(used)[~mask[:, k]], minlength=tree.node_count)
        if (arrivals < tree.n_node_samples)[is_leaf].any():
            raise ValueError(f"{_RULE}, got rows that do not fill the leaves of the model's trees")
