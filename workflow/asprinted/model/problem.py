"""A specification laid out on its sample: what an estimator is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.model.design_matrix import INTERCEPT, Column, layout, matrix, outcome_column
from asprinted.model.identification import Identified, identify
from asprinted.model.sample import Sample
from asprinted.model.shared_qr import SharedQR
from asprinted.model.spec import Spec
from asprinted.study.estimators import OLS


@dataclass(frozen=True, eq=False)
class Problem:
    """What an estimator is given: a specification's columns on its sample.

    `exogenous` has the intercept first, if there is one, and `instruments` are the excluded ones.

    `given` holds values that stand in for a column's own, such as its differences.
    In an `auxiliary` regression the later of two collinear columns is omitted, treatment or not.
    """

    spec: Spec
    sample: Sample
    outcome: Column
    exogenous: tuple[Column, ...]
    endogenous: tuple[Column, ...] = ()
    instruments: tuple[Column, ...] = ()
    shared: Callable[[], SharedQR] | None = None
    given: Mapping[Column, Array] = field(default_factory=dict)
    auxiliary: bool = False

    @classmethod
    def of(cls, spec: Spec, sample: Sample) -> "Problem":
        """Lay the specification's formula out as columns on the sample."""
        formula = spec.formula
        constant = formula.intercept or bool(formula.fixed_effects)
        own = layout(formula.terms, constant, sample)
        endogenous, instruments = (
            tuple(layout(formula.terms + terms, constant, sample)[len(own) :]) if terms else ()
            for terms in (formula.endogenous, formula.instruments)
        )
        exogenous = (
            (INTERCEPT, *own) if formula.intercept and not formula.fixed_effects else tuple(own)
        )
        names = [column.name for column in exogenous + endogenous]
        if len(set(names)) < len(names):
            name = next(name for name in names if names.count(name) > 1)
            raise UserError(f"two terms are both called {name}", "Keep one.", about="formula")
        outcome = outcome_column(formula.outcome, sample)
        return cls(spec, sample, outcome, exogenous, endogenous, instruments)

    @property
    def regressors(self) -> tuple[Column, ...]:
        """The columns that get a coefficient: the exogenous ones, and then the endogenous."""
        return self.exogenous + self.endogenous

    @property
    def columns(self) -> tuple[Column, ...]:
        """Every column that the estimator may need, the instruments and the outcome included."""
        return (*self.exogenous, *self.instruments, *self.endogenous, self.outcome)

    @cached_property
    def qr(self) -> SharedQR:
        """The QR of the columns, which other models on this sample may share."""
        return (
            self.shared() if self.shared else SharedQR(self.sample, self.columns, given=self.given)
        )

    @cached_property
    def identified(self) -> Identified:
        """The regressors that are kept, and the treatment's columns that get no estimate."""
        return self.identify(self.regressors)

    def identify(self, columns: Sequence[Column]) -> Identified:
        """Choose the independent ones among `columns`, which this problem's QR holds."""
        return identify(self.qr, columns, None if self.auxiliary else self.spec.treatment)

    def on(self, sample: Sample) -> "Problem":
        """Give the same problem on some of its rows, or with other weights."""
        kept = np.searchsorted(self.sample.rows, sample.rows) if self.given else None
        given = {column: values[kept] for column, values in self.given.items()}
        return replace(self, sample=sample, shared=None, given=given)

    def values(self, column: Column) -> Array:
        """Give the column (n,) as the estimator sees it, before any effects are absorbed."""
        return self.given[column] if column in self.given else matrix([column], self.sample)[:, 0]

    def regression(self, outcome: Column, regressors: Sequence[Column]) -> "Problem":
        """Set up an auxiliary least-squares regression among this problem's columns, which shares
        its QR.
        """
        spec = replace(self.spec, estimator=OLS)
        return Problem(
            spec,
            self.sample,
            outcome,
            tuple(regressors),
            shared=lambda: self.qr,
            given=self.given,
            auxiliary=True,
        )
