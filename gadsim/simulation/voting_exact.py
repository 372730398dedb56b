"""The exact chance that a majority of equally correlated voters is wrong.

Write voter k's Gaussian as √ρ·Z + √(1 − ρ)·E_k. Given Z the voters are independent, so the answer
is a binomial tail averaged over Z. For ρ < 0 the same integral holds with √ρ imaginary.
"""

import math

import numpy as np
from scipy import integrate, special

_REACH = 38.0  # standard deviations beyond which the Gaussian density underflows


def exact_error(K: int, error: float, rho: float) -> float:
    """The chance of a wrong majority, with a tie counting half."""
    # Settling ties by a coin is the same as sending one voter home at random.
    needed = (K + 1) // 2
    if needed == 1 or rho == 1 or error in (0, 0.5, 1):
        return error
    if error > 0.5:
        return 1 - exact_error(K, 1 - error, rho)
    if rho == 0:
        return float(special.betainc(needed, needed, error))
    averaged = _with_real_factor if rho > 0 else _with_imaginary_factor
    return max(0.0, averaged(needed, float(special.ndtri(error)), rho) / math.sqrt(2 * math.pi))


def _with_real_factor(needed: int, threshold: float, rho: float) -> float:
    shared, own = math.sqrt(rho), math.sqrt(1 - rho)

    def integrand(z: float) -> float:
        chance = special.ndtr((threshold - shared * z) / own)
        return float(special.betainc(needed, needed, chance)) * math.exp(-z * z / 2)

    # The tail steps from 1 to 0 over a stretch that can be far narrower than the density.
    step = (threshold + np.array([-8, -2, 0, 2, 8]) * own / math.sqrt(needed)) / shared
    points = [*step[np.abs(step) < _REACH], *range(-36, 37, 4)]
    area, *_ = integrate.quad(
        integrand, -_REACH, _REACH, points=points, epsabs=0, epsrel=1e-11, limit=500, full_output=1
    )
    return float(area)


def _with_imaginary_factor(needed: int, threshold: float, rho: float) -> float:
    K = 2 * needed - 1
    wrong = np.arange(needed, K + 1)
    log_ways = -special.betaln(wrong + 1, K - wrong + 1) - math.log(K + 1)

    def integrand(z: float) -> float:
        limit = complex(threshold, math.sqrt(-rho) * z) / math.sqrt(1 - rho)
        logs = wrong * special.log_ndtr(limit) + (K - wrong) * special.log_ndtr(-limit)
        return float(np.exp(log_ways + logs - z * z / 2).sum().real)

    # At the least ρ the integrand falls only like z^−K, hence the long tail. It is even in z.
    points = np.geomspace(1, 4096, 13)
    area, *_ = integrate.quad(
        integrand, 0, 8192, points=points, epsabs=0, epsrel=1e-10, limit=2000, full_output=1
    )
    return 2 * float(area)
