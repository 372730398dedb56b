"""Saving the figures of a simulation."""

import logging

import numpy as np
import pandas as pd

from gadsim.cli.shared import Output


def save_sweep(output: Output, table: pd.DataFrame) -> None:
    """Write the curves and the map of a sweep."""
    from gadsim.plots.curves import plot_curves
    from gadsim.plots.sweep import plot_sweep

    output.figure("sweep_curves", plot_curves(_drawable(table)))
    output.figure("sweep_heatmap", plot_sweep(table))


def save_curves(output: Output, stem: str, kind: str, table: pd.DataFrame) -> None:
    """Write one kind of figure, and the rows that it shows."""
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
