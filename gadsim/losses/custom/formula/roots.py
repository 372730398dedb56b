"""Finding where a formula's curvature turns."""

from collections.abc import Iterator
from itertools import pairwise

import mpmath
import sympy
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from gadsim.losses.custom.formula.pieces import EPSILON, Expression, Pieces, Y, Z, split

# What a root may be a multiple of, when it can only be found numerically.
_UNITS = (sympy.S.One, EPSILON, sympy.sqrt(EPSILON), 1 / EPSILON, 1 / Y, EPSILON / Y)
_DISTANCES = [1.0173 * 10 ** (step / 16) for step in range(-15 * 16, 15 * 16)]
_DIGITS = 150  # enough for what cancels at the least distance
_MOST_ROOTS = 12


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
    numerator, _ = sympy.fraction(sympy.factor(equation.rewrite(HyperbolicFunction, "exp")))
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
            roots = _searched(base)
        for root in roots:
            constant, rest = root.as_independent(Y, EPSILON, as_Add=False)
            if not (point := constant.evalf(20, chop=True) * rest).has(sympy.I):
                yield point


def _searched(equation: Expression) -> list[Expression]:
    """Roots with no closed form, if in some unit of z the equation is free of y and ε."""
    for unit in _UNITS:
        _, bare = sympy.factor_terms(equation.subs(Z, unit * Z)).as_independent(Z, as_Add=False)
        if bare.free_symbols == {Z}:
            return [unit * root for root in _sign_changes(bare)]
    return [sympy.S.Zero]  # where a symmetric curvature turns


def _sign_changes(equation: Expression) -> list[Expression]:
    """The roots that a grid brackets, or none if there are too many for the list to be whole."""
    function = sympy.lambdify(Z, equation, "mpmath")

    def is_above(z: float) -> bool:
        with mpmath.workdps(_DIGITS):
            return bool(function(mpmath.mpf(z)).real > 0)

    grid = sorted([*_DISTANCES, *(-distance for distance in _DISTANCES)])
    signs = zip(grid, map(is_above, grid), strict=True)
    brackets = [(a, b, at_a) for (a, at_a), (b, at_b) in pairwise(signs) if at_a != at_b]
    roots = []
    for low, high, at_low in brackets if len(brackets) <= _MOST_ROOTS else []:
        while (middle := (low + high) / 2) not in (0, low, high):
            low, high = (middle, high) if is_above(middle) == at_low else (low, middle)
        roots.append(sympy.Float(middle))
    return roots
