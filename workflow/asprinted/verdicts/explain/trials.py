"""A model's numbers under a cause. The fit is reused wherever only the variance changes."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from asprinted.analyses.fit_statistics import fit_statistics
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.run import analyse
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.estimators.batch import fit_one
from asprinted.formula.tree import Name
from asprinted.model.fit import Fit
from asprinted.model.spec import Spec
from asprinted.numbers import Address
from asprinted.records import Statistics
from asprinted.study.analyses import Analysis
from asprinted.study.standard_errors import Hac
from asprinted.variance.registry import absorbed_constant, infer
from asprinted.verdicts.explain.causes import Cause

Lookup = Callable[[Address], float | None]
# Analyses that are cheap enough to run again for each cause.
RERUN = {
    "slope",
    "predict",
    "combine",
    "test",
    "placebo",
    "stability",
    "first_stage",
    "overidentification",
    "hausman",
    "balance",
    "chow",
    "mediation",
    "sensitivity",
}


class Trials:
    """One model, fitted as declared and then under one cause after another."""

    def __init__(self, data: Dataset, spec: Spec, analyses: Iterable[Analysis]) -> None:
        self.data, self.spec = data, spec
        self.analyses = {item.label: item for item in analyses if item.type in RERUN}
        self.declared = fit_one(data, spec)
        self._last: tuple[object, Fit | UserError] | None = None

    def _fit(self, cause: Cause, spec: Spec) -> Fit:
        """Only the last refit is kept, so causes that share one should come together."""
        key = (
            repr({name: value for name, value in cause.keys.items() if name != "among"}),
            "among" in cause.keys,
        )
        if not cause.keys:
            fit: Fit | UserError = self.declared
        elif self._last is not None and self._last[0] == key:
            fit = self._last[1]
        else:
            try:
                fit = fit_one(self.data, replace(spec, se=self.spec.se))
            except UserError as error:
                fit = error
            self._last = key, fit
        if isinstance(fit, UserError):
            raise fit
        gaps = any(fit.sample.has_gaps(Name(name)) for se in spec.se for name in se.columns)
        if gaps or (spec.estimator.traits.follows_errors and spec.se[0] != self.spec.se[0]):
            return fit_one(self.data, spec)
        problem = fit.problem
        return replace(fit, problem=replace(problem, spec=spec, shared=lambda: problem.qr))

    def under(self, cause: Cause, label: str) -> Lookup:
        """Give a function that computes the model's numbers under a cause, by address and on
        demand. It gives None for those that rest on draws.

        Raises `UserError` where the cause does not apply to the model.
        """
        errors = tuple(
            cause.se.model_copy(update={"name": label}) if cause.se and se.label == label else se
            for se in self.spec.se
        )
        fit = self._fit(cause, replace(self.spec, **cause.keys, se=errors))
        by_label = {se.label: se for se in errors}
        inference = cache(lambda name: infer(fit, by_label[name]))
        coefficients = cache(lambda name: inference(name).coefficients())
        first: list[str] = []

        def is_estimated(term: str) -> bool:
            return term in fit.terms and term not in fit.omitted

        def coefficient(name: str, term: str) -> dict[str, Statistics]:
            """Most causes fail at the first term, whose variance alone costs less than all."""
            first.append(term)
            if term != first[0] or not is_estimated(term):
                return coefficients(name)
            se = by_label[name]
            whitens = isinstance(se, Hac) and (
                fit.spec.rules.prewhitens if se.prewhite is None else se.prewhite
            )
            alone = isinstance(se, Hac) and se.lags is not None and not whitens
            return infer(fit.only(term) if alone else fit, se, only=term).coefficients()

        headline = cache(lambda: fit_statistics(inference(errors[0].label)))
        finding = cache(lambda name: analyse(FittedModel(fit), self.analyses[name]).numbers)

        def lookup(at: Address) -> float | None:
            if at.analysis == "coef" and at.term == "Intercept" and fit.sample.fixed_effects:
                constant = absorbed_constant(fit, by_label[at.se])
                return constant.get(at.term, {}).get(at.statistic, math.nan)
            if at.analysis == "fit" and at.statistic in fit.statistics:
                # Under absorbed effects the convention defines R² and sigma.
                is_own = not fit.sample.fixed_effects or errors[0].resamples
                return (fit.statistics if is_own else headline())[at.statistic]
            if at.analysis == "coef" and at.statistic == "estimate":
                return (
                    float(fit.coef[fit.terms.index(at.term)]) if is_estimated(at.term) else math.nan
                )
            is_known = at.analysis in ("coef", "fit", *self.analyses)
            if not is_known or by_label.get(at.se, errors[0]).resamples:
                return None
            if at.analysis == "fit":
                return headline().get(at.statistic, math.nan)
            terms = coefficient(at.se, at.term) if at.analysis == "coef" else finding(at.analysis)
            return terms.get(at.term, {}).get(at.statistic, math.nan)

        return lookup
