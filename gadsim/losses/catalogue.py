"""Every built-in loss, found by its name and the kind of prediction."""

import copyreg
from typing import Literal, overload

from gadsim.checks import listed, one_of
from gadsim.losses.base import BaseLoss, Kind
from gadsim.losses.exponential import EXPONENTIAL
from gadsim.losses.huber import HUBER
from gadsim.losses.likelihood import CROSS_ENTROPY, POISSON, SOFTMAX_CROSS_ENTROPY
from gadsim.losses.piecewise import ABSOLUTE, PINBALL
from gadsim.losses.scalar import ScalarLoss
from gadsim.losses.smooth_absolute import ABS_ATAN, ABS_SQRT
from gadsim.losses.softplus import HINGE, LOGISTIC
from gadsim.losses.squared import BRIER, SQUARED
from gadsim.losses.zero_one import ZERO_ONE

# Losses that share a name take different kinds of prediction.
CATALOGUE: tuple[BaseLoss, ...] = (
    SQUARED,
    ABS_ATAN,
    ABS_SQRT,
    LOGISTIC,
    EXPONENTIAL,
    HINGE,
    HUBER,
    BRIER,
    CROSS_ENTROPY,
    SOFTMAX_CROSS_ENTROPY,
    POISSON,
    ABSOLUTE,
    PINBALL,
    *ZERO_ONE,
)
_ALIASES = {"abs": "abs-sqrt", "mse": "squared", "mae": "absolute", "log-loss": "cross-entropy"}
# Never add to these: users' own losses may already bear any other name.
RESERVED_NAMES = frozenset(
    {"squared", "abs", "abs-atan", "abs-sqrt", "logistic", "exponential", "hinge"}
    | {"brier", "cross-entropy", "poisson", "zero-one"}
)

Need = Literal["kernel", "centroid"]
_LACKS = {"kernel": "is for analysing real ensembles only", "centroid": "has no known centroid"}


@overload
def find_loss(loss: object, *, needs: Literal["kernel"]) -> ScalarLoss: ...
@overload
def find_loss(loss: object, kind: Kind | None = None, *, needs: Need | None = None) -> BaseLoss: ...


def find_loss(loss: object, kind: Kind | None = None, *, needs: Need | None = None) -> BaseLoss:
    """The loss of this name for this kind of prediction; without a kind, for its usual one."""
    found = _named(loss, needs)
    fitting = [one for one in found if kind is None or kind in one.kinds]
    if not fitting:
        others = (one.name for one in _having(needs) if kind in one.kinds)
        raise ValueError(
            f"loss must be one of {listed(dict.fromkeys(others))} for experts that predict "
            f"{kind}, got {found[0].name!r}"
        )
    return fitting[0]


def kinds_taken(loss: object, *, needs: Need | None = None) -> tuple[Kind, ...]:
    """The kinds of prediction for which `find_loss` finds this loss, the usual one first."""
    return tuple(kind for one in _named(loss, needs) for kind in one.kinds)


def title_of(name: str) -> str | None:
    """The title of the built-in loss that a table names, if it is one."""
    return next((loss.title for loss in CATALOGUE if loss.name == name), None)


def _having(needs: Need | None) -> list[BaseLoss]:
    if needs == "kernel":  # for single numbers, which rules out Brier's
        return [loss for loss in CATALOGUE if loss.kernel and loss is not BRIER]
    return [loss for loss in CATALOGUE if needs is None or getattr(loss, needs)]


def _named(loss: object, needs: Need | None) -> list[BaseLoss]:
    able = dict.fromkeys(one.name for one in _having(needs))
    if isinstance(loss, BaseLoss):
        found = [loss]
    elif isinstance(loss, str):
        name = _ALIASES.get(loss, loss)
        found = [one for one in CATALOGUE if one.name == name]
        if not found:
            one_of("loss", loss, [*able, *(alias for alias in _ALIASES if _ALIASES[alias] in able)])
    else:
        raise TypeError(f"loss must be a name or a gadsim.Loss, got {loss!r}")
    if needs and not (found[0].name in able if isinstance(loss, str) else getattr(loss, needs)):
        raise ValueError(
            f"loss must be one of {listed(able)}, got {found[0].name!r}, which {_LACKS[needs]}"
        )
    return [*found, BRIER] if found == [SQUARED] else found  # squared error on classes is Brier's


# A built-in loss travels to a worker as its name, since the worker has the code.
for _loss in CATALOGUE:
    copyreg.pickle(type(_loss), lambda loss: (find_loss, loss.identity))
