"""The commands that simulate: curves, errors, boosting, figures and sweep."""

import logging
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from gadsim.cli.shared import Output, cluster, file_stem, find_loss
from gadsim.simulation.api import simulate

_GRID = ("K", "sigma2", "epsilon", "mu", "rho", "distribution", "y", "weights")
_SAMPLING = ("n_samples", "seed")
_RUNNING = ("n_jobs", "progress", "cache")
# File names leave these values unsaid.
_USUAL = {"rho": [0], "distribution": ["gaussian"], "y": 1, "n_samples": 1000, "seed": 0}


def draw(options: Namespace) -> None:
    """Run `curves`, `errors` or `boosting`."""
    output = Output(options)
    table = _simulate_grid(options)
    kind = "errors-tight" if getattr(options, "tight", False) else options.command
    settings = _chosen(options, *_GRID, *_SAMPLING)
    if table["epsilon"].isna().all():
        del settings["epsilon"]
    stem = file_stem(f"{kind}_{','.join(table['loss'].unique())}", settings, _USUAL)
    _save(output, stem, kind, table)


def figures(options: Namespace) -> None:
    """Run `figures`."""
    from gadsim.studies.paper.figures import FIGURES

    output = Output(options)
    settings = _chosen(options, *_SAMPLING, *_RUNNING)
    with cluster(options):
        for number, kind, loss, sigma2 in FIGURES:
            stem = file_stem(f"fig{number}_{kind}_{loss}", _chosen(options, *_SAMPLING), _USUAL)
            _save(output, stem, kind, simulate(loss, [3, 7], sigma2=sigma2, **settings))


def sweep(options: Namespace) -> None:
    """Run `sweep`."""
    output = Output(options)
    table = _simulate_grid(options)
    output.table("sweep", table)

    from gadsim.plots.curves import plot_curves
    from gadsim.plots.sweep import plot_sweep

    output.figure("sweep_curves", plot_curves(_drawable(table)))
    output.figure("sweep_heatmap", plot_sweep(table))


def _chosen(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _simulate_grid(options: Namespace) -> pd.DataFrame:
    losses = [find_loss(text) for text in options.loss]
    with cluster(options):
        return simulate(losses, **_chosen(options, *_GRID, *_SAMPLING, *_RUNNING))


def _save(output: Output, stem: str, kind: str, table: pd.DataFrame) -> None:
    from gadsim.studies.paper.figures import (
        KINDS,
    )  # late, so that a mistake is reported before seaborn loads

    plot, quantities = KINDS[kind]
    output.table(stem, table[table["quantity"].isin(quantities)])
    output.figure(stem, plot(_drawable(table)))


def _drawable(table: pd.DataFrame) -> pd.DataFrame:
    """The table, or as many evenly spread settings of it as one figure can hold."""
    from gadsim.plots.facets import MAX_PANELS, facets

    parts = facets(table)
    if len(parts) <= MAX_PANELS:
        return table
    note = "drawing curves for %d of the %d settings; the CSV file has them all"
    logging.getLogger("gadsim").info(note, MAX_PANELS, len(parts))
    return pd.concat(parts[n] for n in np.linspace(0, len(parts) - 1, MAX_PANELS, dtype=int))
