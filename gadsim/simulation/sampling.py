"""Drawing ensembles. A draw depends on the seed, the sampler, the law, K and its position alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numba import types
from scipy import special

from gadsim.arrays import Floats
from gadsim.checks import number, one_of
from gadsim.kernel.block import LANES
from gadsim.kernel.jit import compiled
from gadsim.simulation.arrangement import aligned, arranged
from gadsim.simulation.covariance import Covariance, mixed
from gadsim.simulation.inversion import invert, tabulate
from gadsim.simulation.sobol import REPLICATES, Sobol

# A family's position is part of its seed, so new ones go at the end.
_FAMILIES = ("gaussian", "laplace", "uniform", "student-t")
SAMPLERS = ("random", "sobol")
_DEFAULT_DEGREES = 5.0
_VALUES_PER_CHUNK = 2**18


@dataclass(frozen=True)
class Distribution:
    """A law of mean 0 and variance 1 for the experts' errors."""

    name: str
    family: str
    degrees: float = _DEFAULT_DEGREES

    @classmethod
    def parse(cls, name: Any) -> "Distribution":
        """Read a family's name, or "student-t:DF" for DF degrees of freedom."""
        if not isinstance(name, str):
            raise TypeError(f"distribution must be a name, got {name!r}")
        name = "gaussian" if name == "normal" else name
        if not name.startswith("student-t:"):
            return cls(name, one_of("distribution", name, _FAMILIES))
        try:
            degrees = float(name.removeprefix("student-t:"))
        except ValueError:
            degrees = math.nan
        if not 2 < degrees < math.inf:
            raise ValueError(
                "distribution 'student-t:DF' must have finite degrees of freedom DF greater than "
                f"2, or it has no finite variance, got {name!r}"
            )
        return cls(f"student-t:{degrees:.15g}", "student-t", degrees)

    def sample(self, random: np.random.Generator, shape: tuple[int, int], scale: float) -> Floats:
        """Independent values with standard deviation `scale`."""
        match self.family:
            case "laplace":
                return random.laplace(0.0, scale / math.sqrt(2), shape)
            case "uniform":
                return random.uniform(-scale * math.sqrt(3), scale * math.sqrt(3), shape)
            case "student-t":
                scale *= math.sqrt(1 - 2 / self.degrees)
                return scale * random.standard_t(self.degrees, shape)
            case _:
                values = np.empty(shape)
                _fill_gaussian(random, scale, values.ravel())
                return values

    def quantile(self, tail: Floats) -> Floats:
        """The value that has this probability, of at most ½, below it."""
        match self.family:
            case "laplace":
                return np.log(2 * tail) / math.sqrt(2)
            case "uniform":
                return (2 * tail - 1) * math.sqrt(3)
            case "student-t":
                scale = math.sqrt(1 - 2 / self.degrees)
                return np.asarray(scale * special.stdtrit(self.degrees, tail))
            case _:
                return np.asarray(special.ndtri(tail))


@lru_cache(maxsize=64)
def _quantile_table(law: Distribution) -> Floats:
    return tabulate(law.quantile, lambda tail: -law.quantile(tail))


@compiled(types.void(types.npy_rng, types.float64, types.float64[::1]))
def _fill_gaussian(random: np.random.Generator, scale: float, values: Floats) -> None:
    """Numba's build of NumPy's sampler gives the same numbers in under half the time."""
    for i in range(len(values)):
        values[i] = scale * random.standard_normal()


def checked_rho(rho: Any, K: int) -> float:
    """A correlation that K experts can all have with each other."""
    least = -1 / max(K - 1, 1)
    if not least <= number("rho", rho) <= 1:
        raise ValueError(
            f"rho must be from {least:.6g} to 1 for K = {K}, as no correlation below "
            f"-1/(K - 1) is possible, got {rho}"
        )
    return number("rho", rho)


@dataclass(frozen=True)
class Noise:
    """The errors of K experts around μ.

    They have variance `sigma2` and correlation `rho` in each pair, or else `sigma2` times
    `covariance`. Their means are `offsets`, or else 0.
    """

    K: int
    sigma2: float
    rho: float
    distribution: Distribution
    seed: int
    offsets: tuple[float, ...] | None = None
    covariance: Covariance | None = None
    sampler: str = "random"

    @property
    def replicates(self) -> int:
        """The number of independent sets of points that take turns; 1 if all draws are."""
        return 1 if self.sampler == "random" else REPLICATES

    @property
    def chunk_size(self) -> int:
        """The number of ensembles that come from one random stream."""
        return LANES * max(1, _VALUES_PER_CHUNK // (LANES * self.K))

    def chunks(self, start: int, stop: int) -> Iterator[Floats]:
        """Ensembles `start` to `stop`, in arrays of shape (n, K)."""
        source = self._random if self.sampler == "random" else self._sobol
        for errors in source(start, stop):
            yield errors + self.offsets if self.offsets else errors

    def _generator(self, *key: int) -> np.random.Generator:
        stream = np.random.SeedSequence(self.seed, spawn_key=key)
        return np.random.Generator(np.random.SFC64(stream))

    def _random(self, start: int, stop: int) -> Iterator[Floats]:
        size, family = self.chunk_size, _FAMILIES.index(self.distribution.family)
        for first in range(start - start % size, stop, size):
            random = self._generator(family, self.K, first // size)
            shape = (min(size, stop - first), self.K)
            errors = self.distribution.sample(random, shape, math.sqrt(self.sigma2))
            yield self._correlated(errors[max(0, start - first) :])

    def _sobol(self, start: int, stop: int) -> Iterator[Floats]:
        is_gaussian = self.distribution.family == "gaussian"
        n_axes, n_rotated = (self.K + 1, 2) if is_gaussian else (self.K, self.K)
        random = self._generator(self.K)  # with so short a key, no stream of the other sampler
        sobol = Sobol(n_axes, n_rotated, math.ceil(stop / REPLICATES), random)
        table, scale = _quantile_table(self.distribution), math.sqrt(self.sigma2)
        root = aligned(self.covariance.root) if self.covariance and is_gaussian else None
        for first in range(start - start % REPLICATES, stop, self.chunk_size):
            end = min(first + self.chunk_size, stop)
            points = sobol.points(first // REPLICATES, math.ceil(end / REPLICATES))
            if is_gaussian:
                errors = arranged(table, points, *(scale * own for own in self._scales)).T
                errors = errors if root is None else mixed(errors, root)
            else:
                errors = self._correlated(scale * invert(table, points).T)
            yield errors[max(0, start - first) : end - first]

    @property
    def _scales(self) -> tuple[float, float]:
        """What ρ multiplies the errors' mean by, and their deviations from it."""
        return math.sqrt(max(0.0, 1 + (self.K - 1) * self.rho)), math.sqrt(1 - self.rho)

    def _correlated(self, errors: Floats) -> Floats:
        if self.covariance:
            return mixed(errors, self.covariance.root)
        if self.rho == 0 or self.K == 1:
            return errors
        mean, (mean_scale, spread_scale) = errors.mean(axis=1, keepdims=True), self._scales
        errors -= mean
        errors *= spread_scale
        errors += mean * mean_scale
        return errors
