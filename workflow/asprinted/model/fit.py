"""The one record that every estimator returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from asprinted.arrays import Array
from asprinted.conventions import Family, SmallSampleRule
from asprinted.errors import UserError, unknown
from asprinted.model.design_matrix import Column
from asprinted.model.problem import Problem
from asprinted.model.response import Response
from asprinted.model.sample import Sample
from asprinted.model.scores import IndexScores, Scores
from asprinted.model.spec import Spec
from asprinted.records import Statistics
from asprinted.study.standard_errors import StandardError


class OwnVariance(NamedTuple):
    """A method's own covariance, `root @ root.T`, with normal tests. Without `root` it has none.

    `apart` says that the covariances between terms are unknown.
    """

    words: str
    root: Array | None
    clusters: tuple[int, ...] = ()
    apart: bool = False


@dataclass(frozen=True, eq=False)
class Fit:
    """The bread is `root @ root.T`, and a row's influence on `coef` is `root @ its score`.

    terms       the names of `coef`, without those `omitted`
    columns     the columns of the design that were kept
    rank        the parameters that K counts, apart from absorbed ones
    dispersion  what the bread is multiplied by under iid: Σwe²/N, or 1 for a likelihood
    fitted      the fitted values on the outcome's scale, computed on demand
    responses   what a nonlinear model predicts: the mean, or each level's probability
    equations   what stands before a column's name in `terms`, once for each equation
    separating  those of `omitted` that predict the outcome of some rows perfectly
    unselected  the problem's columns that a selection left out
    own_rule    finishes the variances, in the place of the convention's
    own_variance  for a kind of error, the method's own, if it has one
    detail      what the method's usual figure is drawn from
    """

    problem: Problem
    family: Family
    terms: tuple[str, ...]
    coef: Array
    root: Array
    scores: Scores
    columns: tuple[Column, ...]
    rank: int
    dispersion: float
    statistics: Statistics
    omitted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    fitted: Callable[[], Array] | None = None
    responses: tuple[Response, ...] = ()
    equations: tuple[str, ...] = ("",)
    separating: tuple[str, ...] = ()
    unselected: tuple[Column, ...] = ()
    own_rule: SmallSampleRule | None = None
    own_variance: Callable[[StandardError], OwnVariance | None] | None = None
    detail: object = None

    @property
    def spec(self) -> Spec:
        return self.problem.spec

    @property
    def sample(self) -> Sample:
        return self.problem.sample

    @property
    def rule(self) -> SmallSampleRule:
        if self.own_rule:
            return self.own_rule
        rule = self.spec.rules.rule(self.family, bool(self.spec.formula.effects))
        return rule if isinstance(self.scores, IndexScores) else rule.without_leverage()

    @property
    def treatment_terms(self) -> list[str]:
        """The treatment's own columns, omitted or not: one, or one for each level."""
        if self.spec.treatment and self.spec.treatment.name in self.spec.estimator.parameters:
            return [self.spec.treatment.name]
        own = [c for c in self.problem.regressors if c.term == self.spec.treatment]
        return self.terms_of(own)

    def terms_of(self, columns: Sequence[Column]) -> list[str]:
        return [prefix + column.name for prefix in self.equations for column in columns]

    def index(self, term: str) -> int:
        if term in self.separating:
            cause = f"{term} is omitted, since it predicts the outcome of some rows perfectly"
            raise UserError(cause, "For a 0/1 outcome, the estimator firth keeps it.", about=term)
        if term in self.omitted:
            cause = f"{term} is omitted, being collinear with earlier terms or absorbed"
            raise UserError(cause, "Take out what it is collinear with.", about=term)
        if any(column.name == term for column in self.unselected):
            raise UserError(f"{term} is not selected", "Name it in `keep`.", about=term)
        if term not in self.terms:
            raise unknown("term", term, self.terms)
        return self.terms.index(term)

    def influence(self, term: str) -> Array:
        """(n,): how far each row moves the coefficient, to first order."""
        return self.scores.along(self.root[[self.index(term)]].T).rows[:, 0]

    def only(self, term: str) -> "Fit":
        """A view for the variance of one coefficient, which costs far less than that of all."""
        index = self.index(term)
        size = np.linalg.norm(self.root[index])
        scores = self.scores.along(self.root[[index]].T / size)
        coef, root = self.coef[[index]], np.array([[size]])
        return replace(self, terms=(term,), coef=coef, root=root, scores=scores)
