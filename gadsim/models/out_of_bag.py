"""Which members of a bagged model never saw which training rows."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from gadsim.arrays import Array
from gadsim.data.experts import Experts
from gadsim.models.adapters.base import Leaves
from gadsim.models.adapters.registry import adapter_for
from gadsim.models.extraction import agree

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
    bags, (n, K) = adapter_for(model, X).bags(), experts.predictions.shape[:2]
    if bags.n_rows not in (None, n):
        raise ValueError(f"{_RULE}: the model saw {bags.n_rows} rows, got {n}")
    mask = np.ones((n, K), bool)
    for k, rows in enumerate(bags.rows):
        if rows.max() >= n:
            raise ValueError(f"{_RULE}: the model saw at least {rows.max() + 1} rows, got {n}")
        mask[rows, k] = False
    if not mask.any():
        raise ValueError("out_of_bag needs a model that resamples rows; fit it with bootstrap=True")

    if bags.estimates is not None:
        _check_estimates(bags.estimates, experts, mask)
    elif not _fill_the_leaves(bags.leaves):
        return mask, [_NOTE, _UNCHECKED_NOTE]
    return mask, [_NOTE]


def _check_estimates(own: Array, experts: Experts, mask: Array) -> None:
    seen = mask.any(axis=1)
    ours = np.einsum("nk...,nk->n...", experts.predictions, mask)[seen]
    ours = (ours.T / mask[seen].sum(axis=1)).T
    if not agree(ours, own[seen], 1e-5 * np.abs(ours).max()):
        raise ValueError(f"{_RULE}, got rows that do not give the model's own estimates")


def _fill_the_leaves(trees: Iterable[Leaves]) -> bool:
    """Whether each tree's bag gives each leaf the rows that it remembers; an error if far off."""
    shortfalls, slack = [], 0
    for tree in itertools.islice(trees, _TREES_CHECKED):
        arrivals = np.bincount(tree.reached, minlength=len(tree.sizes))
        shortfalls.append(np.maximum(tree.sizes - arrivals, 0).sum())
        slack += tree.slack
    if sum(shortfalls) > slack:
        raise ValueError(f"{_RULE}, got rows that do not fill the leaves of the model's trees")
    return bool(shortfalls) and not any(shortfalls)
