"""Real ensembles: seconds for gadsim, then for a plain rival."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import special

import gadsim
from benchmarks.timing import race


def _plain_terms(z: Any, loss_of: Callable[[Any], Any]) -> Any:
    """The four terms, for linked predictions of shape (trials, n, K)."""
    members = loss_of(z).mean(axis=(0, 2))
    true_loss = loss_of(z.mean(axis=2, keepdims=True)).mean(axis=(0, 2))
    bias = loss_of(z.mean(axis=0, keepdims=True)).mean(axis=(0, 2))
    return np.transpose([true_loss, bias, members - bias, members - true_loss])


def _plain_zero_one(y: Any, labels: Any) -> Any:
    is_label = labels[..., None] == np.arange(3)
    members = (labels != y).mean(axis=(0, 2))
    true_loss = (is_label.sum(axis=2).argmax(axis=-1) != y[:, 0]).mean(axis=0)
    bias = (is_label.sum(axis=0).argmax(axis=-1) != y).mean(axis=1)
    return np.transpose([true_loss, bias, members - bias, members - true_loss])


def _bias_variance(random: np.random.Generator) -> None:
    scores, y = random.normal(size=(20, 20_000, 50)), random.integers(0, 3, (20_000, 1))
    signs, rates, chances = np.where(y, 1, -1), np.exp(scores), special.expit(scores)
    labels, constant = random.integers(0, 3, scores.shape), special.xlogy(y, y) - y

    def softplus(z: Any) -> Any:
        return np.logaddexp(0, -signs * z)

    cases: dict[str, tuple[Any, Any, Callable[[], Any]]] = {
        "squared": (y, scores, lambda: _plain_terms(scores, lambda z: (z - y) ** 2)),
        "logistic": (signs, scores, lambda: _plain_terms(scores, softplus)),
        "exponential": (signs, scores, lambda: _plain_terms(scores, lambda z: np.exp(-signs * z))),
        "poisson": (
            y,
            rates,
            lambda: _plain_terms(np.log(rates), lambda z: constant - y * z + np.exp(z)),
        ),
        "cross-entropy": (
            signs,
            chances,
            lambda: _plain_terms(np.log(chances / (1 - chances)), softplus),
        ),
        "zero-one": (y, labels, lambda: _plain_zero_one(y, labels)),
    }
    print("bias_variance on 20 trials x 20,000 instances x 50 experts, against NumPy")
    for loss, (truth, predictions, plain) in cases.items():
        ours = partial(gadsim.bias_variance, truth, predictions, loss)
        np.testing.assert_allclose(ours(), plain(), atol=1e-10)
        own, other = race(ours, plain, rounds=9)
        print(f"  {loss:20}{own:8.3f}{other:8.3f}{other / own:7.1f}x")


def run() -> None:
    """Time `bias_variance` under each loss."""
    _bias_variance(np.random.default_rng(0))
