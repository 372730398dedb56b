"""Medians against μ: the paper's three kinds of figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import SymmetricalLogLocator

from gadsim.arrays import Floats
from gadsim.plots.facets import checked_table, describe, grid_shape, heading, panels, varying
from gadsim.plots.style import GREY, LINES, MU_LABEL, Canvas, styled

LOSSES = ("true_loss", "gad", "wgt")
ERRORS = ("err_gad", "err_wgt", "bound")
BOOSTING = ("err_gad", "err_gb")

_PANEL_WIDTH = 3.3
_STEEP = 50  # a loss this many times its value at the label would flatten the rest
_LARGEST_DRAWN = 1e200  # matplotlib's own arithmetic overflows near the top of float64


def plot_curves(table: pd.DataFrame, ax: Any = None, *, fig: Any = None) -> Any:
    """Draw the true loss, GAD and WGT above the diversity, as in the paper's Figures 1–5.

    Parameters
    ----------
    table : pandas.DataFrame
        From `simulate`. Each setting gets a panel, up to 36.
    ax : Axes or array of Axes, optional
        Where to draw: shape (2, settings), or one for each setting to leave out the diversity.
    fig : Figure or SubFigure, optional
        A figure to add the panels to. By default a new one is made.

    Returns
    -------
    Figure or Axes
        What was drawn on.

    Examples
    --------
    >>> import gadsim
    >>> figure = gadsim.plot_curves(gadsim.simulate("hinge", K=[3, 7]))
    >>> len(figure.axes)
    4
    """
    table = checked_table(table, [*LOSSES, "diversity"])
    parts = panels(table)
    rows, columns = grid_shape(table, len(parts))
    with styled():
        size = (max(4.8, _PANEL_WIDTH * columns + 0.5), 3.7 * rows + 0.9)
        canvas = Canvas(ax, fig, size, (2 * rows, columns), height_ratios=[2, 1] * rows)
        if canvas.figure is not None:
            canvas.axes = canvas.axes.reshape(rows, 2, columns).swapaxes(1, 2)
            pairs = np.reshape(np.array(canvas.exactly(2 * len(parts))), (-1, 2))
        else:
            depth = 1 if canvas.axes.size == len(parts) else 2
            pairs = np.reshape(np.array(canvas.exactly(depth * len(parts))), (depth, -1)).T

        for part, (top, *bottom) in zip(parts, pairs, strict=True):
            _panel(top, part, LOSSES, "Median loss")
            top.set_title(describe(part, varying(table)))
            # Panels of one loss get the same scales, so that they can be compared by eye.
            alike = table[table["loss"] == part["loss"].iloc[0]]
            if _is_steep(alike):
                _use_log_scale(top, alike, LOSSES, decades=3)
            _cover(top, alike, LOSSES)
            for below in bottom:
                _panel(below, part, ["diversity"], "Diversity")
                _cover(below, alike, ["diversity"])
                below.set_ylim(0, 1.15 * below.get_ylim()[1])
                top.set_xlabel("")
                top.tick_params(labelbottom=False)
        if canvas.figure is not None:
            canvas.figure.align_ylabels()
        shown = [*LOSSES, "diversity"] if pairs.shape[1] == 2 else LOSSES
        return canvas.finish(heading(table), _legend(shown))


def plot_errors(
    table: pd.DataFrame, ax: Any = None, *, fig: Any = None, tight: bool = False
) -> Any:
    """Draw the errors of GAD and WGT with the paper's bound, as in its Figures 6–9.

    Parameters
    ----------
    table, fig
        As in `plot_curves`.
    ax : Axes or array of Axes, optional
        Where to draw: one for each setting.
    tight : bool, default False
        Whether to draw ``tight_bound`` too.

    Returns
    -------
    Figure or Axes
        What was drawn on.

    Examples
    --------
    >>> import gadsim
    >>> figure = gadsim.plot_errors(gadsim.simulate("logistic"), tight=True)
    >>> figure.axes[0].get_yscale()
    'log'
    """
    return _plot_error_panels(table, (*ERRORS, "tight_bound") if tight else ERRORS, ax, fig)


def plot_boosting(table: pd.DataFrame, ax: Any = None, *, fig: Any = None) -> Any:
    """Draw the errors of GAD and of gradient boosting's tangent, as in the paper's Figure 10.

    Parameters
    ----------
    table, ax, fig
        As in `plot_errors`.

    Returns
    -------
    Figure or Axes
        What was drawn on.

    Examples
    --------
    >>> import gadsim
    >>> import matplotlib.pyplot as plt
    >>> _, ax = plt.subplots()
    >>> gadsim.plot_boosting(gadsim.simulate("hinge", sigma2=0.1), ax) is ax
    True
    """
    return _plot_error_panels(table, BOOSTING, ax, fig)


def _plot_error_panels(table: pd.DataFrame, quantities: Sequence[str], ax: Any, fig: Any) -> Any:
    table = checked_table(table, quantities)
    parts = panels(table)
    rows, columns = grid_shape(table, len(parts))
    with styled():
        size = (max(4.8, _PANEL_WIDTH * columns + 0.5), 2.7 * rows + 0.9)
        canvas = Canvas(ax, fig, size, (rows, columns))
        for part, panel in zip(parts, canvas.exactly(len(parts)), strict=True):
            _panel(panel, part, quantities, "Median absolute error")
            panel.set_title(describe(part, varying(table)))
            alike = table[table["loss"] == part["loss"].iloc[0]]
            _use_log_scale(panel, alike, quantities, decades=12)
            _cover(panel, alike, quantities)
        return canvas.finish(heading(table), _legend(quantities))


def _panel(ax: Axes, part: pd.DataFrame, quantities: Sequence[str], ylabel: str) -> None:
    for quantity in quantities:
        rows = part[part["quantity"] == quantity].sort_values("mu")
        mu, line = rows["mu"].to_numpy(), LINES[quantity]
        values = rows[["median", "ci_low", "ci_high"]].to_numpy().T
        median, low, high = np.where(np.abs(values) < _LARGEST_DRAWN, values, np.nan)
        ax.fill_between(mu, low, high, color=line.color, alpha=0.18, linewidth=0)
        ax.plot(
            mu,
            median,
            marker="o" if len(mu) < 8 else "",
            zorder=3 if "gad" in quantity else 2,
            **line._asdict(),
        )
    ax.axvline(part["y"].iloc[0], color=GREY, linewidth=0.9, linestyle=":", zorder=1)
    ax.margins(x=0 if part["mu"].nunique() >= 8 else 0.05)
    ax.set(xlabel=MU_LABEL, ylabel=ylabel)


def _is_steep(part: pd.DataFrame) -> bool:
    wgt = part[(part["quantity"] == "wgt") & (part["sigma2"] == part["sigma2"].max())]
    at_label = wgt["median"].iloc[np.argmin(np.abs(wgt["mu"] - wgt["y"]))]
    return bool(wgt["median"].max() / _STEEP > at_label > 0)


def _drawn(table: pd.DataFrame, quantities: Sequence[str], *columns: str) -> Floats:
    values = table.loc[table["quantity"].isin(quantities), list(columns)].to_numpy()
    return np.asarray(values[np.abs(values) < _LARGEST_DRAWN])


def _cover(ax: Axes, table: pd.DataFrame, quantities: Sequence[str]) -> None:
    """Stretch the y axis over these quantities in the whole table."""
    values = _drawn(table, quantities, "median", "ci_low", "ci_high")
    if values.size:
        ax.update_datalim([(0, values.min()), (0, values.max())], updatex=False)
        ax.autoscale_view()


def _use_log_scale(ax: Axes, table: pd.DataFrame, quantities: Sequence[str], decades: int) -> None:
    """A log axis; if some medians are not positive, one that turns linear that far down."""
    medians = _drawn(table, quantities, "median")
    if (medians > 0).all() and medians.size:
        ax.set_yscale("log")
    elif (medians > 0).any():
        smallest = max(medians[medians > 0].min(), medians.max() / 10**decades)
        width = 10 ** np.floor(np.log10(smallest))
        ax.set_yscale("asinh", linear_width=width)
        ax.yaxis.set_major_locator(SymmetricalLogLocator(base=10, linthresh=width))
        ax.minorticks_off()


def _legend(quantities: Sequence[str]) -> list[Line2D]:
    lines = [Line2D([], [], **LINES[quantity]._asdict()) for quantity in quantities]
    return [*lines, Line2D([], [], color=GREY, linewidth=0.9, linestyle=":", label="True label")]
