"""A fit's rows as the plain arrays that a library takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import linalg

from asprinted.arrays import Array
from asprinted.model.design_matrix import Column, matrix
from asprinted.model.fit import Fit
from asprinted.model.sample import Sample

# Rows times the square of columns, which is what a dense fit costs.
MOST_DUMMY_WORK = 5e8
# Beyond this condition number, rounding alone would pass for a disagreement.
MOST_CONDITION = 1e10


class CannotVerify(Exception):
    """The libraries cannot give a fair opinion. The message says why, in a few words."""


class Sandwich(NamedTuple):
    """A covariance to ask of a library, with no finite-sample factor.

    `clusters` has each row's code under each way. `places` puts each row in one long series, in
    which only rows within `lags` of one another are correlated.
    """

    kind: Literal["iid", "hc0", "hc2", "hc3", "cluster", "hac"]
    clusters: tuple[Array, ...] = ()
    places: Array | None = None
    lags: int = 0


class LibraryFit(NamedTuple):
    """A library's parameters, and its covariance of them, or None for a kind that it lacks.

    `coef` is in the order of our terms. `jacobian` holds its derivatives by the parameters.
    """

    library: str
    coef: Array
    jacobian: Array
    covariance: Callable[[Sandwich], Array | None]


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of `sample`, with each one written out as often as its frequency weight says."""

    fit: Fit
    sample: Sample

    def repeated(self, values: Array) -> Array:
        """One value, or row of values, for each observation."""
        if self.sample.kind != "frequency":
            return values
        return np.repeat(values, np.asarray(self.sample.raw_weights, int), axis=0)

    def columns(self, columns: Sequence[Column]) -> Array:
        """The columns as the data hold them, before any transformation: (n, k)."""
        return self.repeated(matrix(columns, self.sample))

    @cached_property
    def outcome(self) -> Array:
        """The outcome as numbers: (n,)."""
        return self.columns([self.fit.problem.outcome])[:, 0]

    @property
    def weights(self) -> Array | None:
        """Any weights but frequency weights, with a mean of one."""
        return None if self.sample.kind == "frequency" else self.sample.weights

    @cached_property
    def dummies(self) -> Array | None:
        """Orthogonal columns that span the absorbed effects, or None if those are too many."""
        effects = self.sample.absorbed.effects if self.sample.absorbed else ()
        width = sum(effect.size for effect in effects) + len(self.fit.terms)
        if not effects:
            return np.empty((len(self.outcome), 0))
        if len(self.outcome) * width**2 > MOST_DUMMY_WORK:
            return None
        blocks = []
        for effect in effects:
            levels = np.eye(effect.groups.count)[effect.groups.codes]
            blocks += [levels, *(levels * _standardised(t)[:, None] for t in effect.trends)]
        spanning = linalg.orth(self.repeated(np.hstack(blocks)), rcond=1e-10)
        return np.asarray(spanning * len(spanning) ** 0.5)


def conditioned(values: Array) -> tuple[Array, Array]:
    """Orthogonal columns of mean square one that span `values`, and the matrix that gives them.

    The libraries invert cross-products, which loses digits on columns in their own units. The
    matrix is upper triangular, so the first j columns span what they did.
    """
    norms = np.linalg.norm(values, axis=0)
    basis, triangle = np.linalg.qr(values / norms)
    if len(values) < len(norms) or np.linalg.cond(triangle) > MOST_CONDITION:
        raise CannotVerify("the columns are too nearly collinear for the libraries")
    size = len(values) ** 0.5
    return basis * size, linalg.solve_triangular(triangle * norms / size, np.eye(len(norms)))


def _standardised(values: Array) -> Array:
    return np.asarray((values - values.mean()) / (values.std() or 1))
