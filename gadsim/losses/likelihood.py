"""Losses outside the theorem, whose curvature is unbounded or whose predictions are vectors."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from gadsim.arrays import Floats

Elementwise: TypeAlias = Callable[[Floats, Floats], Floats]


class Derivatives(NamedTuple):
    """A loss and its derivatives in z, as functions of arrays y and z."""

    value: Elementwise
    slope: Elementwise
    curvature: Elementwise


def _ratio(y: Floats, z: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.where(y == 0, 0.0, y / z)


# y·log(y/z) − y + z
POISSON = Derivatives(special.kl_div, lambda y, z: 1 - _ratio(y, z), lambda y, z: _ratio(y, z * z))

# −log z, at y = 1, where z is the probability given to the true class
CROSS_ENTROPY = Derivatives(special.rel_entr, lambda y, z: -_ratio(y, z), POISSON.curvature)

# The same for one-hot y and scores z, with classes on the last axis
SOFTMAX_CROSS_ENTROPY = Derivatives(
    lambda y, z: -y * special.log_softmax(z, axis=-1),
    lambda y, z: special.softmax(z, axis=-1) - y,
    lambda y, z: special.softmax(z, axis=-1) * (1 - special.softmax(z, axis=-1)),
)
