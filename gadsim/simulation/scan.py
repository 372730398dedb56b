"""One pass over a range of samples: draw, decompose at each μ, and sift or sum the quantities."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numba import types

from gadsim.arrays import Array, Floats, Integers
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
    want,
)
from gadsim.kernel.jit import compiled
from gadsim.simulation.grid import Batch, Curve
from gadsim.simulation.moments import accumulate, condensed, empty_sums
from gadsim.simulation.quantities import QUANTITIES, derive, terms_behind
from gadsim.simulation.tally import TALLY_TYPES, Brackets, Tally, sift

_CHUNKS_PER_STRETCH = 4


class Streams(NamedTuple):
    """Some quantities at some values of μ along one curve. Equal values of μ stand together."""

    curve: Curve
    mu: Floats
    quantities: Integers  # positions in QUANTITIES

    @classmethod
    def covering(cls, batch: Batch) -> tuple["Streams", Integers]:
        """The streams that a batch needs, and which one each quantity of each cell is."""
        names = batch.curve.summary.quantities
        is_own = np.ones((len(batch.mu), len(names)), bool)
        # A term that μ does not change is found in the first cell, for all.
        is_own[1:] = [name not in batch.curve.loss.shift_free for name in names]
        places = np.cumsum(is_own).reshape(is_own.shape) - 1
        cells, columns = np.nonzero(is_own)
        quantities = np.array([QUANTITIES.index(name) for name in names], np.int64)
        streams = cls(batch.curve, batch.mu[cells], quantities[columns])
        return streams, np.where(is_own, places, places[0])

    def of(self, chosen: Array) -> "Streams":
        """Some of these streams."""
        return Streams(self.curve, self.mu[chosen], self.quantities[chosen])


def tally_range(streams: Streams, brackets: Brackets, start: int, stop: int) -> Tally:
    """Sift samples `start` to `stop` of each stream."""

    def fill(tally: Tally) -> None:
        _scan(streams, start, stop, brackets.ends, tally, empty_sums(0))

    return Tally.collect(fill, brackets, stop - start, streams.curve.noise.replicates)


def stretch_size(curve: Curve) -> int:
    """The number of samples that are summed together before they join the total."""
    return _CHUNKS_PER_STRETCH * curve.noise.chunk_size


def sum_range(streams: Streams, frames: Floats, start: int, stop: int) -> Iterator[Floats]:
    """The streams' sums over each stretch from `start`, which must begin one, to `stop`."""
    size = stretch_size(streams.curve)
    for first in range(start, stop, size):
        sums = empty_sums(len(frames))
        _scan(streams, first, min(first + size, stop), frames, Tally.empty(0, 0, 1), sums)
        yield condensed(sums, streams.curve.noise.replicates > 1)


def _scan(
    streams: Streams, start: int, stop: int, ends: Floats, tally: Tally, sums: Floats
) -> None:
    curve = streams.curve
    weights = np.array(curve.weights or [1 / curve.noise.K] * curve.noise.K)
    active = slice(None) if weights.all() else np.flatnonzero(weights)
    weights = weights[active]
    block, experts = allocate(len(weights))
    block["y"] = curve.y
    want(block, terms_behind(set(streams.quantities.tolist())))
    ensemble = (curve.loss.kernel.dispatcher, block, experts, weights, curve.epsilon or 0.0)
    targets = (streams.mu, streams.quantities, ends, *tally, sums, np.empty(LANES))
    for errors in curve.noise.chunks(start, stop):
        _scan_chunk(*ensemble, errors[:, active], *targets)


@compiled(
    types.void(
        *(KERNEL_TYPE, BLOCK_TYPE, EXPERTS_TYPE, WEIGHTS_TYPE, types.float64, MATRIX_TYPE),
        *(WEIGHTS_TYPE, types.Array(types.int64, 1, "C", readonly=True), MATRIX_TYPE),
        *(*TALLY_TYPES, types.float64[:, :, ::1], types.float64[::1]),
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
    quantities: Integers,
    ends: Floats,
    counts: Integers,
    sizes: Integers,
    kept: Floats,
    owners: Array,
    sums: Floats,
    further: Floats,
) -> None:
    """Sum the streams if `sums` has rows, with `ends` as their frames; otherwise sift them."""
    terms = terms_of(block)
    for start in range(0, len(errors), LANES):
        load(block, experts, weights, errors, start)
        n_lanes = min(LANES, len(errors) - start)
        for stream in range(len(mu)):
            if stream == 0 or mu[stream] != mu[stream - 1]:
                kernel(block, experts, weights, mu[stream], epsilon)
            quantity = quantities[stream]
            if quantity >= len(terms):
                derive(block, quantity, mu[stream], further)
            lanes = terms[quantity] if quantity < len(terms) else further
            if len(sums):
                accumulate(lanes, n_lanes, stream, ends, sums)
            else:
                sift(lanes, n_lanes, stream, ends, counts, sizes, kept, owners)
