"""Newton's method for any likelihood that depends on the parameters through linear indices."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from asprinted.arrays import Array, in_parallel, row_blocks
from asprinted.errors import UserError
from asprinted.model.response import Derivatives

MOST_STEPS = 200
MOST_HALVINGS = 40
# Designs are orthonormal, so the size of a step does not depend on the regressors' units.
SETTLED = 1e-8

Density: TypeAlias = Callable[[Sequence[Array], slice], Derivatives]


class Point(NamedTuple):
    """A log-likelihood at some parameters, with its gradient and minus its Hessian."""

    parameters: Array
    loglik: float
    gradient: Array
    information: Array


@dataclass(frozen=True, eq=False)
class Likelihood:
    """A log-likelihood Σ w·`density`(indices, rows), in which index j is a block of parameters
    times `designs[j]`.

    A design is (k, n). The blocks follow one another, unless all designs `share` one.
    """

    designs: Sequence[Array]
    density: Density
    weights: Array | None
    share: bool = False

    @cached_property
    def blocks(self) -> list[slice]:
        """The places of each index's parameters among all of them."""
        sizes = [len(design) for design in self.designs]
        ends = sizes if self.share else itertools.accumulate(sizes)
        return [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]

    def rows_at(self, parameters: Array, rows: slice = slice(None)) -> Derivatives:
        """Give each row's log-likelihood and its derivatives by the indices, without its weight."""
        pairs = zip(self.blocks, self.designs, strict=True)
        with np.errstate(all="ignore"):
            return self.density([parameters[at] @ design[:, rows] for at, design in pairs], rows)

    def at(self, parameters: Array) -> Point:
        """Sum the log-likelihood and its two derivatives over the rows."""
        chunks = row_blocks(self.designs[0].shape[1], len(parameters) // 2)
        parts = in_parallel(lambda rows: self._part(parameters, rows), chunks)
        loglik, gradient, information = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        return Point(parameters, float(loglik), gradient, information)

    def _part(self, parameters: Array, rows: slice) -> tuple[float, Array, Array]:
        value, first, second = self.rows_at(parameters, rows)
        weights = 1.0 if self.weights is None else self.weights[rows]
        gradient, information = np.zeros(len(parameters)), np.zeros((len(parameters),) * 2)
        designs = [design[:, rows] for design in self.designs]
        with np.errstate(all="ignore"):
            for j, own in enumerate(self.blocks):
                gradient[own] += designs[j] @ (weights * first[j])
                for i, other in enumerate(self.blocks[: j + 1]):
                    part = (designs[j] * (weights * second[j][i])) @ designs[i].T
                    information[own, other] -= part
                    if i < j:
                        information[other, own] -= part.T
            return float(np.sum(weights * value)), gradient, information

    def scores(self, parameters: Array) -> Array:
        """Give each row's weighted gradient by the parameters: (n, k)."""
        found = np.zeros((len(parameters), self.designs[0].shape[1]))
        first = self.rows_at(parameters).first
        for own, design, slope in zip(self.blocks, self.designs, first, strict=True):
            found[own] += design * (slope if self.weights is None else slope * self.weights)
        return found.T


def climb(at: Callable[[Array], Point], start: Array, steps: int) -> tuple[Point, bool]:
    """Take at most `steps` Newton steps, and give the point reached and whether it is a maximum.

    The test is on the step, never on the likelihood alone, which also settles under separation.
    """
    point = at(start)
    for _ in range(steps if _usable(point) else 0):
        curvatures, axes = np.linalg.eigh(point.information)
        # Where the likelihood is not concave, absolute curvatures still lead uphill.
        bounded = np.maximum(abs(curvatures), 1e-14 * abs(curvatures).max() + 1e-300)
        step = axes @ (point.gradient @ axes / bounded)
        gain, size = float(point.gradient @ step), abs(step).max()
        # Along a flat direction rounding keeps the step alive, at 1e-7 of a standard error.
        if size < SETTLED or (size < 1e-4 and gain < 1e-14):
            peaked = bool(curvatures[0] > 1e-13 * curvatures[-1] > 0)
            return point._replace(parameters=point.parameters + step), peaked
        for halving in range(MOST_HALVINGS):
            trial = at(point.parameters + step * min(1, 100 / size) / 2**halving)
            noise = 1e-12 * abs(point.loglik) + 1e-7
            if _usable(trial) and trial.loglik > point.loglik - noise:
                break
        else:
            break
        point = trial
    return point, False


def _usable(point: Point) -> bool:
    return math.isfinite(point.loglik) and bool(np.isfinite(point.information).all())


def maximise(at: Callable[[Array], Point], start: Array) -> Point:
    """Find the maximum by Newton's method, or refuse if it does not converge."""
    point, converged = climb(at, start, MOST_STEPS)
    if not converged:
        raise not_converged()
    return point


def not_converged() -> UserError:
    """Make the error for a likelihood that has no clear maximum."""
    return UserError(
        "the fit does not converge: the likelihood has no clear maximum on these rows",
        "Use fewer terms, merge rare categories, or look for extreme values.",
        about="estimator",
    )
