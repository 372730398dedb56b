"""Bias and variance under the smooth losses, from a single pass over the predictions.

A loss's centroid is a plain mean after a link: the identity, or the logarithm for a geometric mean.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from numba import types
from numpy.lib.stride_tricks import as_strided

from gadsim.arrays import Array, Floats
from gadsim.ensembles.labels import SUM_TOLERANCE
from gadsim.kernel.block import MATRIX_TYPE
from gadsim.kernel.jit import Compiled, inline, reduction
from gadsim.kernel.vector_math import log
from gadsim.losses.definition import LossDefinition, evaluate
from gadsim.losses.exponential import EXPONENTIAL, exponential_value
from gadsim.losses.softplus import LOGISTIC, logistic_value

# Of a reference value and a prediction: the linked prediction, and a second quantity to average.
Link: TypeAlias = Callable[[float, float], tuple[float, float]]
Terms: TypeAlias = tuple[Floats, Floats, Floats, Floats]  # true loss, bias, variance, ambiguity
SlabFunction: TypeAlias = Callable[[Floats, Array, Floats], Terms]

_TILE = 2048


@inline
def _centred(reference: float, z: float) -> tuple[float, float]:
    return z - reference, (z - reference) * (z - reference)


@inline
def _logistic(y: float, z: float) -> tuple[float, float]:
    return z, logistic_value(y, z, 0.0)


@inline
def _exponential(y: float, z: float) -> tuple[float, float]:
    return z, exponential_value(y, z, 0.0)


@inline
def _log_ratio(reference: float, z: float) -> tuple[float, float]:
    return log(z / reference), z - reference


@reduction
def _total(values: Floats, start: int, count: int, step: int) -> float:
    total = 0.0
    if step == 1:
        for j in range(count):
            total += values[np.uint64(start + j)]
    else:
        for j in range(count):
            total += values[np.uint64(start + j * step)]
    return total


def _accumulator(link: Link) -> Compiled:
    def accumulate(
        values: Floats,
        reference: Floats,
        weights: Floats,
        tile: Floats,
        sums: Floats,
        means: Floats,
    ) -> None:
        """Sum over trials into `sums` (2, m·K·C), and over experts into `means` (m, trials, C).

        Each row of `values` is a contiguous trial. The work goes a `tile` at a time, which stays in
        the fastest cache; `weights` has a tile's worth for each trial, or one for all.
        """
        m, n_trials, C = means.shape
        width, references, linked = values.shape[1] // m, tile[0], tile[1]
        for first in range(0, m, len(linked) // width):
            n_rows, start = min(len(linked) // width, m - first), first * width
            for i in range(n_rows):
                for c in range(C):
                    for j in range(i * width + c, (i + 1) * width, C):
                        references[np.uint64(j)] = reference[first + i, c]
            linked_sum, second_sum = sums[0, start:], sums[1, start:]
            for trial in range(n_trials):
                own = as_strided(values[trial, start:], (n_rows * width,), (8,))
                shares = weights[trial if len(weights) > 1 else 0]
                for j in range(len(own)):
                    z, second = link(references[j], own[j])
                    linked[j] = shares[j] * z
                    linked_sum[j] += shares[j] * z
                    second_sum[j] += shares[j] * second
                for i in range(n_rows):
                    for c in range(C):
                        means[first + i, trial, c] = _total(linked, i * width + c, width // C, C)

    plain = types.float64[:, ::1]
    signature = types.void(MATRIX_TYPE, MATRIX_TYPE, plain, plain, plain, types.float64[:, :, ::1])
    return Compiled(accumulate, signature)


_CENTRED, _LOG_RATIO = _accumulator(_centred), _accumulator(_log_ratio)


class _Means(NamedTuple):
    """Weighted means of the linked predictions, and of the link's second quantity."""

    ensembles: Floats  # over experts: (m, trials, C)
    experts: Floats  # over trials: (m, K, C)
    second: Floats  # likewise
    shares: Floats  # each expert's mean weight

    def overall(self, by_expert: Floats) -> Floats:
        """The mean over experts of an array of shape (m, K, C), summed over C."""
        m, _, C = by_expert.shape
        return np.asarray(by_expert.reshape(m, -1) @ self.shares.repeat(C))

    def losses(self, loss_of: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The mean loss of the ensembles, and that of the experts' centroids."""
        m, n_trials, _ = self.ensembles.shape
        true_loss = loss_of(self.ensembles).reshape(m, -1).sum(axis=1) / n_trials
        return true_loss, self.overall(loss_of(self.experts))


def _means(accumulate: Compiled, reference: Floats, slab: Array, weights: Floats) -> _Means:
    n_trials, m, K, C = slab.shape
    is_ready = slab.dtype == float and slab[0].flags.c_contiguous and slab.flags.aligned
    values = (slab if is_ready else np.array(slab, float, order="C")).reshape(n_trials, -1)
    distinct = weights[:1] if (weights == weights[0]).all() else weights
    tiled = np.tile(distinct.repeat(C, axis=1), min(m, max(1, _TILE // (K * C))))
    sums, ensembles = np.zeros((2, m * K * C)), np.empty((m, n_trials, C))
    accumulate(values, reference, tiled, np.empty((2, tiled.shape[1])), sums, ensembles)
    sums.reshape(2 * m, -1)[:] *= 1 / weights.sum(axis=0).repeat(C)
    experts, second = sums.reshape(2, m, K, C)
    return _Means(ensembles, experts, second, weights.mean(axis=0))


def _from_members(members: Floats, true_loss: Floats, bias: Floats) -> Terms:
    return true_loss, bias, members - bias, members - true_loss


def _unless_unnormalised(values: Floats, probabilities: Floats) -> Floats:
    """NaN for each instance where some expert's mean probabilities do not sum to 1."""
    excess = probabilities @ np.ones(probabilities.shape[2]) - 1
    return np.where((np.abs(excess) > SUM_TOLERANCE).any(axis=1), np.nan, values)


def _squared_terms(y: Floats, slab: Array, weights: Floats, is_brier: bool = False) -> Terms:
    # Measured from one of the predictions, variance and ambiguity lose no digits to any offset.
    origin = slab[0, :, 0].astype(float)
    means = _means(_CENTRED, origin, slab, weights)
    members = means.overall(means.second)
    if is_brier:
        members = _unless_unnormalised(members, means.experts + origin[:, None])
    _, _, variance, ambiguity = _from_members(members, *means.losses(np.square))
    true_loss, bias = means.losses(lambda z: np.square(z + (origin - y)[:, None]))
    return true_loss, bias, variance, ambiguity


def _margin_terms(loss: LossDefinition, link: Link) -> SlabFunction:
    accumulate = _accumulator(link)

    def terms(y: Floats, slab: Array, weights: Floats) -> Terms:
        means = _means(accumulate, y, slab, weights)
        members = means.overall(means.second + 0 * means.experts)  # NaN for an infinite score
        return _from_members(members, *means.losses(lambda z: evaluate(loss, y[:, None], z, 0.0)))

    return terms


def _poisson_terms(y: Floats, slab: Array, weights: Floats) -> Terms:
    # With z = log(q/unit) the loss is q − y − y·z, and nothing large cancels.
    unit = np.where(y > 0, y, 1.0)
    means = _means(_LOG_RATIO, unit, slab, weights)
    y, unit = y[:, None], unit[:, None]
    members = means.overall(means.second + (unit - y) - y * means.experts)
    return _from_members(members, *means.losses(lambda z: unit * np.expm1(z) + (unit - y) - y * z))


def _cross_entropy_terms(y: Floats, slab: Array, weights: Floats) -> Terms:
    means = _means(_LOG_RATIO, np.ones_like(y), slab, weights)
    y, ones = y[:, None], np.ones((y.shape[1], 1))
    members = _unless_unnormalised(means.overall(-y * means.experts), means.second + 1)
    # Logarithms of probabilities are at most 0, so their exponentials cannot overflow.
    return _from_members(members, *means.losses(lambda z: y * (np.log(np.exp(z) @ ones) - z)))


# Each takes targets (m, C), predictions (trials, m, K, C) and weights (trials, K), and gives
# terms that are not finite if the predictions are not valid.
SMOOTH_TERMS: dict[str, SlabFunction] = {
    "squared": _squared_terms,
    "brier": partial(_squared_terms, is_brier=True),
    "cross-entropy": _cross_entropy_terms,
    "poisson": _poisson_terms,
    "logistic": _margin_terms(LOGISTIC, _logistic),
    "exponential": _margin_terms(EXPONENTIAL, _exponential),
}
