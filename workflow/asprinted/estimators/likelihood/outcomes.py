"""What the models of counts share: the outcome with its offset."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.likelihood.equation import (
    Equation,
    finished,
    fit_statistics,
    outcome_of,
    refuse_outcome,
)
from asprinted.formula.expression_parser import parse_expression
from asprinted.formula.tree import Node
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.response import Index, Response, exponential
from asprinted.model.sample import Sample
from asprinted.model.scores import Scores
from asprinted.records import Statistics


@dataclass(frozen=True, eq=False)
class CountOutcome:
    """A non-negative outcome with its offset, which is zero where `node` is None."""

    problem: Problem
    values: Array
    offset: Array
    node: Node | None

    @classmethod
    def of(cls, problem: Problem) -> "CountOutcome":
        """Take the problem's outcome and offset, and refuse a negative outcome."""
        values = outcome_of(problem)
        if values.min() < 0:
            advice = "Leave out the negative rows, or use ols."
            raise refuse_outcome(problem, "an outcome that is never negative", advice)
        node = next(map(parse_expression, problem.spec.estimator.expressions), None)
        offset = np.zeros(len(values)) if node is None else problem.sample.numbers(node)
        if np.ptp(offset) > 300:
            cause = f"the offset {node} is too large to be a logarithm"
            raise UserError(cause, "Give it as `exposure`, whose log is taken.", about="offset")
        return cls(problem, values, offset, node)

    @property
    def sample(self) -> Sample:
        """The rows that the counts belong to."""
        return self.problem.sample

    @property
    def baseline(self) -> float:
        """The intercept of the Poisson model that has no other term."""
        top = float(self.offset.max())
        means = (self.sample.mean(values) for values in (self.values, np.exp(self.offset - top)))
        return math.log(next(means)) - math.log(next(means)) - top

    @property
    def first_index(self) -> Array:
        """Where a search starts, without the offset: halfway from the baseline to the data."""
        expected = np.exp(self.baseline + self.offset)
        return np.asarray(np.log((self.values + expected) / 2) - self.offset)

    def poisson_statistics(self, index: Array, parameters: int) -> Statistics:
        """Give the Poisson model's statistics of fit at the linear `index`."""
        sample = self.sample
        constant = sample.mean(special.gammaln(self.values + 1))
        own, null = (
            sample.nobs * (sample.mean(self.values * whole - np.exp(whole)) - constant)
            for whole in (index + self.offset, self.baseline + self.offset)
        )
        return fit_statistics(sample, own, null, parameters)

    def fit(
        self,
        equation: Equation,
        terms: Sequence[str],
        parameters: Array,
        whitened: tuple[Array, Scores],
        statistics: Statistics,
        index: Array,
    ) -> Fit:
        """Make the `Fit` of a model whose mean is the exponential of `index` plus the offset."""
        statistics = statistics | {"outcome_mean": self.sample.mean(self.values)}
        responses = [Response((Index(equation.columns, 0, self.node),), exponential)]
        fit = finished(self.problem, equation, terms, parameters, whitened, statistics, responses)
        return replace(fit, fitted=lambda: np.exp(index + self.offset))
