"""Choosing a few experts. The best subset is a hard problem, so this is a search, not a proof."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from gadsim.arrays import Floats
from gadsim.selection.simplex import Problem, minimise, nearest_to_origin

_MOST_SUBSETS_TRIED = 64
_MOST_CANDIDATES = 24
_MOST_PASSES = 3


def prune(problem: Problem, weights: Floats, size: int) -> Floats:
    """Weights on at most `size` experts, given the best `weights` on all of them."""
    if np.count_nonzero(weights) <= size:
        return weights

    def refit(subset: Sequence[int]) -> Floats:
        refitted = np.zeros(len(weights))
        refitted[list(subset)] = minimise(problem.among(np.array(subset)))
        return refitted

    candidates = map(refit, _promising_subsets(problem, weights, size))
    return min(candidates, key=lambda candidate: problem.loss(problem.predictions @ candidate))


def _promising_subsets(problem: Problem, weights: Floats, size: int) -> Iterable[Sequence[int]]:
    K = len(weights)
    if size == 1 or math.comb(K, size) <= _MOST_SUBSETS_TRIED:
        return itertools.combinations(range(K), size)
    # Search on the quadratic model, which is exact for squared error and needs no pass over rows.
    loss = problem.loss(problem.predictions @ weights)
    model = problem.quadratic_model(weights, np.arange(K), 1e-9 * abs(loss) or 1e-100)
    heaviest = np.argsort(-weights)[:size].tolist()
    grown = [int(problem.expert_losses.argmin())]
    while len(grown) < size:
        grown = _with_best_addition(model, grown)
    return [heaviest, grown, _swapped(model, heaviest), _swapped(model, grown)]


def _nearest_point(model: Floats, subset: list[int]) -> Floats:
    return model[:, subset] @ nearest_to_origin(model[:, subset])


def _cost(model: Floats, subset: list[int]) -> float:
    return float(np.linalg.norm(_nearest_point(model, subset)))


def _with_best_addition(model: Floats, subset: list[int]) -> list[int]:
    point = _nearest_point(model, subset)
    directions = model - point[:, None]
    slopes = point @ directions / np.maximum(np.linalg.norm(directions, axis=0), 1e-300)
    steepest = [int(k) for k in np.argsort(slopes) if k not in subset][:_MOST_CANDIDATES]
    return min(([*subset, k] for k in steepest), key=lambda trial: _cost(model, trial))


def _swapped(model: Floats, subset: list[int]) -> list[int]:
    """Replace each member in turn by the best stand-in, while that helps."""
    for _ in range(_MOST_PASSES):
        before = subset
        for member in before:
            trial = _with_best_addition(model, [k for k in subset if k != member])
            subset = trial if _cost(model, trial) < _cost(model, subset) * (1 - 1e-12) else subset
        if subset is before:
            break
    return subset
