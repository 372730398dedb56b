"""The picture of one real ensemble."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gadsim.plots.style import BLACK, BLUE, GREY, LINES, Canvas, literal, styled

_MOST_NAMED_POINTS = 10
_MOST_NAMED_ROWS = 24
_LONGEST_NAME = 24


def plot_analysis(
    summary: pd.Series,
    errors: pd.Series,
    experts: pd.DataFrame,
    disagreement: pd.DataFrame,
    title: str,
    ax: Any,
    fig: Any,
) -> Any:
    """Draw the three panels of `Analysis.plot`."""
    with styled():
        canvas = Canvas(ax, fig, (11.5, 3.9), (1, 3), width_ratios=[0.9, 1.1, 1.05])
        left, middle, right = canvas.exactly(3)
        _decomposition(left, summary, errors)
        _contributions(middle, experts, summary["true_loss"])
        _disagreement(right, disagreement)
        return canvas.finish(literal(title))


def _name(name: object) -> str:
    text = "".join(character if character.isprintable() else " " for character in str(name))
    return literal(text if len(text) <= _LONGEST_NAME else f"{text[:11]}…{text[-12:]}")


def _decomposition(ax: Axes, summary: pd.Series, errors: pd.Series) -> None:
    bars = {
        "wgt": ("Weighted\nexperts", LINES["wgt"].color),
        "ambiguity": ("less the\nambiguity", LINES["ambiguity"].color),
        "true_loss": ("is the\nensemble", "0.25"),
        "gad": ("GAD's\nestimate", LINES["gad"].color),
        "best_expert_loss": ("Best\nexpert", BLUE),
    }
    names = [name for name in bars if name in summary]
    finite = summary.where(np.isfinite(summary), 0.0)
    drawn = ax.barh(
        [bars[name][0] for name in names],
        finite[names],
        left=[finite["true_loss"] if name == "ambiguity" else 0 for name in names],
        xerr=errors[names].fillna(0),
        color=[bars[name][1] for name in names],
        error_kw={"ecolor": GREY, "linewidth": 1},
    )
    ax.bar_label(drawn, [f"{summary[name]:.4g}" for name in names], padding=2, fontsize=8)
    ax.use_sticky_edges = False
    ax.margins(x=0.2)
    ax.invert_yaxis()
    ax.set_xlim(left=None if finite[names].min() < 0 else 0)
    ax.set(title="Where the loss comes from", xlabel="Mean loss ± standard error")
    ax.grid(False, axis="y")


def _contributions(ax: Axes, experts: pd.DataFrame, true_loss: float) -> None:
    shown = experts[np.isfinite(experts[["loss", "ambiguity_share"]]).all(axis=1)]
    is_few = len(experts) <= _MOST_NAMED_POINTS
    sizes = (45 if is_few else 12) * (0.3 + experts["weight"] / experts["weight"].max())
    ax.scatter(
        experts["loss"], experts["ambiguity_share"], sizes, BLUE, alpha=0.9 if is_few else 0.5, lw=0
    )
    if shown.empty:
        ax.text(0.5, 0.5, "The experts' losses are infinite", ha="center", transform=ax.transAxes)
    elif not is_few:
        shown = shown.iloc[np.unique([shown["loss"].argmin(), shown["ambiguity_share"].argmax()])]
    ax.axvline(true_loss, color=BLACK, linewidth=1.2)
    ax.margins(0.12)
    middle = np.mean(ax.get_xlim())
    for name, loss, share in shown[["loss", "ambiguity_share"]].itertuples():
        side, offset = ("left", 5) if loss < middle else ("right", -5)
        ax.annotate(
            _name(name), (loss, share), (offset, 4), textcoords="offset points", ha=side, size=8
        )
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(
        title="What each expert brings",
        xlabel="The expert's own loss (the line is the ensemble's)",
        ylabel="Share of the ambiguity",
    )


def _disagreement(ax: Axes, distances: pd.DataFrame) -> None:
    values, order = distances.to_numpy(), np.arange(len(distances))
    if len(order) > 2 and np.isfinite(values).all():
        order = hierarchy.leaves_list(
            hierarchy.linkage(squareform(values, checks=False), "average")
        )
    # Blanking the diagonal spends the colours on the differences between pairs.
    cells = np.where(np.eye(len(order), dtype=bool), np.nan, values[np.ix_(order, order)])
    image = ax.imshow(cells, cmap="viridis", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="Root mean square difference", shrink=0.85)
    if len(order) <= _MOST_NAMED_ROWS:
        names = [_name(name) for name in distances.index[order]]
        ax.set_xticks(range(len(names)), names, rotation=45, ha="right", size=7)
        ax.set_yticks(range(len(names)), names, size=7)
    else:
        ax.set(xticks=[], yticks=[], xlabel=f"{len(order):,} experts, with like ones side by side")
    ax.set_title("Who disagrees with whom")
    ax.grid(False)
