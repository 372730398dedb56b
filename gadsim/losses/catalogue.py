"""Finding a loss by its name."""

import copyreg
from collections.abc import Iterable

from gadsim.checks import one_of
from gadsim.losses.base import LossDefinition
from gadsim.losses.exponential import EXPONENTIAL
from gadsim.losses.regression import ABS_ATAN, ABS_SQRT, SQUARED
from gadsim.losses.softplus import HINGE, LOGISTIC

BUILT_IN = {
    loss.name: loss for loss in (SQUARED, ABS_ATAN, ABS_SQRT, LOGISTIC, EXPONENTIAL, HINGE)
} | {"abs": ABS_SQRT}
OTHER_LOSSES = ("brier", "cross-entropy", "poisson")  # for real ensembles only
RESERVED_NAMES = {*BUILT_IN, *OTHER_LOSSES, "zero-one"}


def resolve_loss(loss: object, also_valid: Iterable[str] = ()) -> LossDefinition:
    """The definition of `loss`. An error also lists the names that the caller handles itself."""
    if isinstance(loss, LossDefinition):
        return loss
    if not isinstance(loss, str):
        raise TypeError(f"loss must be a name or a gadsim.Loss, got {loss!r}")
    return BUILT_IN[one_of("loss", loss, [*BUILT_IN, *also_valid])]


# A built-in loss travels to a worker as its name, since the worker has the code.
copyreg.pickle(LossDefinition, lambda loss: (resolve_loss, (loss.name,)))
