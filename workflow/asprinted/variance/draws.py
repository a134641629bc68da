"""Random draws, seeded by their index, so that no number depends on how work is divided."""

from collections.abc import Callable

import numpy as np

from asprinted.arrays import Array, in_parallel

MOST_BYTES = 2**26


def generator(seed: int, index: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64([seed, index]))


def over_draws(reps: int, cost: int, compute: Callable[[range], Array], most: int = 100) -> Array:
    """`compute` on blocks of the draws' indices, stacked. One draw takes `cost` bytes."""
    step = int(np.clip(MOST_BYTES // max(cost, 1), 1, most))
    blocks = [range(start, min(start + step, reps)) for start in range(0, reps, step)]
    return np.concatenate(in_parallel(compute, blocks))
