"""Saving the figures of a simulation.

The plots are imported late, so that a mistake is reported before seaborn loads.
"""

import logging

import numpy as np
import pandas as pd

from gadsim.cli.shared import Output


def save_sweep(output: Output, table: pd.DataFrame) -> None:
    """Write the curves and the map of a sweep, as far as its quantities allow."""
    from gadsim.plots.curves import FURTHER, plot_curves
    from gadsim.plots.sweep import can_map, plot_sweep

    drawable = _drawable(table, output.x)
    is_further = drawable["quantity"].isin(FURTHER)
    parts = [part for part in (drawable[~is_further], drawable[is_further]) if len(part)]
    for stem, part in zip(("sweep_curves", "sweep_further"), parts, strict=False):
        output.figure(stem, plot_curves(part, x=output.x, **output.look))
    if can_map(table["quantity"].unique().tolist()):
        output.figure("sweep_heatmap", plot_sweep(table, x=output.x, y=output.map_y, **output.look))


def save_curves(output: Output, stem: str, kind: str, table: pd.DataFrame) -> None:
    """Write one kind of figure with the rows that it shows, or all if the user chose them."""
    from gadsim.plots.curves import FURTHER
    from gadsim.studies.paper.figures import KINDS

    plot, quantities = KINDS[kind]
    if set(quantities) <= set(table["quantity"]):
        table = table[table["quantity"].isin([*quantities, *FURTHER])]
    output.table(stem, table)
    output.figure(stem, plot(_drawable(table, output.x), x=output.x, **output.look))


def _drawable(table: pd.DataFrame, x: str | None) -> pd.DataFrame:
    """The table, or as many evenly spread panels of it as one figure can hold."""
    from gadsim.plots import facets

    cells = facets.summaries(table).table
    x = facets.chosen_axis(cells, "--x", x)
    parts = facets.facets(
        cells, facets.varying(cells, besides=[x, facets.shared_setting(cells, x)])
    )
    if len(parts) <= facets.MAX_PANELS:
        return table
    note = "drawing curves for %d of the %d settings; the CSV file has them all"
    logging.getLogger("gadsim").info(note, facets.MAX_PANELS, len(parts))
    kept = np.linspace(0, len(parts) - 1, facets.MAX_PANELS, dtype=int)
    return table.iloc[np.concatenate([parts[position].index for position in kept])]
