"""The approximations round by round, where gradient boosting's own is at home."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.model_selection import train_test_split

from gadsim.analysis.decomposition import decompose
from gadsim.models.extraction import extract_experts
from gadsim.parallel import Workers
from gadsim.plots.style import LINES, new_canvas, styled

_ROUNDS = (1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45, 64, 100)
_MODELS = {
    "AdaBoost": (AdaBoostClassifier, "exponential"),
    "Gradient boosting": (GradientBoostingClassifier, "logistic"),
}
_SHOWN = ["true_loss", "gad", "wgt", "gb"]


def run(seed: int, n_jobs: int | None, progress: bool | None) -> pd.DataFrame:
    """Mean test losses of each model, stopped after each number of rounds."""
    state = int(np.random.SeedSequence(seed).generate_state(1)[0])
    tasks = [(name, rounds, state) for name in _MODELS for rounds in _ROUNDS]
    return pd.DataFrame(Workers(n_jobs).map(_stopped_after, tasks, progress, "fits"))


def _stopped_after(name: str, rounds: int, state: int) -> dict[str, Any]:
    data = load_breast_cancer(return_X_y=True)
    X, X_test, y, y_test = train_test_split(*data, test_size=0.5, random_state=state)
    learner, loss = _MODELS[name]
    experts = extract_experts(learner(n_estimators=rounds, random_state=state).fit(X, y), X_test)
    terms = decompose(y_test, experts.predictions, loss, weights=experts.weights)
    return {"model": name, "loss": loss, "round": rounds, **terms[_SHOWN].mean().to_dict()}


def draw(table: pd.DataFrame) -> Any:
    """The four losses against the round, for each model."""
    with styled():
        canvas = new_canvas((7.4, 3.7), (1, 2))
        for ax, ((name, loss), rows) in zip(
            canvas.exactly(2), table.groupby(["model", "loss"]), strict=True
        ):
            for term in _SHOWN:
                ax.plot(rows["round"], rows[term], **LINES[term]._asdict())
            ax.set(xscale="log", xlabel="Round", ylabel=f"Mean {loss} loss", title=name)
            ax.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
        title = "Boosting on the Wisconsin breast cancer data, judged on the held-out half"
        return canvas.finish(title, ax.get_legend_handles_labels()[0])
