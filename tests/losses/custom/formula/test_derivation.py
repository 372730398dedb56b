"""What is derived from a formula, against mpmath's numerical derivatives of it as typed."""

import math

import mpmath as mp
import numba
import pytest
import sympy
from sympy import Abs, Max, Piecewise, atan, cosh, exp, log, sqrt, tanh

import gadsim
from gadsim.losses.custom.formula.derivation import derive

OF_RESIDUAL = {
    "log-cosh": lambda y, z: log(cosh(z - y)),
    "log-cosh by exp": lambda y, z: log(exp(z - y) / 2 + exp(y - z) / 2),
    "pseudo-huber": lambda y, z: sqrt(1 + (z - y) ** 2) - 1,
    "welsch": lambda y, z: 1 - exp(-((y - z) ** 2) / 2),
    "tukey": lambda y, z: 1 - Max(0, 1 - (z / 2 - y / 2) ** 2) ** 3,
    "fair": lambda y, z: abs(z - y) - log(1 + abs(z - y)),
    "expectile": lambda y, z: Piecewise((0.25, z > y), (0.75, True)) * (z - y) ** 2,
    "power": lambda y, z: Abs(z - y) ** 2.5,
}
OF_MARGIN = {
    "logistic": lambda y, z: -log(exp(y * z) / (1 + exp(y * z))),
    "tanh": lambda y, z: 1 - tanh(y * z),
}


@pytest.mark.parametrize("name", [*OF_RESIDUAL, *OF_MARGIN])
def test_the_derivatives_keep_their_digits_near_and_far(name):
    formula = (OF_RESIDUAL | OF_MARGIN)[name]
    functions, of_residual = derive(formula, None)
    assert of_residual == (name in OF_RESIDUAL)
    symbols = sympy.symbols("y z", real=True)
    exact, y = sympy.lambdify(symbols, formula(*symbols), "mpmath"), 0.0 if of_residual else -1.0
    for order, role in enumerate(("value", "slope", "curvature")):
        function = numba.njit(functions[role], error_model="numpy")
        for z in (
            sign * size for size in (1e-8, 1e-3, 0.03, 0.06, 0.7, 30, 1e3) for sign in (1, -1)
        ):
            with mp.workdps(400):
                expected = float(mp.diff(lambda z: exact(y, z), z, order))
            assert function(y, z) == pytest.approx(expected, rel=2e-12, abs=1e-300), (role, z)


@pytest.mark.parametrize(
    ("formula", "epsilon", "expected"),
    [
        (lambda y, z, epsilon: log(1 + ((z - y) / epsilon) ** 2), 2, [2 - 12**0.5, 2, 2 + 12**0.5]),
        (lambda y, z, epsilon: (z - y) ** 6 + (1 - epsilon) * (z - y) ** 4, 6, [1, 2, 3]),
        (lambda y, z, epsilon: (z - y) ** 6 + (1 - epsilon) * (z - y) ** 4, 0.5, [2]),
        (lambda y, z, epsilon: Max(0, epsilon - y * z) ** 2, 3, [1.5]),
        (lambda y, z, epsilon: epsilon * exp(-y * z), 1, []),
    ],
)
def test_turning_points(formula, epsilon, expected):
    peak = numba.njit(derive(formula, None)[0]["peak"], error_model="numpy")
    found = sorted(point for point in peak(2.0, float(epsilon)) if not math.isnan(point))
    assert found == pytest.approx(expected, rel=1e-14)


def test_turning_points_with_no_closed_form():
    points = derive(lambda y, z: (2 * atan(y * z) - 1) ** 2, None)[0]["peak"](2.0)
    assert len(points) == 3
    for point in points:
        assert abs(mp.diff(lambda z: (2 * mp.atan(2 * z) - 1) ** 2, point, 3)) < 1e-10


def test_peak_is_asked_for_only_when_it_cannot_be_found():
    def formula(y, z, epsilon):
        return exp(z - y) + exp(y - z) + epsilon * (z - y - 1) ** 4

    with pytest.raises(ValueError, match="needs the argument peak"):
        gadsim.Loss.from_formula(formula)


@pytest.mark.parametrize("root", [math.sqrt, sympy.sqrt])
def test_peak_may_be_written_for_floats_or_for_symbols(root):
    functions, _ = derive(
        lambda y, z, epsilon: log(epsilon + (z - y) ** 2),
        lambda y, epsilon: (y - root(3 * epsilon), y, y + root(3 * epsilon)),
    )
    assert functions["peak"](1.0, 3.0) == pytest.approx((-2, 1, 4))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("log(cosh(z - y))", "formula must be a Python function"),
        (lambda y, z: "(z - y)**2", "formula must build one expression"),
        (lambda y, z: math.cosh(z - y), "sympy.log for math.log"),
        (lambda y, z: z * z if z > y else 0, "sympy.Piecewise for if"),
        (lambda y, z, delta: delta * z * z, "optionally epsilon"),
        (lambda y, z: sympy.Symbol("a") * z * z, "no symbols but its own arguments, got a"),
        (lambda y, z: sympy.besselj(0, z), "got besselj"),
        (lambda y, z: Max(0, 1 - y * z), "slope must be continuous"),
    ],
)
def test_a_faulty_formula_is_explained(formula, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gadsim.Loss.from_formula(formula)
