"""Shapley importance: seconds for gadsim, then for a NumPy loop over the subsets."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gadsim
from benchmarks.timing import race


def _plain_shapley(y: Any, predictions: Any, loss_of: Callable[[Any], Any]) -> Any:
    """Each subset's mean loss is found once. It gives no standard errors, which gadsim does."""
    K = predictions.shape[1]
    by_expert, values = np.ascontiguousarray(predictions.T), np.zeros(K)
    for size in range(1, K + 1):
        for subset in map(list, itertools.combinations(range(K), size)):
            loss = loss_of(by_expert[subset].mean(axis=0) - y).mean()
            shares = np.full(K, 1 / math.comb(K - 1, size) if size < K else 0.0)
            shares[subset] = -1 / math.comb(K - 1, size - 1) if size > 1 else 0.0
            values += shares * loss / (K - 1)
    return values


def run() -> None:
    """Time the exact values of 12 experts, and then those of 500."""
    random = np.random.default_rng(0)
    y = random.normal(size=10_000)
    trees = y[:, None] + random.normal(size=(10_000, 500)) * random.uniform(0.5, 2, 500)
    few = np.ascontiguousarray(trees[:, :12])
    print("expert_importance on 10,000 rows x 12 experts, against NumPy")
    for loss, loss_of in (("squared", np.square), ("absolute", np.abs)):
        ours = partial(gadsim.expert_importance, y, few, loss)
        plain = partial(_plain_shapley, y, few, loss_of)
        np.testing.assert_allclose(ours()["shapley"], plain(), atol=1e-10)
        own, other = race(ours, plain)
        print(f"  {loss:20}{own:8.3f}{other:8.3f}{other / own:7.1f}x")

    print("expert_importance on 10,000 rows x 500 experts")
    for loss in ("squared", "absolute"):
        ours = partial(gadsim.expert_importance, y, trees, loss)
        (seconds,) = race(ours, rounds=2)
        table = ours()
        share = (table["shapley_sampling_se"] / table["shapley"].std()).max()
        print(f"  {loss:20}{seconds:8.3f}  sampling error up to {share:.1%} of the experts' spread")
