"""The long table that `simulate` returns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gadsim.arrays import Floats, Integers
from gadsim.checks import listed, warn
from gadsim.simulation.grid import Curve

_SETTINGS = ("loss", "K", "mu", "sigma2", "epsilon", "rho", "distribution", "y", "weights")


def long_table(
    curves: Sequence[Curve], means: Floats, statistics: Floats, sizes: Integers
) -> pd.DataFrame:
    """Lay out statistics of shape (curves, μ, quantities, 3) and sizes of shape (curves, μ)."""
    summary = curves[0].summary
    low, value, high = np.moveaxis(statistics, -1, 0)
    _report_overflow(curves, means, value)

    of_curve, of_mu, of_quantity = np.indices(value.shape).reshape(3, -1)
    settings = [_settings(curve) for curve in curves]
    columns = {name: pd.Index([row[name] for row in settings])[of_curve] for name in settings[0]}
    columns |= {
        "mu": means[of_mu],
        "quantity": pd.Index(summary.quantities)[of_quantity],
        summary.name: value.ravel(),
        "ci_low": low.ravel(),
        "ci_high": high.ravel(),
        "n_samples": sizes[of_curve, of_mu],
    }
    results = ("quantity", summary.name, "ci_low", "ci_high", "n_samples")
    order = (*_SETTINGS, "offsets", "covariance", *results, "seed", "sampler")
    return pd.DataFrame({name: columns[name] for name in order if name in columns}, copy=False)


def cell_names(curves: Sequence[Curve], means: Floats, cells: Integers) -> list[str]:
    """Cells as a message names them: by loss, μ, and whatever else differs among the curves."""
    settings = pd.DataFrame(map(_settings, curves)).set_index("loss")
    varying = settings.loc[:, settings.nunique() > 1].astype(object)

    def name(curve: int, cell: int) -> str:
        rest = (f", {key} = {value}" for key, value in varying.iloc[curve].dropna().items())
        return f"loss {curves[curve].loss.name}, mu = {means[cell]:g}{''.join(rest)}"

    return [name(*cell) for cell in cells.tolist()]


def _settings(curve: Curve) -> dict[str, object]:
    noise = curve.noise
    settings = {
        "loss": curve.loss.name,
        "K": noise.K,
        "sigma2": noise.sigma2,
        "epsilon": np.nan if curve.epsilon is None else curve.epsilon,
        "rho": np.nan if noise.covariance else noise.rho,
        "distribution": noise.distribution.name,
        "y": curve.y,
        "weights": " ".join(map(repr, curve.weights)) if curve.weights else np.nan,
        "seed": noise.seed,
    }
    only_if_used = {
        "offsets": noise.offsets and " ".join(map(repr, noise.offsets)),
        "covariance": noise.covariance and noise.covariance.label,
        "sampler": noise.replicates > 1 and noise.sampler,
    }
    return settings | {name: text for name, text in only_if_used.items() if text}


def _report_overflow(curves: Sequence[Curve], means: Floats, values: Floats) -> None:
    """Raise for a NaN, and warn once of any infinity."""
    quantities = np.array(curves[0].summary.quantities)
    if np.isnan(values).any():
        first = np.argwhere(np.isnan(values))[:1]
        (name,) = cell_names(curves, means, first[:, :2])
        raise ValueError(
            "the settings must keep the experts where the loss and its curvature can be evaluated "
            f"in float64, but {quantities[first[0, 2]]} cannot at {name}; either a value "
            "overflows or the curvature is 0 all over their range"
        )
    if (is_infinite := np.isinf(values).any(axis=(0, 1))).any():
        names = listed(quantities[is_infinite])
        warn(f"overflow: some values of {names} are beyond float64, so are inf", RuntimeWarning)
