"""A list of fitted models as experts at equal weights, by the richest output that all can give."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gadsim.arrays import Array
from gadsim.checks import listed, warn
from gadsim.data import validation
from gadsim.data.experts import Experts, as_experts
from gadsim.losses.base import Kind
from gadsim.losses.classes import are_probabilities
from gadsim.models.adapters.base import Adapter, both_classes, indicators
from gadsim.models.adapters.registry import adapter_for

_REMEDY = "replace a model by a function of X that converts its output"


def is_pool(model: Any) -> bool:
    """Whether this holds models, rather than being one."""
    return isinstance(model, list | tuple | Mapping)


def pooled(models: Any, X: Any, y: Any = None) -> Experts:
    """The experts of a list or dict. The true labels, if known, settle how classes are coded."""
    names, members = _named(models, X)
    known = [set(member.kinds) for member in members if member.kinds]
    if len({"values" in kinds for kinds in known}) > 1:
        raise ValueError("model must be a list of either regressors or classifiers, got both")
    kind: Kind | None
    if not known:
        kind, outputs, classes = None, [member.predictions(None) for member in members], None
        _check_alike(names, outputs)
    elif "values" in known[0]:
        kind, classes = "values", None
        outputs = [member.predictions("values" if member.kinds else None) for member in members]
    else:
        kind, outputs, classes = _classified(members, y)
    experts = as_experts(
        dict(enumerate(_of_one_shape(names, outputs))),
        names=names,
        argument="the models' predictions",
    )
    if not experts.are_text:
        experts = replace(experts, predictions=experts.predictions.astype(float, copy=False))
    return replace(experts, kind=kind, classes=classes)


def _named(models: Any, X: Any) -> tuple[list[Hashable], list[Adapter]]:
    """Names and models, from a dict, or from a list of models or of such pairs."""
    pairs = [
        entry if isinstance(entry, tuple) else (f"{_title(entry)}_{k}", entry)
        for k, entry in enumerate(models.items() if isinstance(models, Mapping) else models)
    ]
    if not pairs:
        raise ValueError("model must hold at least one fitted model, got none")
    for pair in pairs:
        if len(pair) != 2 or not _can_predict(pair[1]):
            raise TypeError(f"model must hold only fitted models or functions of X, got {pair!r}")
    return [name for name, _ in pairs], [adapter_for(model, X) for _, model in pairs]


def _title(model: Any) -> str:
    return str(getattr(model, "__name__", type(model).__name__)).strip("<>")


def _can_predict(model: Any) -> bool:
    has_method = hasattr(model, "predict") or hasattr(model, "predict_proba")
    return not isinstance(model, type) and (has_method or callable(model))


def _of_one_shape(names: Sequence[Hashable], outputs: list[Array]) -> list[Array]:
    for name, output in zip(names, outputs, strict=True):
        if output.shape != outputs[0].shape or output.ndim not in (1, 2):
            raise ValueError(
                "model must hold models whose outputs have one shape, (n,) or (n, columns), got "
                f"{outputs[0].shape} from {names[0]} and {output.shape} from {name}; {_REMEDY}"
            )
    return outputs


def _are_chances(output: Array) -> bool:
    is_numeric = output.dtype.kind in "biuf" and output.ndim in (1, 2)
    return is_numeric and are_probabilities(output.reshape(len(output), -1))


def _check_alike(names: Sequence[Hashable], outputs: Sequence[Array]) -> None:
    """Refuse to average one network's logits with another's softmax."""
    sorts = {
        _are_chances(one): name for name, one in zip(names, outputs, strict=True) if one.ndim == 2
    }
    if len(sorts) > 1:
        raise ValueError(
            f"model must hold models with one kind of output, got probabilities from "
            f"{sorts[True]} and other numbers from {sorts[False]}; {_REMEDY}"
        )


def _classified(members: Sequence[Adapter], y: Any) -> tuple[Kind, list[Array], Array | None]:
    """The kind that the classifiers share, their outputs on common classes, and those classes."""
    labels, classes = _common_classes([member.classes for member in members], y)
    if all("probabilities" in member.kinds or not member.kinds for member in members):
        chances = map(_probabilities, members)
        return (
            "probabilities",
            [_placed(*pair, classes) for pair in zip(chances, labels, strict=True)],
            classes,
        )
    is_binary = classes is None or (
        len(classes) == 2 and all(own is None or np.array_equal(own, classes) for own in labels)
    )
    if is_binary and all("scores" in member.kinds for member in members):
        return "scores", [member.predictions("scores") for member in members], classes
    votes = map(_votes, members)
    return "votes", [_placed(*pair, classes) for pair in zip(votes, labels, strict=True)], classes


def _probabilities(member: Adapter) -> Array:
    output = member.predictions("probabilities" if member.kinds else None)
    if not member.kinds and not _are_chances(output):
        raise ValueError(
            f"model must hold models that give probabilities, to go with its classifiers, got "
            f"other output from {member.name}; {_REMEDY}, such as by a softmax"
        )
    return both_classes(output)


def _votes(member: Adapter) -> Array:
    """One-hot rows over the member's own classes."""
    if "labels" in member.kinds and member.classes is not None:
        return indicators(member.predictions("labels"), member.classes)
    if "scores" in member.kinds:
        scores = member.predictions("scores")
        support = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    else:
        support = _probabilities(member)
    return np.eye(support.shape[1])[support.argmax(axis=1)]


def _placed(columns: Array, labels: Array | None, classes: Array | None) -> Array:
    """Columns moved to their classes' places. Those without labels are in place already."""
    return columns if labels is None or classes is None else columns @ indicators(labels, classes)


def _common_classes(own: list[Array | None], y: Any) -> tuple[list[Array | None], Array | None]:
    """Each member's labels in one code, and all the classes. A member may lack some of them."""
    sets = {frozenset(labels.tolist()) for labels in own if labels is not None}
    if not sets:
        return own, None
    union = frozenset().union(*sets)
    codes = frozenset(range(max(map(len, sets))))
    if union not in sets and not union <= _labels_in(y):
        found = " and ".join(f"({listed(sorted(one), 5)})" for one in sorted(sets, key=str)[:3])
        if (
            codes in sets
            and len(sets) == 2
            and len(named := next(iter(sets - {codes}))) == len(codes)
        ):
            # A forest's trees, and XGBoost, know the classes only by their sorted positions.
            classes = next(np.sort(one) for one in own if one is not None and set(one) == named)
            if classes.dtype.kind in "biuf":
                warn(
                    f"the models know the classes as {found}; those from 0 are taken to be "
                    "positions among the others"
                )
            return [_decoded(labels, codes, classes) for labels in own], classes
        if len({isinstance(label, str) for label in union}) > 1:
            raise ValueError(f"model must hold models that name the classes alike, got {found}")
        warn(f"no model knows all the classes, so they are matched by label: {found}")
    return own, np.unique(np.concatenate([labels for labels in own if labels is not None]))


def _labels_in(y: Any) -> set[Any]:
    return set() if y is None else set(pd.unique(validation.rectangular("y", y).ravel()).tolist())


def _decoded(labels: Array | None, codes: frozenset[int], classes: Array) -> Array | None:
    is_coded = labels is not None and set(labels.tolist()) == codes
    return classes[np.asarray(labels, int)] if is_coded else labels
