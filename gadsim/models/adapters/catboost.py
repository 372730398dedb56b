"""CatBoost, by stage."""

from typing import Any

import numpy as np

from gadsim.arrays import Array
from gadsim.data.experts import Experts
from gadsim.losses.base import Kind
from gadsim.models.adapters.base import stacked
from gadsim.models.adapters.stages import Booster, from_steps, steps_between


class CatBoost(Booster):
    """Any of its model classes. X may be a `Pool`."""

    @property
    def objective(self) -> str:
        """Such as "Logloss"."""
        return str(self.model.get_all_params().get("loss_function"))

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """A model fitted to probabilities, by CrossEntropy, is a classifier without classes."""
        if self.objective.startswith(("MultiLogloss", "MultiCrossEntropy")):
            raise self.several_labels()
        is_classifier = self.classes is not None or hasattr(self.model, "predict_proba")
        return ("probabilities", "scores") if is_classifier else ("values",)

    def output(self, kind: Kind | None) -> Any:
        """What `predict` gives, of the type that matches."""
        if kind == "probabilities":
            return self.model.predict(self.X, prediction_type="Probability")
        return self.raw() if kind == "scores" else self.model.predict(self.X)

    def raw(self) -> Array:
        """The raw formula's value."""
        return np.asarray(self.model.predict(self.X, prediction_type="RawFormulaVal"))

    def trees(self) -> Experts:
        """The start is the model's bias."""
        staged = self.model.staged_predict(self.X, prediction_type="RawFormulaVal")
        _, start = self.model.get_scale_and_bias()
        totals = stacked(staged, self.model.tree_count_)
        return from_steps(self, start, steps_between(start, totals))
