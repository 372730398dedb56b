"""`simulate`: from arguments to the long table."""

import os
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.analysis.decomposition import report_overflow
from gadsim.arrays import Floats
from gadsim.checks import whole_number
from gadsim.kernel.block import TERMS
from gadsim.losses.base import LossDefinition
from gadsim.parallel import Workers, progress_bar
from gadsim.simulation.grid import MAX_SAMPLES, Batch, Curve, build_grid
from gadsim.simulation.order_statistics import median_ranks
from gadsim.simulation.runner import Runner
from gadsim.simulation.store import Store

DEFAULT_MU = tuple(step / 10 for step in range(-40, 61))
_COLUMNS = (
    *("loss", "K", "mu", "sigma2", "epsilon", "rho", "distribution", "y", "weights"),
    *("quantity", "median", "ci_low", "ci_high", "n_samples", "seed"),
)


def simulate(
    loss: str | LossDefinition | Iterable[str | LossDefinition] = "hinge",
    K: int | Iterable[int] = 7,
    mu: float | Iterable[float] | None = None,
    sigma2: float | Iterable[float] = 2.0,
    epsilon: float | Iterable[float] = 0.5,
    rho: float | Iterable[float] = 0.0,
    distribution: str | Iterable[str] = "gaussian",
    y: float = 1.0,
    weights: ArrayLike | None = None,
    n_samples: float = 1000,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Sample ensembles of K experts around each μ, and find the median of every term.

    The first seven arguments each take one value or several, and every combination is run.
    A cell's numbers depend only on its own settings and the seed.

    Parameters
    ----------
    loss : str or Loss, default "hinge"
        As in `decompose`.
    K : int, default 7
        The number of experts, up to 10,000.
    mu : float, optional
        The experts' mean. By default, −4 to 6 in steps of 0.1. All values share their draws.
    sigma2 : float, default 2.0
        Each expert's variance.
    epsilon : float, default 0.5
        The smoothing of the loss. A loss that has none is run once.
    rho : float, default 0.0
        The correlation between any two experts, from −1/(K − 1) to 1.
    distribution : str, default "gaussian"
        "gaussian", "laplace", "uniform" or "student-t", scaled to variance `sigma2`. Student's
        has 5 degrees of freedom; "student-t:3" has 3.
    y : float, default 1.0
        The true value.
    weights : array_like of shape (K,), optional
        The experts' weights, equal by default.
    n_samples : int, default 1000
        Ensembles for each cell, up to 10¹⁰.
    seed : int, default 0
        The seed of all draws.
    n_jobs : int, optional
        The number of joblib workers. By default, what `joblib.parallel_config` says, or all cores.
    progress : bool, optional
        Whether to show a bar. By default, on a terminal once the work has taken a second.
    cache : path, optional
        A folder that keeps finished work, so that only what is missing is computed.

    Returns
    -------
    pandas.DataFrame
        One row for each cell and term: the settings, ``quantity`` (a column of `decompose`), its
        exact sample ``median``, the 95% interval ``ci_low`` to ``ci_high``, ``n_samples`` and
        ``seed``. Under six samples the interval is −inf to inf. ``epsilon`` is missing for a loss
        without one, and ``weights`` when they are equal.

    Examples
    --------
    >>> import gadsim
    >>> table = gadsim.simulate("hinge", K=7, mu=[0, 1], n_samples=100_000)
    >>> medians = table.pivot(index="mu", columns="quantity", values="median")
    >>> medians[["true_loss", "gad", "wgt"]].round(1)
    quantity  true_loss  gad  wgt
    mu
    0.0             1.1  0.9  1.3
    1.0             0.3  0.4  0.6
    """
    curves, means = build_grid(
        loss=loss,
        K=K,
        mu=DEFAULT_MU if mu is None else mu,
        sigma2=sigma2,
        epsilon=epsilon,
        rho=rho,
        distribution=distribution,
        y=y,
        weights=weights,
        seed=seed,
    )
    n = whole_number("n_samples", n_samples, 1, MAX_SAMPLES)
    workers = Workers(n_jobs)
    store = None if cache is None else Store(cache, n)

    cells = {curve: store.cells(curve) if store else {} for curve in curves}
    missing = [Batch(curve, means[~np.isin(means, list(cells[curve]))]) for curve in curves]
    missing = [batch for batch in missing if len(batch.mu)]
    with progress_bar(progress, n * sum(len(batch.mu) for batch in missing), "ensembles") as bar:
        for batch, statistics in Runner(n, workers, store, bar.update).run(missing):
            cells[batch.curve].update(zip(batch.mu.tolist(), statistics, strict=True))
    ordered = np.array([cells[curve][mean] for curve in curves for mean in means.tolist()])
    return _table(curves, means, ordered, n)


def _table(curves: Sequence[Curve], means: Floats, statistics: Floats, n: int) -> pd.DataFrame:
    """Lay out order statistics of shape (cells, 10, 4)."""
    low, below, above, high = np.moveaxis(statistics, -1, 0)
    with np.errstate(invalid="ignore"):  # a NaN is reported just below
        median = np.where(below == above, below, below / 2 + above / 2)
    _, is_open = median_ranks(n)

    def cell(column: int) -> str:
        curve, position = divmod(column % len(median), len(means))
        return f"loss {curves[curve].loss.name}, mu = {means[position]:g}"

    report_overflow((median if is_open else np.concatenate([low, median, high])).T, cell)
    if is_open:
        low, high = np.full_like(low, -np.inf), np.full_like(high, np.inf)

    of_curve, of_mu, of_term = np.indices((len(curves), len(means), len(TERMS))).reshape(3, -1)
    settings = [_settings(curve) for curve in curves]
    columns = {name: pd.Index([row[name] for row in settings])[of_curve] for name in settings[0]}
    columns |= {
        "mu": means[of_mu],
        "quantity": pd.Index(TERMS)[of_term],
        "median": median.ravel(),
        "ci_low": low.ravel(),
        "ci_high": high.ravel(),
        "n_samples": np.full(median.size, n),
    }
    return pd.DataFrame({name: columns[name] for name in _COLUMNS}, copy=False)


def _settings(curve: Curve) -> dict[str, object]:
    return {
        "loss": curve.loss.name,
        "K": curve.noise.K,
        "sigma2": curve.noise.sigma2,
        "epsilon": np.nan if curve.epsilon is None else curve.epsilon,
        "rho": curve.noise.rho,
        "distribution": curve.noise.distribution.name,
        "y": curve.y,
        "weights": " ".join(map(repr, curve.weights)) if curve.weights else np.nan,
        "seed": curve.noise.seed,
    }
