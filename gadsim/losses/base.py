"""What the rest of gadsim knows about a loss."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numba import types
from numpy.typing import ArrayLike

from gadsim.arrays import Floats
from gadsim.kernel.block import KERNEL_SIGNATURE, WEIGHTS_TYPE, Block
from gadsim.kernel.jit import Compiled

Formula: TypeAlias = Callable[[float, float, float], float]  # of y, z and ε
Kernel: TypeAlias = Callable[[Block, Floats, Floats, float, float], None]

_ELEMENTWISE = types.void(WEIGHTS_TYPE, WEIGHTS_TYPE, types.float64, types.float64[::1])


class LossDefinition:
    """A loss l(y, z): its value and two derivatives in z, and its kernel for whole blocks."""

    def __init__(
        self,
        name: str,
        formulas: tuple[Formula, Formula, Formula],
        kernel: Kernel,
        *,
        margin: bool = False,
        has_epsilon: bool = False,
        on_disk: bool = True,
    ):
        self.name = name
        self.margin = margin
        self.has_epsilon = has_epsilon
        # Built-in losses are told apart by name; a user's by what its functions contain.
        self._identity = (name, "")
        self._kernel = Compiled(kernel, KERNEL_SIGNATURE, on_disk=on_disk)
        self._derivatives = [
            Compiled(_elementwise(formula), _ELEMENTWISE, on_disk=on_disk) for formula in formulas
        ]

    def __repr__(self) -> str:
        return f"<loss {self.name!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LossDefinition) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)


def identity(loss: LossDefinition) -> tuple[str, str]:
    """Plain data that differs between any two losses that could give different numbers."""
    return loss._identity


def kernel_of(loss: LossDefinition) -> object:
    """The loss's compiled kernel, as other compiled code takes it."""
    return loss._kernel.dispatcher


def evaluate(
    loss: LossDefinition, y: ArrayLike, z: ArrayLike, epsilon: float, derivative: int = 0
) -> Floats:
    """The loss, or its first or second derivative in z, over arrays that broadcast."""
    labels, points = np.broadcast_arrays(np.asarray(y, float), np.asarray(z, float))
    result = np.empty(points.shape)
    flat = [np.require(values, requirements=["C", "A"]).ravel() for values in (labels, points)]
    for values in flat:
        values.flags.writeable = False
    loss._derivatives[derivative](*flat, epsilon, result.ravel())
    return result


def _elementwise(formula: Formula) -> Callable[[Floats, Floats, float, Floats], None]:
    def elementwise(y: Floats, z: Floats, epsilon: float, result: Floats) -> None:
        for i in range(len(result)):
            result[i] = formula(y[i], z[i], epsilon)

    return elementwise
