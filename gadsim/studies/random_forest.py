"""Fewer features per split make trees less alike, and each of them worse."""

from typing import Any

import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from gadsim.analysis.bias_variance import bias_variance
from gadsim.parallel import Workers
from gadsim.plots.style import BLUE, LINES, new_canvas, styled
from gadsim.studies.friedman import N_FEATURES, run_trials

_TREES = 40


def run(seed: int, n_jobs: int | None, progress: bool | None) -> pd.DataFrame:
    """The decomposition and the trees' correlation, for each number of features per split."""
    workers, rows = Workers(n_jobs, prefer="processes"), []
    for n_features in (1, 2, 3, 5, 7, N_FEATURES):
        forest = RandomForestRegressor(_TREES, max_features=n_features)
        trials = run_trials(forest, seed, workers, progress)
        terms = bias_variance(trials.y_test, trials.on_test).mean()
        # Over training sets, at one instance: var(mean) = ρσ² + (1 − ρ)σ²/K, solved for ρ.
        share = trials.on_test.mean(axis=2).var(axis=0).mean() / terms["variance"]
        rows.append(
            {
                "max_features": n_features,
                "correlation": (_TREES * share - 1) / (_TREES - 1),
                "wgt": terms["bias"] + terms["variance"],
                "diversity": terms["ambiguity"],  # the same thing under squared error
                "true_loss": terms["true_loss"],
            }
        )
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Any:
    """The correlation, and the three losses, against the features per split."""
    rows = table.set_index("max_features")
    with styled():
        canvas = new_canvas((7.4, 3.6), (1, 2))
        left, right = canvas.exactly(2)
        left.plot(rows["correlation"], marker="o", markersize=3.5, color=BLUE)
        for term in ("wgt", "diversity", "true_loss"):
            right.plot(rows[term], marker="o", markersize=3.5, **LINES[term]._asdict())
        for ax, label in (
            (left, r"Correlation $\rho$ of two trees"),
            (right, "Mean squared error"),
        ):
            ax.set(xlabel="Features tried at each split", ylabel=label, xticks=rows.index)
            ax.set_ylim(bottom=0)
        title = f"Random forests of {_TREES} trees on Friedman's first problem"
        return canvas.finish(title, right.get_legend_handles_labels()[0])
