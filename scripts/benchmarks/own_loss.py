"""A user's log-cosh beside the built-in hinge, at K = 7 on one worker: ns for each ensemble."""

import math
import time
from functools import partial

import numpy as np
import sympy

import gadsim
from benchmarks.timing import MU, N_SAMPLES, per_ensemble, race


def _by_hand() -> gadsim.Loss:
    return gadsim.Loss(
        lambda y, z: abs(z - y) + math.log1p(math.exp(-2 * abs(z - y))) - math.log(2),
        lambda y, z: math.tanh(z - y),
        lambda y, z: 1 - math.tanh(z - y) ** 2,
    )


def _from_formula() -> gadsim.Loss:
    return gadsim.Loss.from_formula(lambda y, z: sympy.log(sympy.cosh(z - y)))


def run() -> None:
    """Check that the two forms agree, then time them."""
    sweep = partial(gadsim.simulate, K=7, mu=MU, n_samples=N_SAMPLES, n_jobs=1, progress=False)
    sweep("hinge")
    losses, waits = {}, {}
    for name, make in {"from a formula": _from_formula, "by hand": _by_hand}.items():
        start = time.perf_counter()
        losses[name] = make()
        gadsim.simulate(losses[name], mu=0)
        waits[name] = time.perf_counter() - start
    formula, by_hand = (sweep(loss)["median"] for loss in losses.values())
    np.testing.assert_allclose(formula, by_hand, rtol=1e-8, atol=1e-12)

    rivals = [partial(sweep, loss) for loss in ("hinge", *losses.values())]
    hinge, *others = map(per_ensemble, race(*rivals, rounds=7))
    print(f"{'hinge':16}{hinge:7.1f}")
    for (name, wait), own in zip(waits.items(), others, strict=True):
        print(f"{name:16}{own:7.1f}{own / hinge:6.1f}x the hinge, after {wait:.1f} s to compile")
