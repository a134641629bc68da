"""A specification laid out on its sample: what an estimator is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from asprinted.errors import UserError
from asprinted.estimators.design import INTERCEPT, Column, layout, outcome_column
from asprinted.estimators.factor import Factor
from asprinted.estimators.sample import Sample
from asprinted.estimators.spec import Spec


@dataclass(frozen=True, eq=False)
class Problem:
    """`exogenous` has the intercept first, if there is one. `instruments` are the excluded ones."""

    spec: Spec
    sample: Sample
    outcome: Column
    exogenous: tuple[Column, ...]
    endogenous: tuple[Column, ...] = ()
    instruments: tuple[Column, ...] = ()
    shared: Callable[[], Factor] | None = None

    @classmethod
    def of(cls, spec: Spec, sample: Sample) -> "Problem":
        formula = spec.formula
        constant = formula.intercept or bool(formula.effects)
        own = layout(formula.terms, constant, sample)
        endogenous, instruments = (
            tuple(layout(formula.terms + terms, constant, sample)[len(own) :]) if terms else ()
            for terms in (formula.endogenous, formula.instruments)
        )
        exogenous = (INTERCEPT, *own) if formula.intercept and not formula.effects else tuple(own)
        names = [column.name for column in exogenous + endogenous]
        if len(set(names)) < len(names):
            name = next(name for name in names if names.count(name) > 1)
            raise UserError(f"two terms are both called {name}", "Keep one.", about="formula")
        outcome = outcome_column(formula.outcome, sample)
        return cls(spec, sample, outcome, exogenous, endogenous, instruments)

    @property
    def regressors(self) -> tuple[Column, ...]:
        return self.exogenous + self.endogenous

    @property
    def columns(self) -> tuple[Column, ...]:
        return (*self.exogenous, *self.instruments, *self.endogenous, self.outcome)

    @cached_property
    def factor(self) -> Factor:
        return self.shared() if self.shared else Factor(self.sample, self.columns)

    def on(self, sample: Sample) -> "Problem":
        """The same columns on other rows or weights."""
        return replace(self, sample=sample, shared=None)
