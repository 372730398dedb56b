"""Turning SymPy expressions into Python functions that Numba can make into vector code."""

import math
from collections.abc import Iterable
from types import FunctionType
from typing import Any

import sympy

from gadsim.losses.custom.formula import elementary
from gadsim.losses.custom.formula.pieces import Expression

_NAMESPACE = vars(math) | vars(elementary) | {"loggamma": math.lgamma, "ceiling": math.ceil}
_BUILT_IN = {sympy.Abs: "abs", sympy.Max: "max", sympy.Min: "min"}


def function_of(arguments: Iterable[Expression], result: str, preamble: str = "") -> FunctionType:
    """A function that holds nothing of SymPy, from a result that `printed` gave."""
    namespace: dict[str, Any] = dict(_NAMESPACE)
    parameters = ", ".join(map(str, arguments))
    exec(f"def formula({parameters}):\n    {preamble}\n    return {result}", namespace)
    function: FunctionType = namespace["formula"]
    return function


def printed(node: Expression) -> str:
    """Python source for an expression, without a branch."""
    if node.is_Symbol or isinstance(node, sympy.logic.boolalg.BooleanAtom):
        return str(node)
    if isinstance(node, sympy.Expr) and node.is_number:
        return f"({float(node)!r})" if node.is_extended_real else "nan"
    if isinstance(node, sympy.Piecewise):
        (branch, condition), *others = node.args
        if condition is sympy.true:
            return printed(branch)
        otherwise = printed(sympy.Piecewise(*others, evaluate=False)) if others else "nan"
        return f"where({printed(condition)}, {printed(branch)}, {otherwise})"
    if node.is_Mul or node.is_Pow:
        return _product(sympy.Mul.make_args(node))

    operands = [printed(argument) for argument in node.args]
    operators = {sympy.Add: "+", sympy.And: "&", sympy.Or: "|"}
    if operator := node.rel_op if node.is_Relational else operators.get(node.func):
        return f"({f' {operator} '.join(operands)})"
    if isinstance(node, sympy.Not):
        return f"(not {operands[0]})"
    if isinstance(node, sympy.sign | sympy.Heaviside | sympy.ITE):
        return printed(node.to_nnf() if node.is_Boolean else node.rewrite(sympy.Piecewise))
    name = node.func.__name__
    if node.func not in _BUILT_IN and name not in _NAMESPACE:
        raise ValueError(
            f"formula must use only functions that Python's math module has, also in its "
            f"derivatives, got {name}; gadsim.Loss takes functions written by hand"
        )
    return f"{_BUILT_IN.get(node.func, name)}({', '.join(operands)})"


def _product(factors: tuple[Expression, ...]) -> str:
    """A product with at most one division."""
    above: list[str] = []
    below: list[str] = []
    for factor in factors:
        if factor.is_number or not factor.is_Pow:
            above.append(printed(factor))
        elif factor.exp.is_negative:
            below.append(_power(factor.base, -factor.exp))
        else:
            above.append(_power(factor.base, factor.exp))
    numerator = " * ".join(above) or "1.0"
    return f"({numerator} / ({' * '.join(below)}))" if below else f"({numerator})"


def _power(base: Expression, exponent: Expression) -> str:
    """Whole and half powers need no call into the C library."""
    if exponent.is_Integer:
        return printed(base) if exponent == 1 else f"{printed(base)} ** {exponent}"
    if (2 * exponent).is_Integer:
        return f"sqrt({printed(base)}) ** {2 * exponent}"
    return f"{printed(base)} ** {printed(exponent)}"
