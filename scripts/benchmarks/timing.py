"""Timing rivals fairly on a machine whose speed drifts."""

import time
from collections.abc import Callable

import numpy as np

LOSSES = ("squared", "abs-atan", "abs-sqrt", "logistic", "exponential", "hinge")
MU = np.linspace(-4, 6, 20)
N_SAMPLES = 100_000


def race(*rivals: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each rival's best time in seconds. They take turns, so that drift falls on all alike."""
    best = [np.inf] * len(rivals)
    for _ in range(rounds):
        for position, rival in enumerate(rivals):
            start = time.perf_counter()
            rival()
            best[position] = min(best[position], time.perf_counter() - start)
    return best


def per_ensemble(seconds: float) -> float:
    """Nanoseconds for each ensemble of the standard sweep."""
    return seconds * 1e9 / (len(MU) * N_SAMPLES)
