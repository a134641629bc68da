"""A specification laid out on its sample: what an estimator is given."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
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

    @property
    def absorbed_parameters(self) -> int:
        """The number of parameters in the absorbed effects, as the convention counts them."""
        absorbed = self.sample.absorbed
        return absorbed.parameters(self.spec.rules.redundancy) if absorbed else 0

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

    def columns_for(self, arrays: Iterable[Array]) -> dict[Column, Array]:
        """Make a column for each array (n,), under a name that none of the problem's own has."""
        taken = {column.name for column in self.columns}
        names = (name for at in itertools.count(1) if (name := f"auxiliary_{at}") not in taken)
        return {Column(next(names), (), INTERCEPT.term): values for values in arrays}

    def with_arrays(self, exogenous: Sequence[Column], arrays: Mapping[Column, Array]) -> "Problem":
        """Give the problem with other exogenous columns, some of which are from `columns_for`."""
        given = {**self.given, **arrays}
        return replace(self, exogenous=tuple(exogenous), given=given, shared=None)

    def of_combination(self, weights: Mapping[Column, float]) -> "Problem":
        """Give the problem with a weighted sum of its QR's columns as the outcome.

        The sum lies in the span of that QR, so no row is factorised or absorbed again.
        """
        values = np.sum([self.values(column) * by for column, by in weights.items()], axis=0)
        (outcome,) = added = self.columns_for([values])
        qr = _WithCombination(self.qr, outcome, weights, values)
        return replace(self, outcome=outcome, given={**self.given, **added}, shared=lambda: qr)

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


class _WithCombination(SharedQR):
    """A QR with one more column, whose `values` are a weighted sum of those that it has."""

    def __init__(
        self, qr: SharedQR, column: Column, weights: Mapping[Column, float], values: Array
    ) -> None:
        vars(self).update(vars(qr))
        places, by = [qr.place[part] for part in weights], np.array(list(weights.values()))
        mean = qr.sample.mean(values)
        self.place = qr.place | {column: len(qr.means)}
        self.coordinates = np.column_stack([qr.coordinates, qr.coordinates[:, places] @ by])
        self.means = np.append(qr.means, mean)
        squares = qr.sample.nobs * qr.sample.mean((values - mean) ** 2)
        self.spreads = np.append(qr.spreads, squares**0.5)
        self.floors = np.append(qr.floors, qr.floors[places] @ abs(by))
