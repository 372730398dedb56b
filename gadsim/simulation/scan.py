"""One pass over a range of samples: draw, decompose at each μ, and sift the terms."""

from typing import Any

import numpy as np
from numba import types

from gadsim.arrays import Floats, Integers
from gadsim.kernel.block import (
    BLOCK_TYPE,
    EXPERTS_TYPE,
    KERNEL_TYPE,
    LANES,
    MATRIX_TYPE,
    WEIGHTS_TYPE,
    Block,
    allocate,
    load,
    terms_of,
)
from gadsim.kernel.jit import compiled
from gadsim.losses.base import kernel_of
from gadsim.simulation.grid import Batch
from gadsim.simulation.tally import Brackets, Tally, sift


@compiled(
    types.void(
        KERNEL_TYPE,
        BLOCK_TYPE,
        EXPERTS_TYPE,
        WEIGHTS_TYPE,
        types.float64,
        MATRIX_TYPE,
        WEIGHTS_TYPE,
        MATRIX_TYPE,
        types.int64[:, ::1],
        types.float64[:, ::1],
    )
)
def _scan_chunk(
    kernel: Any,
    block: Block,
    experts: Floats,
    weights: Floats,
    epsilon: float,
    errors: Floats,
    mu: Floats,
    ends: Floats,
    counts: Integers,
    kept: Floats,
) -> None:
    terms = terms_of(block)
    for start in range(0, len(errors), LANES):
        load(block, experts, weights, errors, start)
        n_lanes = min(LANES, len(errors) - start)
        for cell in range(len(mu)):
            kernel(block, experts, weights, mu[cell], epsilon)
            sift(terms, n_lanes, cell * len(terms), ends, counts, kept)


def scan(batch: Batch, brackets: Brackets, start: int, stop: int) -> Tally:
    """Tally samples `start` to `stop` of each term of each cell."""
    curve = batch.curve
    weights = np.array(curve.weights or [1 / curve.noise.K] * curve.noise.K)
    active = slice(None) if weights.all() else np.flatnonzero(weights)
    weights = weights[active]
    block, experts = allocate(len(weights))
    block["y"] = curve.y
    fixed = (kernel_of(curve.loss), block, experts, weights, curve.epsilon or 0.0)

    def fill(counts: Integers, kept: Floats) -> None:
        for errors in curve.noise.chunks(start, stop):
            _scan_chunk(*fixed, errors[:, active], batch.mu, brackets.ends, counts, kept)

    return Tally.collect(fill, brackets, stop - start)
