"""A heat map of where GAD is closer to the true loss than WGT."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from gadsim.arrays import Floats
from gadsim.plots.facets import checked_table, describe, facets, heading, panels, varying
from gadsim.plots.style import BLACK, BLUE, MU_LABEL, RED, Canvas, styled

_DECADES = 1.5
_MOST_ROW_LABELS = 24
# WGT's usual green would not be told from red by many readers.
_COLOURS = LinearSegmentedColormap.from_list("wgt-gad", [BLUE, "#F7F7F7", RED])


def plot_sweep(table: pd.DataFrame, ax: Any = None, *, fig: Any = None) -> Any:
    """Draw the ratio of WGT's median error to GAD's, over μ and the other settings.

    Parameters
    ----------
    table : pandas.DataFrame
        From `simulate`. Each loss gets a panel, and each other setting a row of it.
    ax, fig
        As in `plot_errors`.

    Returns
    -------
    Figure or Axes
        What was drawn on.

    Examples
    --------
    >>> import gadsim
    >>> figure = gadsim.plot_sweep(gadsim.simulate("hinge", epsilon=[0.1, 0.5, 1]))
    >>> len(figure.axes[0].get_yticks())
    3
    """
    table = checked_table(table, ["err_gad", "err_wgt"])
    parts = panels(table, ["loss"])
    heights = [min(len(facets(part)), _MOST_ROW_LABELS) + 2 for part in parts]
    with styled():
        size = (7.2, 1.9 + 0.24 * sum(heights) + 0.3 * len(parts))
        canvas = Canvas(ax, fig, size, (len(parts), 1), height_ratios=heights)
        axes = canvas.exactly(len(parts))
        for part, panel in zip(parts, axes, strict=True):
            mesh = _heat_map(panel, part)
            panel.set_title(describe(part, ["loss"]) if len(parts) > 1 else "")
        bar = axes[0].figure.colorbar(mesh, ax=axes, extend="both", location="bottom", aspect=40)
        bar.set_ticks([-1, 0, 1], labels=["WGT 10× closer", "equal", "GAD 10× closer"])
        bar.set_label("Ratio of median errors (log scale); the dotted line is the true label")
        return canvas.finish(heading(table))


def cell_edges(centres: Floats) -> Floats:
    """The boundaries of cells around ascending centres."""
    if len(centres) == 1:
        return np.array([centres[0] - 0.5, centres[0] + 0.5])
    inner = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - inner[0]], inner, [2 * centres[-1] - inner[-1]]])


def _heat_map(ax: Axes, part: pd.DataFrame) -> Any:
    rows, mu = facets(part), np.sort(part["mu"].unique())
    ratios = np.array([_log_ratio(row, mu) for row in rows])
    mesh = ax.pcolormesh(
        cell_edges(mu),
        np.arange(len(rows) + 1) - 0.5,
        ratios,
        cmap=_COLOURS,
        vmin=-_DECADES,
        vmax=_DECADES,
        rasterized=True,
    )
    labelled = range(0, len(rows), math.ceil(len(rows) / _MOST_ROW_LABELS))
    names = varying(part)
    ax.set_yticks(labelled, [describe(rows[row], names) for row in labelled])
    for y in part["y"].unique():
        ax.axvline(y, color=BLACK, linewidth=0.9, linestyle=":")
    ax.set(xlabel=MU_LABEL, ylim=(len(rows) - 0.5, -0.5))
    ax.grid(False)
    return mesh


def _log_ratio(row: pd.DataFrame, mu: Floats) -> Floats:
    errors = row.pivot(index="mu", columns="quantity", values="median").reindex(mu)
    wgt, gad = errors["err_wgt"].to_numpy(), errors["err_gad"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.where(wgt == gad, 0.0, np.log10(wgt) - np.log10(gad))
    return np.clip(ratio, -2 * _DECADES, 2 * _DECADES)
