"""The look that all figures share, and where they are drawn."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from gadsim.arrays import Array

# Okabe and Ito's colour-blind-safe palette.
BLACK, RED, GREEN, BLUE = "#000000", "#D55E00", "#009E73", "#0072B2"
ORANGE, PURPLE, SKY, GREY = "#E69F00", "#CC79A7", "#56B4E9", "#6E6E6E"
_SERIES_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
_SERIES_COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, BLACK)

MU_LABEL = r"Expected prediction $\mu$"


class Line(NamedTuple):
    """How one quantity is drawn, in every figure that shows it."""

    label: str
    color: str
    linestyle: Any
    linewidth: float = 1.5


# The true loss is broad and lies underneath, so that GAD's dashes show on it where they coincide.
LINES = {
    "true_loss": Line("True loss", BLACK, "-", 2.4),
    "gad": Line("GAD", RED, (0, (3, 2))),
    "wgt": Line("WGT", GREEN, "-."),
    "gb": Line("GB", PURPLE, ":", 1.9),
    "diversity": Line("Diversity", ORANGE, "-"),
    "ambiguity": Line("Ambiguity", ORANGE, "-."),
    "bias": Line("Bias", BLUE, "--"),
    "variance": Line("Variance", GREEN, ":", 1.9),
    "err_gad": Line("GAD error", RED, (0, (3, 2))),
    "err_wgt": Line("WGT error", GREEN, "-."),
    "err_gb": Line("GB error", PURPLE, ":", 1.9),
    "bound": Line("Bound", BLUE, "-"),
    "tight_bound": Line("Tight bound", SKY, (0, (8, 2))),
}


def series(position: int) -> dict[str, Any]:
    """A colour and a line style for one of several like curves."""
    position %= len(_SERIES_COLOURS)
    return {"color": _SERIES_COLOURS[position], "linestyle": _SERIES_DASHES[position]}


def literal(text: object) -> str:
    """A user's text, safe from being read as mathematics."""
    return str(text).replace("$", r"\$")


@contextmanager
def styled() -> Iterator[None]:
    """Apply seaborn's style to what is drawn inside, and to nothing else."""
    own: dict[Any, Any] = {
        "font.family": "DejaVu Sans",  # ships with matplotlib, so figures match across machines
        "grid.color": "0.9",
        "axes.edgecolor": "0.6",
        "legend.frameon": False,
        "legend.handlelength": 3.0,
        "figure.titlesize": 11,
    }
    with sns.axes_style("whitegrid"), sns.plotting_context("paper"), plt.rc_context(own):
        yield


class Canvas:
    """The axes to draw on: the caller's, or new ones in the caller's figure or in a new figure."""

    def __init__(
        self, ax: Any, fig: Any, size: tuple[float, float], shape: tuple[int, int], **grid: Any
    ):
        if ax is not None and fig is not None:
            raise ValueError("give ax or fig, got both")
        if isinstance(ax, FigureBase):
            ax, fig = None, ax
        if fig is not None and not isinstance(fig, FigureBase):
            raise TypeError(f"fig must be a matplotlib figure, got {fig!r}")
        self.figure: Any = None
        if ax is None:
            self.figure = fig or plt.figure(figsize=size, layout="constrained")
            self.axes: Array = self.figure.subplots(*shape, squeeze=False, **grid)
        else:
            self.axes = np.asarray(ax, dtype=object)
            if not all(isinstance(one, Axes) for one in self.axes.flat):
                raise TypeError(f"ax must be matplotlib axes or an array of them, got {ax!r}")
        self.drawn_on = self.figure if ax is None else ax

    def exactly(self, n_panels: int) -> list[Axes]:
        """The first n axes. Spare ones of our own go; the caller must have given just enough."""
        if self.figure is None and self.axes.size != n_panels:
            raise ValueError(f"ax must hold {n_panels} axes for this table, got {self.axes.size}")
        for spare in self.axes.flat[n_panels:]:
            spare.remove()
        return list(self.axes.flat[:n_panels])

    def finish(self, title: str = "", legend: list[Any] | None = None) -> Any:
        """Add the title, and a legend clear of the data; return what was drawn on."""
        if self.figure is not None and title:
            self.figure.suptitle(title)
        if legend and self.figure is not None:
            is_narrow = self.figure.bbox.width / self.figure.dpi < 6
            columns = min(len(legend), 3 if is_narrow else 6)
            self.figure.legend(handles=legend, loc="outside lower center", ncols=columns)
        elif legend:
            self.axes.flat[0].legend(handles=legend)
        return self.drawn_on


def new_canvas(size: tuple[float, float], shape: tuple[int, int], **grid: Any) -> Canvas:
    """A grid of axes in a new figure."""
    return Canvas(None, None, size, shape, **grid)


def label_lines(ax: Axes) -> None:
    """A legend above one panel, for figures whose panels show different things."""
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, columnspacing=1.2)
