"""`simulate`: from arguments to the long table."""

import os
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gadsim.checks import whole_number
from gadsim.losses.scalar import ScalarLoss
from gadsim.parallel import Workers, progress_bar
from gadsim.simulation.grid import MAX_SAMPLES, Batch, build_grid
from gadsim.simulation.precision import Precision, default_sampler, sample_to
from gadsim.simulation.runner import Runner
from gadsim.simulation.store import Store
from gadsim.simulation.summary import Summary
from gadsim.simulation.table import long_table

DEFAULT_MU = tuple(step / 10 for step in range(-40, 61))


def simulate(
    loss: str | ScalarLoss | Iterable[str | ScalarLoss] = "hinge",
    K: int | Iterable[int] = 7,
    mu: float | Iterable[float] | None = None,
    sigma2: float | Iterable[float] | None = None,
    epsilon: float | Iterable[float] = 0.5,
    rho: float | Iterable[float] = 0.0,
    distribution: str | Iterable[str] = "gaussian",
    y: float | Iterable[float] = 1.0,
    weights: ArrayLike | None = None,
    n_samples: float = 1000,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    cache: str | os.PathLike[str] | None = None,
    *,
    statistic: str | float = "median",
    quantities: str | Iterable[str] | None = None,
    offsets: ArrayLike | None = None,
    covariance: ArrayLike | None = None,
    sampler: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    max_samples: float = 10**8,
) -> pd.DataFrame:
    """Sample ensembles of K experts around each μ, and summarise every term.

    The first eight arguments each take one value or several, and every combination is run.
    A cell's numbers depend only on its own settings and the seed.

    Parameters
    ----------
    loss : str or Loss, default "hinge"
        As in `decompose`.
    K : int, default 7
        The number of experts, up to 10,000.
    mu : float, optional
        The experts' mean. By default, −4 to 6 in steps of 0.1. All values share their draws.
    sigma2 : float, optional
        Each expert's variance, 2 by default. With `covariance` it multiplies that, and is 1 by
        default.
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
        Ensembles for each cell, up to 10¹⁰. With a tolerance, the least to take.
    seed : int, default 0
        The seed of all draws.
    n_jobs : int, optional
        The number of joblib workers. By default, what `joblib.parallel_config` says, or all cores.
    progress : bool, optional
        Whether to show a bar. By default, on a terminal once the work has taken a second.
    cache : path, optional
        A folder that keeps finished work, so that only what is missing is computed.
    statistic : str or float, default "median"
        "median", "mean", or a quantile such as 0.9.
    quantities : str or list of str, optional
        By default the ten columns of `decompose`. There are also "rel_err_gad", "rel_err_wgt",
        "rel_err_gb" and "max_bound", and the 0/1 events "gad_beats_wgt", "gad_beats_gb" and
        "bound_holds", whose means are their chances.
    offsets : array_like of shape (K,), optional
        Expert k has the mean ``mu + offsets[k]``.
    covariance : array_like of shape (K, K), optional
        The experts' covariance, in place of `rho`, for up to 1,000 experts. If it is a DataFrame,
        `offsets` and `weights` are matched to it by name.
    sampler : str, optional
        "random", or "sobol" for scrambled Sobol points, which give narrower intervals from as many
        samples. By default "sobol" with a tolerance, and otherwise "random".
    rtol, atol : float, optional
        Sample each cell until every half-width is at most ``atol + rtol * abs(value)``.
    max_samples : int, default 10⁸
        The most that a cell may take to meet that tolerance.

    Returns
    -------
    pandas.DataFrame
        One row for each cell and quantity: the settings, ``quantity``, its statistic in a column
        named ``median``, ``mean`` or such as ``q0.9``, the 95% interval ``ci_low`` to ``ci_high``,
        ``n_samples`` and ``seed``. An end that too few samples leave open is ±inf. ``epsilon`` is
        missing for a loss without one, and ``weights`` when they are equal. The columns
        ``offsets``, ``covariance`` and ``sampler`` appear only when those are used.

    Warns
    -----
    UserWarning
        Once, naming the cells that reached `max_samples` before they met the tolerance.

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

    The chance that GAD is closer than WGT, to within 0.001:

    >>> table = gadsim.simulate(
    ...     "exponential", mu=1, statistic="mean", quantities="gad_beats_wgt", atol=1e-3
    ... )
    >>> print(f"{table['mean'][0]:.2f}")
    0.82
    """
    precision = Precision.checked(rtol, atol, max_samples)
    curves, means = build_grid(
        Summary.checked(statistic, quantities),
        loss=loss,
        K=K,
        mu=DEFAULT_MU if mu is None else mu,
        sigma2=sigma2,
        epsilon=epsilon,
        rho=rho,
        distribution=distribution,
        y=y,
        weights=weights,
        offsets=offsets,
        covariance=covariance,
        sampler=default_sampler(rtol, atol) if sampler is None else sampler,
        seed=seed,
    )
    n = whole_number("n_samples", n_samples, 1, MAX_SAMPLES)
    workers = Workers(n_jobs)
    store = None if cache is None else Store(cache)
    with progress_bar(progress, 0, "ensembles", grows=True) as bar:
        runner = Runner(workers, store, bar)
        if precision:
            statistics, sizes = sample_to(precision, runner, curves, means, n)
        else:
            statistics = np.array(runner.run([Batch(curve, means, n) for curve in curves]))
            sizes = np.full(statistics.shape[:2], n)
    return long_table(curves, means, statistics, sizes)
