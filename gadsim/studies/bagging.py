"""Bagging removes variance, so it helps an unstable learner and hardly a stable one."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from gadsim.analysis.bias_variance import bias_variance
from gadsim.parallel import Workers
from gadsim.plots.style import BLUE, RED, label_lines, new_canvas, styled
from gadsim.studies.friedman import run_trials

_SIZES = (1, 2, 4, 8, 16, 32, 64)


def run(seed: int, n_jobs: int | None, progress: bool | None) -> pd.DataFrame:
    """For the first K members: the decomposition, their mean's variance, the out-of-bag loss."""
    workers, rows = Workers(n_jobs, prefer="processes"), []
    for name, learner in {"tree": DecisionTreeRegressor(), "linear": LinearRegression()}.items():
        trials = run_trials(BaggingRegressor(learner, max(_SIZES)), seed, workers, progress)
        for K in _SIZES:
            members = trials.on_test[..., :K]
            whole = bias_variance(trials.y_test, members.mean(axis=2, keepdims=True))
            unseen = np.ma.array(trials.train_errors[..., :K], mask=~trials.out_of_bag[..., :K])
            rows.append(
                {"learner": name, "K": K}
                | bias_variance(trials.y_test, members).mean().to_dict()
                | {"ensemble_variance": whole["variance"].mean()}
                | {"out_of_bag_loss": (unseen.mean(axis=2) ** 2).mean()}
            )
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Any:
    """The ensemble's variance, and its test and out-of-bag losses, against K."""
    with styled():
        canvas = new_canvas((7.4, 3.7), (1, 2))
        left, right = canvas.exactly(2)
        for name, colour, marker in (("tree", BLUE, "o"), ("linear", RED, "s")):
            rows = table[table["learner"] == name].set_index("K")
            style: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 3.5}
            left.plot(rows["ensemble_variance"], label=name.capitalize(), **style)
            right.plot(rows["true_loss"], label=f"{name.capitalize()}, test", **style)
            right.plot(rows["out_of_bag_loss"], ":", label="out of bag", mfc="white", **style)
        for ax, label in ((left, "Variance of the ensemble"), (right, "Mean squared error")):
            ax.set(xscale="log", xlabel="Members $K$", ylabel=label, ylim=(0, None))
            ax.set_xticks(_SIZES, map(str, _SIZES))
            ax.minorticks_off()
            label_lines(ax)
        return canvas.finish("Bagging an unstable and a stable learner on Friedman's first problem")
