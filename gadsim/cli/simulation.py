"""The commands that simulate: curves, errors, boosting, figures and sweep."""

from argparse import Namespace
from typing import Any

import pandas as pd

from gadsim.cli.drawing import save_curves, save_sweep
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
    save_curves(output, stem, kind, table)


def figures(options: Namespace) -> None:
    """Run `figures`."""
    from gadsim.studies.paper.figures import FIGURES

    output = Output(options)
    settings = _chosen(options, *_SAMPLING, *_RUNNING)
    with cluster(options):
        for number, kind, loss, sigma2 in FIGURES:
            stem = file_stem(f"fig{number}_{kind}_{loss}", _chosen(options, *_SAMPLING), _USUAL)
            save_curves(output, stem, kind, simulate(loss, [3, 7], sigma2=sigma2, **settings))


def sweep(options: Namespace) -> None:
    """Run `sweep`."""
    output = Output(options)
    table = _simulate_grid(options)
    output.table("sweep", table)
    save_sweep(output, table)


def _chosen(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _simulate_grid(options: Namespace) -> pd.DataFrame:
    losses = [find_loss(text) for text in options.loss]
    with cluster(options):
        return simulate(losses, **_chosen(options, *_GRID, *_SAMPLING, *_RUNNING))
