"""Trials on Friedman's first regression problem, which can supply a fresh training set for each."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats
from sklearn.base import clone
from sklearn.datasets import make_friedman1

from gadsim.arrays import Array, Floats
from gadsim.models.extraction import extract_experts
from gadsim.parallel import Workers

N_FEATURES = 10
INTERVAL = "95% interval over training sets"
_N_TRIALS, _N_TRAIN, _N_TEST = 20, 300, 1000


class Trial(NamedTuple):
    """One training set, the test set that all trials share, and a seed for the learners."""

    X: Floats
    y: Floats
    X_test: Floats
    y_test: Floats
    seed: int

    def predict(self, model: Any) -> Floats:
        """The test predictions of a copy of the model, fitted to all the training rows."""
        return np.asarray(clone(model).fit(self.X, self.y).predict(self.X_test))


class Bagged(NamedTuple):
    """A bagged model's members on the test set and on their own training sets, trial by trial."""

    on_test: Floats  # (trials, n, K)
    train_errors: Floats  # likewise; a prediction less its target
    out_of_bag: Array


def make_trials(seed: int) -> list[Trial]:
    """Independent training sets, which depend on the seed alone."""
    test_seed, *seeds = np.random.SeedSequence(seed).generate_state(_N_TRIALS + 1).tolist()
    test = _sample(_N_TEST, test_seed)
    return [Trial(*_sample(_N_TRAIN, one), *test, one) for one in seeds]


def bag(model: Any, trials: list[Trial], workers: Workers, progress: bool | None) -> Bagged:
    """Fit a bagged model to each training set."""
    results = workers.map(_fit, [(model, trial) for trial in trials], progress, "fits")
    return Bagged(*map(np.array, zip(*results, strict=True)))


def with_intervals(
    statistics: Callable[..., Mapping[str, float]], *by_trial: Array
) -> dict[str, float]:
    """Statistics of all the trials, each with the half-width of its 95% interval.

    Leaving out one trial at a time, the jackknife, serves for variances as well as for means.
    """
    n = len(by_trial[0])
    without = pd.DataFrame(
        [statistics(*(np.delete(one, left, axis=0) for one in by_trial)) for left in range(n)]
    )
    half_widths = stats.t.ppf(0.975, n - 1) * np.sqrt((n - 1) * without.var(ddof=0))
    return {**statistics(*by_trial), **half_widths.add_suffix("_half_width")}


def draw_with_bars(
    ax: Axes, rows: pd.DataFrame, column: str, marker: str = "o", **style: Any
) -> None:
    """A column against the index, with the intervals that `with_intervals` gave it."""
    half_widths = rows[f"{column}_half_width"]
    ax.errorbar(rows.index, rows[column], half_widths, fmt="none", color=style["color"], lw=1)
    ax.plot(rows[column], marker=marker, **style)


def _sample(n: int, seed: int) -> tuple[Floats, Floats]:
    X, y = make_friedman1(n, N_FEATURES, noise=1.0, random_state=seed)
    return X, y


def _fit(model: Any, trial: Trial) -> tuple[Floats, Floats, Array]:
    model = clone(model).set_params(random_state=trial.seed).fit(trial.X, trial.y)
    on_train, on_test = (extract_experts(model, X).predictions for X in (trial.X, trial.X_test))
    rows = np.arange(len(trial.y))
    is_unseen = np.transpose([~np.isin(rows, drawn) for drawn in model.estimators_samples_])
    return on_test, on_train - trial.y[:, None], is_unseen
