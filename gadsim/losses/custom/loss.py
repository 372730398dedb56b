"""`Loss`: a user's own loss."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Self

import cloudpickle
import numpy as np

from gadsim.checks import optional_module
from gadsim.kernel.block import KERNEL_SIGNATURE
from gadsim.kernel.jit import Compiled
from gadsim.losses.catalogue import RESERVED_NAMES
from gadsim.losses.custom.functions import (
    ARGUMENTS,
    Functions,
    compile_function,
    plain_function,
    takes_epsilon,
)
from gadsim.losses.custom.generic import generic_kernel
from gadsim.losses.custom.snapshot import fingerprint
from gadsim.losses.custom.verification import Shape, TurningPointError, sample_values, verify
from gadsim.losses.scalar import Formulas, ScalarLoss


def _at_label(y: float) -> float:
    return y


class Loss(ScalarLoss):
    """A loss of your own, accepted wherever a loss's name is.

    Its slope must be continuous. It need not be convex, and its curvature may jump.
    `Loss.from_formula` derives all but the value for you, and gives faster code.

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
        The z at which the curvature turns from rising to falling or back, or a tuple of all such
        points. One that is absent for some y or ε is NaN there, or ±inf. By default, z = y.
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
        peak: Callable[..., float | tuple[float, ...]] | None = None,
        *,
        name: str = "custom",
        margin: bool = False,
    ):
        given = dict(zip(ARGUMENTS, (value, slope, curvature, peak or _at_label), strict=True))
        self._build(given, name, bool(margin), of_residual=False)

    @classmethod
    def from_formula(
        cls,
        formula: Callable[..., Any],
        *,
        peak: Callable[..., Any] | None = None,
        name: str = "custom",
        margin: bool = False,
    ) -> Self:
        """A loss from its value alone. SymPy derives the slope, curvature and turning points.

        This needs gadsim's ``formula`` extra. The finished loss does not, on a worker or elsewhere.

        Parameters
        ----------
        formula : function of (y, z), or of (y, z, epsilon)
            It is called once, with SymPy symbols, and returns the loss in SymPy's functions.
            ``Abs``, ``Max``, ``Min`` and ``Piecewise`` may join pieces whose slopes meet.
        peak : function of y, optional
            The curvature's turning points, as in `Loss`. An error asks for them if SymPy cannot
            find them all.
        name, margin
            As in `Loss`.

        Returns
        -------
        Loss

        Examples
        --------
        >>> import sympy
        >>> import gadsim
        >>> cauchy = gadsim.Loss.from_formula(lambda y, z: sympy.log(1 + (z - y) ** 2))
        >>> cauchy.is_convex
        False
        >>> gadsim.decompose(0, [[1, 5]], loss=cauchy)[["true_loss", "wgt", "diversity"]].round(4)
           true_loss     wgt  diversity
        0     2.3026  1.9756     1.6094
        """
        optional_module("sympy", "formula")
        from gadsim.losses.custom.formula.derivation import derive

        functions, of_residual = derive(formula, peak)
        loss = cls.__new__(cls)
        try:
            loss._build(functions, name, bool(margin), of_residual=of_residual)
        except TurningPointError as error:
            if peak is not None:
                raise
            raise ValueError(
                "SymPy cannot find all the turning points of this formula, so it needs the "
                f"argument peak; {error}"
            ) from None
        return loss

    def _build(self, given: dict[str, Any], name: str, margin: bool, *, of_residual: bool) -> None:
        if not isinstance(name, str) or not name.strip() or name in RESERVED_NAMES:
            raise ValueError(f"name must be a text that no built-in loss has, got {name!r}")
        self._sources = {role: plain_function(role, function) for role, function in given.items()}
        functions = Functions(*(compile_function(*item) for item in self._sources.items()))
        has_epsilon = any(
            takes_epsilon(role, function, ARGUMENTS[role])
            for role, function in self._sources.items()
        )
        formulas = Formulas(functions.value, functions.slope, functions.curvature)
        kernel = generic_kernel(functions, Shape(margin), of_residual=of_residual)
        super().__init__(
            name, name, formulas, kernel, margin=margin, has_epsilon=has_epsilon, on_disk=False
        )
        shape = verify(self.evaluate, functions.turning_points, has_epsilon, margin=margin)
        self.is_convex, self.is_of_residual = shape.is_convex, of_residual
        # Nothing is compiled before its first use, so the kernel can still be fitted to the shape.
        kernel = generic_kernel(functions, shape, of_residual=of_residual)
        self._kernel = Compiled(kernel, KERNEL_SIGNATURE, on_disk=False)
        # Code alone would miss a helper that was compiled with other values than it now shows.
        self._values = sample_values(self.evaluate)
        self._identity = name, fingerprint([*self._sources.values(), margin, self._values])

    @property
    def identity(self) -> tuple[str, str]:
        """The name, and a hash of what the functions contain and do."""
        return self._identity

    @cached_property
    def _packed(self) -> bytes:
        return bytes(cloudpickle.dumps((self._sources, self._values)))

    def __getstate__(self) -> dict[str, Any]:
        """Plain data alone, since an error during unpickling would bring down a Dask worker."""
        facts = ("name", "title", "kinds", "margin", "has_epsilon", "is_convex", "is_of_residual")
        return {name: getattr(self, name) for name in (*facts, "_identity", "_packed")}

    def __getattr__(self, name: str) -> Any:
        """An unpickled loss has no compiled code until it is used."""
        if name not in ("_kernel", "_derivatives"):
            raise AttributeError(f"'Loss' object has no attribute {name!r}")
        return getattr(_unpacked(self.name, self.margin, self.is_of_residual, self._packed), name)


@cache
def _unpacked(name: str, margin: bool, of_residual: bool, packed: bytes) -> Loss:
    """Compile a loss once for each process, and not once for each task."""
    sources, values = cloudpickle.loads(packed)
    loss = Loss.__new__(Loss)
    loss._build(sources, name, margin, of_residual=of_residual)
    # Another machine's maths library may round differently.
    noise = 1e-14 * np.median(np.abs(values[np.isfinite(values)]))
    if not np.allclose(loss._values, values, rtol=1e-12, atol=noise, equal_nan=True):
        raise ValueError(
            f"loss {name!r} must be the same in every process, got other values on a worker; it "
            "may read a variable of a module that was changed after its import"
        )
    return loss
