"""What the options of every estimator have in common, and the traits that describe it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from asprinted.errors import UserError, listing
from asprinted.formula.terms import Formula
from asprinted.study.fields import Options
from asprinted.study.standard_errors import StandardError

WeightKind: TypeAlias = Literal["frequency", "inverse_variance", "sampling"]


@dataclass(frozen=True)
class Traits:
    """What an estimator takes and what it is. Other code asks these, and never for its name.

    instruments    whether the formula may have instruments, or must
    absorbs        whether the formula may have absorbed effects
    weights        the kinds of weight that it takes
    errors         the kinds of standard error that are valid for it; None for all
    analyses       the analyses that are defined for it; None for all
    panel          the key of the model's `panel` that it needs
    row            what a row of its fit stands for: one of the data, a change from the period
                   before, or a whole unit or period of the panel
    least_squares  whether it is least squares (or 2SLS) on the rows as they are, or on rows that
                   it has transformed
    refits_by_products  whether a resample needs only the reweighted cross-products of its rows
    follows_errors      whether the estimate itself depends on the first standard error
    ratio          what exp(b) is called, where it has a meaning
    """

    instruments: Literal["refused", "allowed", "needed"] = "refused"
    absorbs: bool = False
    weights: tuple[WeightKind, ...] = ("frequency", "inverse_variance", "sampling")
    errors: tuple[str, ...] | None = None
    analyses: tuple[str, ...] | None = None
    panel: Literal["unit", "time"] | None = None
    row: Literal["observation", "change", "unit", "period"] = "observation"
    least_squares: Literal["plain", "transformed"] | None = None
    refits_by_products: bool = False
    follows_errors: bool = False
    ratio: str | None = None


class EstimatorOptions(Options):
    """The keys of an estimator. `TRAITS` has an entry for each `type` that the class takes."""

    TRAITS: ClassVar[Mapping[str, Traits]]
    type: str

    @property
    def traits(self) -> Traits:
        return self.TRAITS[self.type]

    @property
    def expressions(self) -> tuple[str, ...]:
        """What a row needs a value for, beside the formula."""
        return ()

    @property
    def parameters(self) -> tuple[str, ...]:
        """Its terms, where they are not the formula's. One of them may be the `treatment`."""
        return ()

    def check_model(
        self,
        formula: Formula,
        weights: WeightKind | None,
        panel: Mapping[str, str | None],
        errors: Iterable[StandardError],
    ) -> None:
        """Refuse a model that has something which this estimator does not take, or lacks one."""
        traits, kind = self.traits, self.type
        if formula.endogenous and traits.instruments == "refused":
            advice = "Use ols, which is then two-stage least squares."
            raise UserError(f"{kind} takes no instruments", advice, about=kind)
        if not formula.endogenous and traits.instruments == "needed":
            advice = "Write y ~ controls | endogenous ~ instruments."
            raise UserError(f"{kind} needs instruments", advice, about=kind)
        if formula.effects and not traits.absorbs:
            advice = "If each group is large, write its effects as C(g) among the terms."
            raise UserError(f"{kind} takes no absorbed effects", advice, about=kind)
        if weights and weights not in traits.weights:
            advice = "Remove them, or use another estimator."
            raise UserError(f"{kind} takes no {weights} weights", advice, about="weights")
        if traits.panel and not panel[traits.panel]:
            advice = "Give the model panel: {unit: ..., time: ...}."
            raise UserError(f"{kind} needs to know the panel's {traits.panel}", advice, about=kind)
        for se in errors:
            self.check_error(se.type)

    def check_error(self, kind: str) -> None:
        """Refuse a kind of standard error that is not valid for this estimator."""
        valid = self.traits.errors
        if valid is not None and kind not in valid:
            cause = f"{kind} errors are not valid for {self.type}"
            raise UserError(cause, f"Choose from: {listing(valid, 20)}.", about=kind)

    def check_analysis(self, kind: str) -> None:
        """Refuse an analysis that is not defined for this estimator."""
        defined = self.traits.analyses
        if defined is not None and kind not in defined:
            cause = f"the analysis is not defined for {self.type}"
            advice = f"Ask for {kind} on a model fitted by ols, or for: {listing(defined)}."
            raise UserError(cause, advice, about=kind)
