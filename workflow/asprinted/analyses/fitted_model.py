"""A fitted model with its headline standard error: what every analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.batch import estimate, fit_all
from asprinted.formula.terms import Term
from asprinted.formula.tree import variables
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.fit import Fit
from asprinted.model.fixed_effects import QUICK_LEVELS
from asprinted.model.problem import Problem
from asprinted.model.sample import Sample
from asprinted.model.scores import IndexScores
from asprinted.model.spec import Spec
from asprinted.records import INFERENCE, Statistics
from asprinted.study.estimators.linear import LeastSquares
from asprinted.study.standard_errors import Conley, Hac, StandardError, Survey
from asprinted.variance.hc import full_leverage
from asprinted.variance.inference import Inference
from asprinted.variance.registry import infer, is_separable

OLS = LeastSquares(type="ols")


@dataclass(frozen=True, eq=False)
class FittedModel:
    fit: Fit

    @property
    def spec(self) -> Spec:
        return self.fit.spec

    @property
    def sample(self) -> Sample:
        return self.fit.sample

    @cached_property
    def inference(self) -> Inference:
        return infer(self.fit, self.spec.se[0])

    @property
    def alpha(self) -> float:
        return 1 - self.spec.level

    @property
    def treatment_term(self) -> Term:
        if self.spec.treatment is None:
            raise UserError("the model has no treatment", "Give it a `treatment`.")
        return self.spec.treatment

    @property
    def treatment(self) -> str:
        """The name of the treatment's one coefficient."""
        name, terms = self.treatment_term.name, self.fit.treatment_terms
        if len(terms) != 1:
            cause = f"the treatment {name} has {len(terms)} coefficients, and this follows one"
            raise UserError(cause, "Derive a 0/1 column for the level of interest.")
        return terms[0]

    @property
    def treatment_column(self) -> Column:
        self.fit.index(self.treatment)
        for column in self.fit.columns:
            if column.name == self.treatment:
                return column
        cause = f"under {self.spec.estimator.type} the treatment is not a column of a regression"
        raise UserError(cause, "Ask for this on the same model fitted by ols.")

    @property
    def controls(self) -> tuple[Term, ...]:
        return self.spec.formula.controls(self.treatment_term)

    @property
    def estimate(self) -> float:
        """The treatment's coefficient."""
        return float(self.fit.coef[self.fit.index(self.treatment)])

    @cached_property
    def is_significant(self) -> bool:
        return self.row(self.treatment)["p_value"] < self.alpha

    @property
    def is_least_squares(self) -> bool:
        return self.spec.estimator.type == "ols" and not self.spec.formula.endogenous

    @property
    def fits_exactly(self) -> bool:
        return self.fit.statistics.get("r2", 0) > 1 - 1e-15

    @property
    def constant(self) -> list[Column]:
        """What an auxiliary regression needs to be centred. Absorbed effects have done it."""
        return [] if self.sample.absorbed else [INTERCEPT]

    @property
    def clusters(self) -> tuple[str, ...] | None:
        """The columns that the headline error clusters on. None where it has other dependence."""
        se, effects = self.spec.se[0], self.spec.formula.effects
        if se.type == "robust" and self.fit.rule.robust == "first_effect":
            names = variables(*effects[0].groups) if effects else [str(self.spec.panel.unit)]
            return tuple(names) if len(names) == 1 else None
        if isinstance(se, Survey):
            return (se.psu,) if se.psu else ()
        by: tuple[str, ...] = getattr(se, "by", ())
        if isinstance(se, Hac | Conley) or getattr(se, "block", None):
            return None
        # Each row of these estimators stands for a whole unit or period.
        rows = {"between": self.spec.panel.unit, "fama_macbeth": self.spec.panel.time}
        return by or tuple(filter(None, [rows.get(self.spec.estimator.type)]))

    @property
    def effort(self) -> int:
        """Roughly what a refit costs for each row, with plain least squares as one."""
        absorbed = self.sample.absorbed
        hard = 10 if absorbed and absorbed.minor_levels > QUICK_LEVELS else 1
        iterated = 1 if self.spec.estimator.type == "ols" else 5
        return (1 + len(self.spec.formula.effects) ** 2) * hard * iterated

    @property
    def index_scores(self) -> IndexScores:
        if not isinstance(self.fit.scores, IndexScores):
            cause = f"{self.spec.estimator.type} has no residual and leverage for each row"
            raise UserError(cause, "Remove the analysis.")
        return self.fit.scores

    @property
    def leverage(self) -> Array:
        """(n,): of one copy of each row, absorbed effects included."""
        copies = 1.0 if self.sample.copies is None else self.sample.copies
        return np.asarray(full_leverage(self.fit, self.index_scores) / copies)

    @property
    def is_transformed(self) -> bool:
        """Whether the estimator differences or averages the data's rows before it fits them."""
        return bool(self.fit.problem.given or self.sample.origin)

    @property
    def source(self) -> Sample:
        """The data's own rows, before any such change."""
        return self.sample.origin or self.sample

    @property
    def untransformed(self) -> "FittedModel":
        return self.refit([replace(self.spec, estimator=OLS)])[0] if self.is_transformed else self

    def values(self, column: Column) -> Array:
        return self.fit.problem.values(column)

    def regress(self, outcome: Column, regressors: Sequence[Column]) -> "FittedModel":
        """Least squares among the model's columns, with its rows, weights, effects and errors."""
        return FittedModel(
            estimate(self.fit.problem.regression(outcome, [*self.constant, *regressors]))
        )

    def variant(self, spec: Spec) -> "FittedModel":
        """With fewer terms. Least squares then needs no new factorisation."""
        if spec.estimator.type == "ols":
            problem, factor = Problem.of(spec, self.sample), self.fit.problem.factor
            if all(column in factor.place for column in problem.columns):
                return FittedModel(estimate(replace(problem, shared=lambda: factor)))
        return self.refit([spec])[0]

    def under(self, se: StandardError) -> "FittedModel":
        """The same fit with another standard error as its headline."""
        problem, panel = self.fit.problem, self.spec.panel
        spec = replace(self.spec, se=(se.in_panel(panel.unit, panel.time),))
        return FittedModel(
            replace(self.fit, problem=replace(problem, spec=spec, shared=lambda: problem.factor))
        )

    def row(self, term: str) -> Statistics:
        """Inference for one coefficient."""
        self.fit.index(term)
        se = self.spec.se[0]
        shared = "inference" in vars(self) or not is_separable(se)
        inference = replace(self.inference, only=term) if shared else infer(self.fit, se, term)
        found = inference.coefficients()
        return {name: found[term][name] for name in INFERENCE}

    def refit(self, specs: Sequence[Spec]) -> list["FittedModel"]:
        """Variants on this model's rows, less any for which they lack a value. They share work."""
        fits = dict(fit_all(self.sample.data, specs, within=self.sample))
        found = []
        for _, fit in sorted(fits.items()):
            if isinstance(fit, UserError):
                raise fit
            found.append(FittedModel(fit))
        return found
