"""Trials on Friedman's first regression problem, which can supply a fresh training set for each."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_friedman1

from gadsim.arrays import Array, Floats
from gadsim.models.extraction import extract_experts
from gadsim.models.out_of_bag import out_of_bag_mask
from gadsim.parallel import Workers

N_FEATURES = 10
_N_TRIALS, _N_TRAIN, _N_TEST = 20, 300, 1000


class Trials(NamedTuple):
    """A bagged model's members on the test set and on their own training sets, trial by trial."""

    y_test: Floats
    on_test: Floats  # (trials, n, K)
    train_errors: Floats  # likewise; a prediction less its target
    out_of_bag: Array


def run_trials(model: Any, seed: int, workers: Workers, progress: bool | None) -> Trials:
    """Fit the model to independent training sets, which depend on the seed alone."""
    test_seed, *seeds = np.random.SeedSequence(seed).generate_state(_N_TRIALS + 1).tolist()
    X_test, y_test = _sample(_N_TEST, test_seed)
    results = workers.map(_fit, [(model, one, X_test) for one in seeds], progress, "fits")
    return Trials(y_test, *map(np.array, zip(*results, strict=True)))


def _sample(n: int, seed: int) -> Any:
    return make_friedman1(n, N_FEATURES, noise=1.0, random_state=seed)


def _fit(model: Any, seed: int, X_test: Floats) -> tuple[Floats, Floats, Array]:
    X, y = _sample(_N_TRAIN, seed)
    model = clone(model).set_params(random_state=seed).fit(X, y)
    on_train = extract_experts(model, X)
    on_test = extract_experts(model, X_test).predictions
    mask, _ = out_of_bag_mask(model, X, on_train)
    return on_test, on_train.predictions - y[:, None], mask
