"""What `extract_experts` returns."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from gadsim.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Experts:
    """The members of a fitted ensemble, whose weighted mean is the model's own output.

    Attributes
    ----------
    predictions : ndarray of shape (n, K), or (n, K, classes or outputs)
    weights : ndarray of shape (K,)
    names : list of str
    kind : {"values", "probabilities", "votes", "scores"}
        What the predictions are. Votes are one-hot; a binary score is that of ``classes[1]``.
    classes : ndarray or None
        A classifier's labels, in the order of the last axis.
    notes : tuple of str
        What to keep in mind when reading results.
    """

    predictions: Floats = field(repr=False)
    weights: Floats = field(repr=False)
    names: list[str] = field(repr=False)
    kind: Literal["values", "probabilities", "votes", "scores"]
    classes: Array | None = None
    notes: tuple[str, ...] = ()
    _margin_loss: str = field(default="logistic", repr=False)  # the one that the model minimises
    _logit_scale: float = field(default=1.0, repr=False)  # its probabilities: softmax(this × score)


def logits(experts: Experts) -> Floats:
    """Scores of shape (n, K, classes), ready for the softmax."""
    scores = experts._logit_scale * experts.predictions
    return scores if scores.ndim == 3 else np.stack([np.zeros_like(scores), scores], axis=-1)


def natural_loss(experts: Experts) -> str:
    """The loss that fits the way in which these experts are combined."""
    if experts.kind == "scores":
        return experts._margin_loss if experts.predictions.ndim == 2 else "cross-entropy"
    return "squared" if experts.kind == "values" else "brier"
