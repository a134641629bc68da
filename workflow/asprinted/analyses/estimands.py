"""A model's effects of interest: what its audit, its grids and its families of tests follow.

There is one for each arm of the treatment. It is the arm's coefficient where that is its effect,
and otherwise, as beside the treatment's square or interactions, the average effect that the
report's first page gives.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asprinted.analyses.margins.averages import Averages, Estimate, responses_of
from asprinted.analyses.margins.relatives import hidden_relative
from asprinted.analyses.margins.scenario import Scenario
from asprinted.analyses.margins.sources import Source, source_of, stands_alone
from asprinted.arrays import Array
from asprinted.columns.values import is_binary
from asprinted.errors import UserError
from asprinted.formula.terms import Term
from asprinted.formula.tree import Name, variables
from asprinted.model.design_matrix import Column, is_categorical
from asprinted.model.fit import Fit


class Coefficient(NamedTuple):
    """An effect that is one term's coefficient."""

    term: str

    def of(self, fit: Fit) -> Estimate:
        gradient = np.zeros(len(fit.coef))
        gradient[place := fit.index(self.term)] = 1
        return Estimate(float(fit.coef[place]), gradient)


class AverageEffect(NamedTuple):
    """A slope or one contrast, averaged over the sample, as Stata's `margins, dydx()`."""

    source: Source

    def of(self, fit: Fit) -> Estimate:
        averages = averages_of(fit)

        def compute() -> Estimate:
            (found,) = self.source.marginal_effects(averages, Scenario(averages.sample)).values()
            return found

        offset = any(index.offset is not None for index in averages.response.indices)
        if fit.terms != tuple(fit.terms_of(fit.problem.regressors)) or offset:
            return compute()
        if not averages.is_linear:
            return compute()
        # In a linear index the weights depend on the sample alone, so a grid's fits share them.
        used = set(variables(self.source.node))
        tied = tuple(column for column in fit.columns if used & set(column.term.variables))
        places = [fit.index(column.name) for column in tied]
        key = ("weights", self.source.node, *self.source.contrasts.values(), tied)
        gradient = np.zeros(len(fit.coef))
        gradient[places] = averages.sample.memo(key, lambda: compute().gradient[places])
        return Estimate(float(gradient @ fit.coef), gradient)


class AverageInteraction(NamedTuple):
    """A product's coefficient, averaged over what it is crossed with, as d:post in d*post*age."""

    column: Column

    def of(self, fit: Fit) -> Estimate:
        own, rows = set(self.column.factors), Scenario(fit.sample.origin or fit.sample)
        gradient = np.zeros(len(fit.coef))
        for column in fit.problem.regressors:
            if own <= set(column.factors):
                rest = tuple(factor for factor in column.factors if factor not in own)
                weight = rows.shares @ rows.column(replace(column, factors=rest))
                gradient[fit.index(column.name)] = weight
        return Estimate(float(gradient @ fit.coef), gradient)


Estimand = Coefficient | AverageEffect | AverageInteraction


def averages_of(fit: Fit) -> Averages:
    """Give the prediction whose changes are effects: of an exponential mean, its logarithm."""
    whole = Averages.all_of(fit)[-1]
    return whole.in_logs or whole


def treatment_source(averages: Averages, treatment: Term) -> Source | None:
    """The treatment's own term if it can change alone, else the variable that it is made from."""
    if len(treatment.parts) > 1:
        return None
    node = treatment.parts[0].node
    discrete = treatment.parts[0].categorical or is_binary(averages.sample.values(node))
    if discrete or isinstance(node, Name) or stands_alone(averages, node):
        return source_of(averages, node)
    return (
        source_of(averages, Name(treatment.variables[0])) if len(treatment.variables) == 1 else None
    )


def relative_of_treatment(fit: Fit) -> str | None:
    """Give words for a column of the data that is the treatment's square or product, if any."""
    treatment = fit.spec.treatment
    if treatment is None or len(treatment.parts) > 1 or not responses_of(fit):
        return None
    return hidden_relative(averages_of(fit), treatment.parts[0].node)


def effects_of_interest(fit: Fit) -> dict[str, Estimand]:
    """Name the treatment's effects. One that the data do not identify refuses when it is read."""
    treatment = fit.spec.treatment
    if treatment is None:
        raise UserError("the model has no treatment", "Give it a `treatment`.")
    coefficients: dict[str, Estimand] = {term: Coefficient(term) for term in fit.treatment_terms}
    if not responses_of(fit) or _coefficients_are_effects(fit, treatment):
        return coefficients
    if len(treatment.parts) > 1:
        tied = _tied(fit, treatment)
        if len(tied) == 1 or len(fit.equations) > 1:
            return coefficients
        if all(treatment.key <= term.key for term in tied):
            own = (column for column in fit.problem.regressors if column.term == treatment)
            return {column.name: AverageInteraction(column) for column in own}
    # Finding the source takes passes over the rows, which a grid's fits can share.
    used = set(treatment.variables)
    own_terms = (term for term in fit.spec.formula.regressors if used & set(term.variables))
    key = ("source", treatment, fit.spec.estimator.type, fit.omitted, *own_terms)
    source = fit.sample.memo(key, lambda: treatment_source(averages_of(fit), treatment))
    if source is None:
        cause = f"{treatment.name} cannot change while the model's other terms stay as they are"
        raise UserError(cause, "Make one variable the treatment.", about="treatment")
    arms = {
        name: replace(source, contrasts={name: ends}) for name, ends in source.contrasts.items()
    }
    return {name: AverageEffect(arm) for name, arm in (arms or {source.name: source}).items()}


def _tied(fit: Fit, treatment: Term) -> list[Term]:
    """List the treatment, its powers and its interactions."""
    source = set(treatment.variables)
    return [term for term in fit.spec.formula.regressors if source <= set(term.variables)]


def _coefficients_are_effects(fit: Fit, treatment: Term) -> bool:
    """Whether the treatment enters once, and each arm's coefficient is against the reference.

    It is not if the model has no constant, or if an omitted arm has joined the reference.
    """
    if len(_tied(fit, treatment)) > 1:
        return False
    terms, formula = fit.treatment_terms, fit.spec.formula
    if len(terms) == 1 or not is_categorical(treatment.parts[0], fit.sample):
        return True
    return (formula.intercept or bool(formula.fixed_effects)) and not set(terms) & set(fit.omitted)


def at_coefficients(estimand: Estimand, fit: Fit, coefficients: Array) -> Array:
    """(D,): the effect, averaged over the same rows, at each of (D, k) other coefficients."""
    if isinstance(estimand, AverageEffect) and not averages_of(fit).is_linear:
        return np.array(
            [
                estimand.of(replace(fit, coef=coef)).value if np.isfinite(coef).all() else np.nan
                for coef in coefficients
            ]
        )
    value, gradient = estimand.of(fit)
    used = np.flatnonzero(gradient)
    rest = value - fit.coef[used] @ gradient[used]
    return np.asarray(coefficients[:, used] @ gradient[used] + rest)
