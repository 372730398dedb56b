import math
import pickle

import numba
import numpy as np
import pytest

import gadsim
from gadsim.losses.custom.snapshot import fingerprint, freeze
from tests import oracle

LOG_COSH = {
    "value": lambda y, z: abs(z - y) + math.log1p(math.exp(-2 * abs(z - y))) - math.log(2),
    "slope": lambda y, z: math.tanh(z - y),
    "curvature": lambda y, z: 1 / math.cosh(z - y) ** 2,
}


def log_cosh(**changes):
    return gadsim.Loss(**LOG_COSH | {"name": "log-cosh"} | changes)


@pytest.fixture(scope="module")
def loss():
    return log_cosh()


@pytest.fixture(scope="module")
def own_hinge():
    return gadsim.Loss(
        lambda y, z, epsilon: epsilon * np.logaddexp(0, (1 - y * z) / epsilon),
        lambda y, z, epsilon: -y / (1 + math.exp((y * z - 1) / epsilon)),
        lambda y, z, epsilon: y * y / epsilon / (2 * math.cosh((1 - y * z) / epsilon / 2)) ** 2,
        lambda y: 1 / y,
        name="own-hinge",
        margin=True,
    )


def cases():
    random = np.random.default_rng(0)
    yield [1.0, -1.0]
    yield [0.3, 0.3]
    for centre, spread in 10 ** random.uniform([-5, -7], [0.4, 0.3], (60, 2)):
        offsets = random.normal(size=4)
        yield (centre + spread * (offsets - offsets.mean())).tolist()


def test_terms_match_the_oracle(loss):
    for experts in cases():
        found = gadsim.decompose(0.4, [experts], loss).iloc[0]
        oracle.assert_close(found, oracle.terms("log-cosh", 0.4, experts))


@pytest.mark.parametrize("epsilon", [0.01, 0.5])
def test_a_margin_loss_is_accurate_where_the_bracket_cancels(own_hinge, epsilon):
    for experts in cases():
        found = gadsim.decompose(0, [experts], own_hinge, epsilon).iloc[0]
        oracle.assert_close(found, oracle.terms("hinge", -1, experts, epsilon))


def test_it_simulates_and_plots_beside_a_built_in_loss(own_hinge):
    table = gadsim.simulate([own_hinge, "hinge"], mu=[-1, 0, 2], epsilon=[0.5, 1])
    own, built_in = np.split(table["median"].to_numpy(), 2)
    np.testing.assert_allclose(own, built_in, rtol=1e-8, atol=1e-12)
    assert gadsim.plot_errors(table).axes[0].get_title().startswith("own-hinge")


def test_an_underflowing_formula_is_an_error(own_hinge):
    with pytest.raises(ValueError, match="diversity cannot at row 0"):
        gadsim.decompose(1, [[1000, 1001]], own_hinge)


def test_it_survives_pickling(loss):
    copy = pickle.loads(pickle.dumps(loss))
    assert copy == loss
    assert gadsim.decompose(0, [[1, 3]], copy).equals(gadsim.decompose(0, [[1, 3]], loss))


def scaled_square(factor):
    return gadsim.Loss(
        lambda y, z: factor * (z - y) ** 2,
        lambda y, z: 2 * factor * (z - y),
        lambda y, z: 2 * factor,
    )


def test_the_cache_tells_losses_of_one_name_apart(tmp_path):
    single, double = (
        gadsim.simulate(scaled_square(factor), mu=0, cache=tmp_path)["median"][0]
        for factor in (1, 2)
    )
    assert double == 2 * single


def test_the_fingerprint_follows_globals_and_code():
    def digest(source, **variables):
        return fingerprint(freeze(eval(source, variables | {"math": math})))

    assert digest("lambda z: math.exp(A * z)", A=1) == digest("lambda z:  math.exp(A*z)", A=1, B=2)
    assert digest("lambda z: math.exp(A * z)", A=1) != digest("lambda z: math.exp(A * z)", A=2)
    assert digest("lambda z: math.exp(z)") != digest("lambda z: math.cos(z)")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"slope": lambda y, z: math.tanh(y - z)}, "slope must be the derivative of value"),
        ({"curvature": lambda y, z: 1.001 / math.cosh(z - y) ** 2}, "curvature must be the deriv"),
        ({"peak": lambda y: 0.0}, "peak must give the z"),
        ({"value": lambda y, z: math.log(z - y)}, "value must be finite"),
        ({"value": lambda y, z: cases()}, "value must be a function that Numba can compile.*cases"),
        ({"slope": lambda z: z}, r"slope must be a Python function of \(y, z\)"),
        ({"curvature": 2}, "curvature must be a Python function"),
        ({"name": "hinge"}, "no built-in loss"),
        (
            {
                "value": lambda y, z: -z * z,
                "slope": lambda y, z: -2 * z,
                "curvature": lambda y, z: -2,
            },
            "needs a convex loss",
        ),
    ],
)
def test_a_faulty_function_is_named(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        log_cosh(**change)


def test_the_fingerprint_looks_inside_a_vectorised_helper():
    helpers = [numba.vectorize(lambda x: 1.0 * x), numba.vectorize(lambda x: 3.0 * x)]
    assert fingerprint(helpers[0]) != fingerprint(helpers[1])
