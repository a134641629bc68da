"""Random draws, seeded by their index, so that no number depends on how work is divided."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

from asprinted.arrays import Array, in_parallel

MOST_BYTES = 2**26
SIGNATURE_DRAWS = 3


@dataclass(frozen=True)
class Division:
    """Blocks of draws divided among jobs: this one has every `parts`th, from `part`.

    `known` holds the blocks that other jobs have made, and `made` receives this job's own.
    """

    part: int = 0
    parts: int = 1
    known: Mapping[str, Array] = field(default_factory=dict)
    made: dict[str, Array] = field(default_factory=dict)


DIVISION: ContextVar[Division | None] = ContextVar("division", default=None)


@contextmanager
def divided(division: Division | None) -> Iterator[None]:
    token = DIVISION.set(division)
    try:
        yield
    finally:
        DIVISION.reset(token)


def generator(seed: int, index: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64([seed, index]))


def over_draws(reps: int, cost: int, compute: Callable[[range], Array], most: int = 100) -> Array:
    """`compute` on blocks of the draws' indices, stacked. One draw takes `cost` bytes.

    A job that has only a part of them gets its own draws repeated, and must discard its result.
    """
    step = min(max(MOST_BYTES // max(cost, 1), 1), most)
    blocks = [range(start, min(start + step, reps)) for start in range(0, reps, step)]
    division = DIVISION.get()
    with divided(None):
        signature = division and _signature(compute(range(min(reps, SIGNATURE_DRAWS))))
        if not (division and signature):
            return np.concatenate(in_parallel(compute, blocks))
        own = {
            f"{signature}-{b.start}-{b.stop}": b
            for b in blocks[division.part :: division.parts] or blocks[:1]
        }
        missing = [name for name in own if name not in division.known]
        division.made.update(
            zip(missing, in_parallel(compute, map(own.__getitem__, missing)), strict=True)
        )
    found = np.concatenate(
        [division.made[name] if name in division.made else division.known[name] for name in own]
    )
    return found if len(found) == reps else np.resize(found, (reps, *found.shape[1:]))


def _signature(first: Array) -> str:
    """The first draws tell one resampling from another, unless they hold no number."""
    return hashlib.sha256(first.tobytes()).hexdigest()[:24] if np.isfinite(first).any() else ""
