"""Rewriting a formula so that float64 keeps its digits, near 0 and far out.

Forms that cancel or overflow as typed become single functions, whose derivatives are such
functions again. Each is printed as the function of its name in `elementary`.
"""

import sympy

from gadsim.losses.custom.formula.pieces import Expression, Z

# A series has this many terms after its first. It is used while its last three, together, are so
# small a share of the first that the rest cannot matter.
_SERIES_LENGTH = 8
_LAST_TERMS = 1e-9


def _function(name: str, derivative: Expression, at_zero: Expression) -> Expression:
    """A SymPy function of one argument, known only by its derivative and its value at 0."""
    members = {
        "fdiff": lambda self, argindex=1: derivative(self.args[0]),
        "eval": classmethod(lambda _, argument: at_zero if argument == 0 else None),
    }
    return type(sympy.Function)(name, (sympy.Function,), members)


_tanh: Expression = _function("tanh", lambda u: _sech(u) ** 2, sympy.S.Zero)
_sech: Expression = _function("sech", lambda u: -_sech(u) * _tanh(u), sympy.S.One)
_log_cosh = _function("log_cosh", _tanh, sympy.S.Zero)
_sigmoid = _function("sigmoid", lambda u: _sech(u / 2) ** 2 / 4, sympy.S.Half)
_softplus = _function("softplus", _sigmoid, sympy.log(2))
_log1p = _function("log1p", lambda u: 1 / (1 + u), sympy.S.Zero)
_POSITIVE = (_sech, _sigmoid)


def derivatives(piece: Expression, *, of_residual: bool) -> tuple[Expression, ...]:
    """A smooth piece's value, slope and curvature. For a loss of the residual, z is that."""
    value = sympy.bottom_up(piece, _rewritten)
    slope = _tidied(value.diff(Z))
    curvature = _tidied(slope.diff(Z))
    if of_residual:
        value, slope = _with_series(value, piece), _with_series(slope, piece.diff(Z))
    return value, slope, curvature


def _rewritten(node: Expression) -> Expression:
    if not node.has(Z):
        return node
    if isinstance(node, sympy.log):
        return _logarithm(node.args[0])
    if isinstance(node, sympy.tanh | sympy.sech):
        return (_tanh if isinstance(node, sympy.tanh) else _sech)(*node.args)
    if node.is_Pow and node.exp.is_negative:
        if isinstance(node.base, sympy.cosh):
            return _sech(*node.base.args) ** -node.exp
        if logarithms := _two_exponents(node.base):
            first, second = logarithms
            return (sympy.exp(-first) * _sigmoid(first - second)) ** -node.exp
    if node.is_Mul:  # exp(u)/(1 + exp(u))
        for factor in node.args:
            if isinstance(factor, _sigmoid) and sympy.exp(-factor.args[0]) in node.args:
                return node / factor / sympy.exp(-factor.args[0]) * _sigmoid(-factor.args[0])
    if node.is_Add:
        constant, rest = node.as_independent(Z, as_Add=True)
        scale, function = rest.as_independent(Z, as_Add=False)
        if isinstance(function, _sigmoid) and scale == -constant:
            return constant * _sigmoid(-function.args[0])
        if isinstance(function, _tanh) and scale in (constant, -constant):
            return 2 * constant * _sigmoid(2 * scale / constant * function.args[0])
    return node


def _logarithm(argument: Expression) -> Expression:
    scale, rest = argument.as_independent(Z, as_Add=False)
    if scale != 1 and scale.is_positive:
        return sympy.log(scale) + _logarithm(rest)
    if argument.is_Pow and (argument.base.is_positive or isinstance(argument.base, _POSITIVE)):
        return argument.exp * _logarithm(argument.base)
    if isinstance(argument, sympy.cosh):
        return _log_cosh(*argument.args)
    if isinstance(argument, _sech):
        return -_log_cosh(*argument.args)
    if isinstance(argument, _sigmoid):
        return -_softplus(-argument.args[0])
    if logarithms := _two_exponents(argument):
        first, second = logarithms
        return first + _softplus(second - first)
    constant, rest = argument.as_independent(Z, as_Add=True)
    if constant.is_positive:
        return sympy.log(constant) + _log1p(rest / constant)
    return sympy.log(argument)


def _two_exponents(total: Expression) -> list[Expression] | None:
    """The u and v of a sum that is exp(u) + exp(v), with a constant one first."""
    terms = sympy.Add.make_args(total)
    parts = [term.as_independent(Z, as_Add=False) for term in terms]
    if len(terms) != 2 or not all(
        scale.is_positive and (rest == 1 or isinstance(rest, sympy.exp)) for scale, rest in parts
    ):
        return None
    exponents = [sympy.log(scale) + (0 if rest == 1 else rest.exp) for scale, rest in parts]
    return sorted(exponents, key=lambda exponent: exponent.has(Z))


def _tidied(expression: Expression) -> Expression:
    """The factored form if it is no longer, as its terms have cancelled exactly."""
    # Factoring would split exp(a − b) into two that overflow.
    hidden = {call: sympy.Dummy() for call in sympy.ordered(expression.atoms(sympy.Function))}
    factored = sympy.factor(expression.xreplace(hidden))
    factored = factored.xreplace({symbol: call for call, symbol in hidden.items()})
    # SymPy leaves the derivative of a power as z**p/z, which is NaN at 0.
    return sympy.powsimp(min(factored, expression, key=sympy.count_ops), combine="exp")


def _with_series(expression: Expression, plain: Expression) -> Expression:
    """An expression with a sum that cancels at z = 0, such as exp(z) − 1, gets a series there."""
    if not any(total.has(Z) and total.subs(Z, 0) == 0 for total in expression.atoms(sympy.Add)):
        return expression
    if plain.is_polynomial(Z):
        return sympy.horner(sympy.expand(plain), wrt=Z)
    try:
        _, order = plain.leadterm(Z)
        series = plain.series(Z, 0, int(order) + _SERIES_LENGTH + 1).removeO()
        *higher, lead = sympy.Poly(series, Z).all_coeffs()[: -int(order) or None]
    except (NotImplementedError, ValueError, sympy.PoleError, sympy.PolynomialError):
        return expression  # It has no power series.
    shares = [sympy.cancel(each / lead) * Z**n for n, each in enumerate(reversed(higher), 1)]
    if not (last := sum(map(abs, shares[_SERIES_LENGTH - 3 :]))):
        return expression
    near = lead * Z**order * (1 + sum(shares))
    return sympy.Piecewise((near, last <= _LAST_TERMS), (expression, True))
