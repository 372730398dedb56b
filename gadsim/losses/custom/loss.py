"""`Loss`: a user's own loss."""

import inspect
import re
from collections.abc import Callable
from functools import cache, cached_property
from types import FunctionType
from typing import Any

import cloudpickle
import numba
import numpy as np
from numba import types

from gadsim.losses.catalogue import RESERVED_NAMES
from gadsim.losses.custom.generic import generic_kernel
from gadsim.losses.custom.snapshot import fingerprint, freeze
from gadsim.losses.custom.verification import sample_values, verify
from gadsim.losses.scalar import Formulas, ScalarLoss

_ARGUMENTS = {"value": ("y", "z"), "slope": ("y", "z"), "curvature": ("y", "z"), "peak": ("y",)}


def _at_label(y: float) -> float:
    return y


class Loss(ScalarLoss):
    """A loss of your own, accepted wherever a loss's name is.

    It must be convex, with a second derivative that has a single peak.

    The functions take and return floats, and are compiled with Numba, so they may use `math` and
    NumPy's scalar functions. Any of them may take a last argument named ``epsilon``, which makes
    that a setting of the loss. Their agreement with each other is checked numerically.

    Parameters
    ----------
    value : function of (y, z)
        The loss of predicting z when the truth is y. It must be defined for any real y, since the
        diversity puts the ensemble's prediction in y's place.
    slope, curvature : function of (y, z)
        The first and second derivatives in z.
    peak : function of y, optional
        The z at which the curvature is largest, which may be ±inf. By default, z = y.
    name : str, default "custom"
        The name in tables, figures and file names.
    margin : bool, default False
        Whether labels are −1/+1, so that 0/1 and booleans are converted.

    Examples
    --------
    >>> import math
    >>> import gadsim
    >>> huber = gadsim.Loss(
    ...     value=lambda y, z: math.hypot(z - y, 1) - 1,
    ...     slope=lambda y, z: (z - y) / math.hypot(z - y, 1),
    ...     curvature=lambda y, z: math.hypot(z - y, 1) ** -3,
    ...     name="pseudo-huber",
    ... )
    >>> gadsim.decompose(0, [[-0.75, 0.75]], loss=huber)[["true_loss", "wgt", "diversity"]]
       true_loss   wgt  diversity
    0        0.0  0.25       0.25
    """

    def __init__(
        self,
        value: Callable[..., float],
        slope: Callable[..., float],
        curvature: Callable[..., float],
        peak: Callable[..., float] | None = None,
        *,
        name: str = "custom",
        margin: bool = False,
    ):
        if not isinstance(name, str) or not name.strip() or name in RESERVED_NAMES:
            raise ValueError(f"name must be a text that no built-in loss has, got {name!r}")
        given = zip(_ARGUMENTS, (value, slope, curvature, peak or _at_label), strict=True)
        self._sources = {role: _plain_function(role, function) for role, function in given}
        value, slope, curvature, peak = (_compile(*item) for item in self._sources.items())
        super().__init__(
            name,
            name,
            Formulas(value, slope, curvature),
            generic_kernel(value, slope, curvature, peak),
            margin=bool(margin),
            has_epsilon=any(_takes_epsilon(*item) for item in self._sources.items()),
            on_disk=False,
        )
        verify(self, peak)
        # Code alone would miss a helper that was compiled with other values than it now shows.
        self._values = sample_values(self)
        self._identity = name, fingerprint([*self._sources.values(), self.margin, self._values])

    @property
    def identity(self) -> tuple[str, str]:
        """The name, and a hash of what the functions contain and do."""
        return self._identity

    @cached_property
    def _packed(self) -> bytes:
        return bytes(cloudpickle.dumps((self._sources, self._values)))

    def __getstate__(self) -> dict[str, Any]:
        """Plain data alone, since an error during unpickling would bring down a Dask worker."""
        kept = ("name", "title", "kinds", "margin", "has_epsilon", "_identity", "_packed")
        return {name: getattr(self, name) for name in kept}

    def __getattr__(self, name: str) -> Any:
        """An unpickled loss has no compiled code until it is used."""
        if name not in ("_kernel", "_derivatives"):
            raise AttributeError(f"'Loss' object has no attribute {name!r}")
        return getattr(_unpacked(self.name, self.margin, self._packed), name)


@cache
def _unpacked(name: str, margin: bool, packed: bytes) -> Loss:
    """Compile a loss once for each process, and not once for each task."""
    sources, values = cloudpickle.loads(packed)
    loss = Loss(**sources, name=name, margin=margin)
    if not np.allclose(loss._values, values, rtol=1e-12, atol=1e-14 * np.abs(values).max()):
        raise ValueError(
            f"loss {name!r} must be the same in every process, got other values on a worker; it "
            "may read a variable of a module that was changed after its import"
        )
    return loss


def _takes_epsilon(role: str, function: FunctionType) -> bool:
    return list(inspect.signature(function).parameters)[len(_ARGUMENTS[role]) :] == ["epsilon"]


def _plain_function(role: str, function: Any) -> FunctionType:
    function = getattr(function, "py_func", function)
    expected = _ARGUMENTS[role]
    rule = f"{role} must be a Python function of ({', '.join(expected)}) and optionally epsilon"
    if not isinstance(function, FunctionType):
        raise TypeError(f"{rule}, got {function!r}")
    signature = inspect.signature(function)
    n_required = len(signature.parameters) - len(function.__defaults__ or ())
    n_passed = len(expected) + _takes_epsilon(role, function)
    if not n_required <= n_passed <= function.__code__.co_argcount:
        raise TypeError(f"{rule}, got a function of {signature}")
    return freeze(function)


def _compile(role: str, function: FunctionType) -> Any:
    """Compile at once, so that an error can name the function; the result always takes ε."""
    jit = numba.njit(function, error_model="numpy")
    with_epsilon: Callable[..., Any]
    if _takes_epsilon(role, function):
        with_epsilon = function
    elif role == "peak":
        with_epsilon = lambda y, epsilon: jit(y)  # noqa: E731
    else:
        with_epsilon = lambda y, z, epsilon: jit(y, z)  # noqa: E731
    signature = types.float64(*[types.float64] * (len(_ARGUMENTS[role]) + 1))
    try:
        return numba.njit(signature, error_model="numpy")(with_epsilon)
    except Exception as error:  # Numba reports unsupported code by several unrelated types.
        lines = re.sub(r"\x1b\[\d+m", "", str(error)).strip().splitlines()
        reason = next((line for line in lines if line and not line.startswith("Failed in")), "")
        raise TypeError(
            f"{role} must be a function that Numba can compile, using only numbers, math, NumPy "
            f"and helpers marked @numba.njit, got: {reason}"
        ) from error
