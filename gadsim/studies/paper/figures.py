"""The paper's Figures 1–10, and the three variants that its text calls for."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from gadsim.plots.curves import BOOSTING, ERRORS, LOSSES, plot_boosting, plot_curves, plot_errors


class Kind(NamedTuple):
    """A kind of figure: how it is drawn, and the quantities that it shows."""

    plot: Callable[..., Any]
    quantities: tuple[str, ...]


KINDS = {
    "curves": Kind(plot_curves, (*LOSSES, "diversity")),
    "errors": Kind(plot_errors, ERRORS),
    "errors-tight": Kind(partial(plot_errors, tight=True), (*ERRORS, "tight_bound")),
    "boosting": Kind(plot_boosting, BOOSTING),
}


class PaperFigure(NamedTuple):
    """A figure's settings. All have K = 3 and 7, ε = 0.5, Y = 1 and equal weights."""

    number: str
    kind: str
    loss: str
    sigma2: float = 2.0


FIGURES = (
    PaperFigure("01", "curves", "squared"),
    PaperFigure("02", "curves", "abs-sqrt"),
    PaperFigure("02b", "curves", "abs-atan"),
    PaperFigure("03", "curves", "logistic"),
    PaperFigure("04", "curves", "exponential"),
    PaperFigure("05", "curves", "hinge"),
    PaperFigure("06", "errors", "abs-sqrt"),
    PaperFigure("06b", "errors", "abs-atan"),
    PaperFigure("07", "errors", "logistic"),
    PaperFigure("08", "errors", "exponential"),
    PaperFigure("09", "errors", "hinge"),
    PaperFigure("10", "boosting", "hinge", sigma2=0.1),
    PaperFigure("10b", "boosting", "exponential", sigma2=0.1),
)
