"""Splitting a formula into smooth pieces, and finding where its curvature turns."""

from collections.abc import Iterator
from itertools import product
from typing import Any, TypeAlias

import sympy

Expression: TypeAlias = Any
# Each a formula and a condition. As in `Piecewise`, the first whose condition holds applies.
Pieces: TypeAlias = list[tuple[Expression, Expression]]

Y, Z = sympy.symbols("y z", real=True)
EPSILON = sympy.Symbol("epsilon", positive=True)


def split(expression: Expression) -> Pieces:
    """Pieces that are free of Abs, Max, Min, sign, Heaviside and Piecewise in z."""
    by_condition: dict[Expression, Expression] = {}
    for piece, condition in _split(expression):
        if condition is not sympy.false:
            by_condition.setdefault(condition, piece)
        if condition is sympy.true:
            break
    return [(piece, condition) for condition, piece in by_condition.items()]


def _split(expression: Expression) -> Iterator[tuple[Expression, Expression]]:
    if expression.is_Atom or not expression.has(Z):
        yield expression, sympy.true
    elif isinstance(expression, sympy.Piecewise):
        for branch, outer in (*expression.args, (sympy.nan, sympy.true)):
            yield from ((piece, outer & inner) for piece, inner in split(branch))
    else:
        for choice in product(*map(split, expression.args)):
            arguments, conditions = zip(*choice, strict=True)
            for piece, condition in _cases(expression.func, arguments):
                yield piece, sympy.And(condition, *conditions)


def _cases(function: Any, arguments: tuple[Expression, ...]) -> Pieces:
    if function in (sympy.Max, sympy.Min):
        wins = sympy.Ge if function is sympy.Max else sympy.Le
        return [
            (one, sympy.And(*(wins(one, other) for other in arguments[position + 1 :])))
            for position, one in enumerate(arguments)
        ]
    first, one = arguments[0], sympy.S.One
    sides = {sympy.Abs: (first, -first), sympy.sign: (one, -one), sympy.Heaviside: (one, 0 * one)}
    if function in sides:
        return list(zip(sides[function], (first >= 0, sympy.true), strict=True))
    return [(function(*arguments), sympy.true)]


def turning_points(pieces: Pieces) -> list[Expression]:
    """The joins, and the zeros of each piece's third derivative, as far as SymPy finds them.

    A point too many does no harm, and the numerical checks notice one too few.
    """
    equations = [sympy.diff(piece, Z, 3) for piece, _ in pieces]
    for _, condition in pieces:
        for comparison in condition.atoms(sympy.Rel):
            equations += [side for side, _ in split(comparison.lhs - comparison.rhs)]
    return list(sympy.ordered({root for equation in equations for root in _roots(equation)}))


def _roots(equation: Expression) -> Iterator[Expression]:
    """Formulas for the real roots in z. Where a root is absent, its formula gives NaN or ±inf."""
    exponential = equation.rewrite(sympy.functions.elementary.hyperbolic.HyperbolicFunction, "exp")
    numerator, _ = sympy.fraction(sympy.factor(exponential))
    for factor in sympy.Mul.make_args(numerator):
        base = factor.base if factor.is_Pow and factor.exp.is_positive else factor
        if not base.has(Z) or base.is_zero is False:
            continue
        if base.free_symbols == {Z} and base.is_polynomial(Z):
            yield from (root.evalf(20) for root in sympy.Poly(base.evalf(30), Z).real_roots())
            continue
        try:
            roots = sympy.solve(base, Z, check=False, simplify=False)
        except NotImplementedError:
            roots = [sympy.S.Zero]  # where a symmetric curvature turns
        for root in roots:
            constant, rest = root.as_independent(Y, EPSILON, as_Add=False)
            if (point := constant.evalf(20, chop=True) * rest).has(sympy.I):
                continue
            yield point
