"""What `analyze` and `select_weights` return, and what they say of themselves."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gadsim.reports.parts import Report, Section, Table, short
from gadsim.reports.result import Reported

_MOST_LISTED = 10
_CLEAR = 2  # standard errors
_MEANINGS = {
    "true_loss": "the ensemble's loss",
    "wgt": "the experts' weighted loss",
    "ambiguity": "what combining them saves",
    "diversity": "GAD's estimate of that saving",
    "gad": "wgt - diversity",
    "bound": "the paper's bound on GAD's error",
    "tight_bound": "a two-sided bound on it",
    "rel_err_gad": "median relative error of GAD",
    "rel_err_wgt": "... of WGT",
    "rel_err_gb": "... of gradient boosting",
    "best_expert_loss": "the best expert's loss",
}


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Reported):
    """Where an ensemble's loss comes from.

    Attributes
    ----------
    summary : pandas.Series
        The mean of each column of `instances`; the median relative errors ``rel_err_gad``,
        ``rel_err_wgt`` and ``rel_err_gb``; ``best_expert_loss`` and ``gain_over_best``.
    standard_errors : pandas.Series
        Those of the means in `summary`.
    experts : pandas.DataFrame
        Each expert's ``weight``, ``loss``, ``ambiguity_share``, and ``drop_change``, the change
        in the ensemble's loss if it were dropped.
    instances : pandas.DataFrame
        ``true_loss``, ``wgt`` and ``ambiguity``, and GAD's terms where the theorem applies.
    loss : str
    best_expert : name or position
    notes : tuple of str
    """

    summary: pd.Series
    standard_errors: pd.Series
    experts: pd.DataFrame
    instances: pd.DataFrame
    loss: str
    best_expert: Hashable
    notes: tuple[str, ...]
    _loss_title: str
    _disagreement: pd.DataFrame

    @property
    def beats_best_expert(self) -> bool:
        """Whether the ensemble's mean loss is below that of its best expert."""
        return bool(self.summary["gain_over_best"] > 0)

    def plot(self, ax: Any = None, *, fig: Any = None, **look: Any) -> Any:
        """Draw the decomposition, each expert's loss against its share, and who disagrees.

        Parameters
        ----------
        ax : array of three Axes, optional
        fig : Figure or SubFigure, optional

        Returns
        -------
        Figure or Axes
            What was drawn on.

        Examples
        --------
        >>> import gadsim
        >>> figure = gadsim.analyze([1, 2], [[0, 3], [3, 0]]).plot()
        >>> figure.axes[0].get_title()
        'Where the loss comes from'
        """
        from gadsim.plots.analysis import plot_analysis

        tables = self.summary, self.standard_errors, self.experts, self._disagreement
        return plot_analysis(*tables, self._heading(), ax, fig)

    def _heading(self) -> str:
        n, K = len(self.instances), len(self.experts)
        return f"{K:,} experts on {n:,} instances, {self._loss_title} loss"

    def _verdict(self) -> str:
        gain, error = self.summary["gain_over_best"], self.standard_errors["gain_over_best"]
        outcome = "beats" if gain > 0 else "trails" if gain < 0 else "does not beat"
        text = f"The ensemble {outcome} its best expert, {self.best_expert}"
        if not error > 0:
            return f"{text}."
        doubt = "" if abs(gain) > _CLEAR * error else ", which could be chance"
        return f"{text}, by {short(abs(gain))} (standard error {short(error)}){doubt}."

    def report(self) -> Report:
        """What the result says of itself."""
        meanings = pd.Series(_MEANINGS, name="")
        summary = pd.concat([self.summary.rename("value"), self.standard_errors, meanings], axis=1)
        shown = [name for name in _MEANINGS if name in self.summary]
        experts = self.experts.sort_values("drop_change", ascending=False)
        parts = [Table(summary.loc[shown]), Table(experts), *self.notes]
        return Report(self._heading(), self._verdict(), [Section("Loss", parts)], self.warnings)


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Reported):
    """Weights that minimise an ensemble's loss, and how they fare on rows they were not fitted to.

    Attributes
    ----------
    weights : pandas.Series
        Convex, and exactly 0 for the experts left out.
    comparison : pandas.DataFrame
        For ``selected``, ``equal``, ``best_expert`` and ``random``: ``n_experts``, the ``loss`` on
        the given rows, the cross-validated ``cv_loss``, and ``cv_gain``, by how much the selection
        is better there, with its standard error ``cv_gain_se``.
    loss : str
    """

    weights: pd.Series
    comparison: pd.DataFrame
    loss: str

    @property
    def helps(self) -> bool:
        """Whether it beats equal weights on held-out rows by over two standard errors."""
        return self._beats("equal")

    @property
    def verdict(self) -> str:
        """The comparison in words."""
        gain = self.comparison.loc["equal", "cv_gain"]
        if pd.isna(self.comparison.loc["selected", "cv_loss"]):
            return "There are too few instances to tell whether selection helps."
        if not self.helps:
            how = "worse than" if gain < 0 else "not clearly better than"
            return f"Selection does not help: on held-out rows it is {how} equal weights."
        text = f"Selection helps: its held-out loss is {short(gain)} below that of equal weights."
        return text if self._beats("best_expert") else f"{text} The best expert alone does as well."

    def _beats(self, rival: str) -> bool:
        gain, error = self.comparison.loc[rival, ["cv_gain", "cv_gain_se"]]
        return bool(gain == float("inf") or gain > _CLEAR * error)

    def report(self) -> Report:
        """What the result says of itself."""
        chosen = self.weights[self.weights > 0].sort_values(ascending=False, kind="stable")
        heading = f"{len(chosen):,} of {len(self.weights):,} experts selected, {self.loss} loss"
        if len(chosen) > _MOST_LISTED:
            heading += f"; the {_MOST_LISTED} heaviest:"
        parts = [Table(chosen.to_frame(), most=_MOST_LISTED), Table(self.comparison)]
        return Report(heading, self.verdict, [Section("Weights", parts)], self.warnings)
