"""Scrambled Sobol points in independent replicates."""

import numpy as np

from gadsim.arrays import Integers

# Sample i is point i // REPLICATES of replicate i % REPLICATES, so any first n are balanced.
REPLICATES = 32


def replicate_sizes(n: int) -> Integers:
    """How many of the first n samples each replicate has."""
    return (n + REPLICATES - 1 - np.arange(REPLICATES)) // REPLICATES
