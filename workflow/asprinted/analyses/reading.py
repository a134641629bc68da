"""The treatment's effect, read out in its units."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from asprinted.analyses.fitted import Fitted
from asprinted.analyses.margins.averages import Averages, Estimate, responses_of
from asprinted.analyses.margins.delta import inferred, sole_coefficient
from asprinted.analyses.margins.scenario import Scenario
from asprinted.analyses.margins.sources import (
    Source,
    is_binary,
    source_of,
    stands_alone,
    unwrapped,
)
from asprinted.estimators.design import matrix
from asprinted.language.formula import Term
from asprinted.language.tree import Call, Name, Node, level_name, plain
from asprinted.records import Finding, Statistics
from asprinted.wording import figure, named, percent

MOST_IN_WORDS = 3


@dataclass(frozen=True)
class Reading:
    """`numbers` are slopes or contrasts of `outcome`: of its level, logarithm or probability.

    `steps` says, by term, what is compared. `per_cent` is whether that is 1% more.
    """

    outcome: str
    scale: Literal["level", "log", "probability"]
    numbers: dict[str, Statistics]
    steps: dict[str, str]
    per_cent: bool = False
    averaged: bool = False

    def size(self, effect: float) -> float:
        """In the units of the sentence."""
        if self.scale == "log":
            return effect if self.per_cent else 100 * math.expm1(min(effect, 700))
        return effect * (100 if self.scale == "probability" else 1) / (100 if self.per_cent else 1)

    def amount(self, size: float) -> str:
        unit = {"level": "", "log": "%", "probability": " percentage points"}[self.scale]
        return figure(size) + unit


def effect(model: Fitted) -> Finding | None:
    if (reading := read(model)) is None:
        return _interaction(model)
    said = [_clause(reading, term, model.spec.level) for term in reading.steps]
    shown = "; ".join(said[:MOST_IN_WORDS])
    lead = f"On average, {shown}" if reading.averaged else shown[0].upper() + shown[1:]
    more = " The other levels are in the table of numbers." if len(said) > MOST_IN_WORDS else ""
    return Finding(
        title="The treatment's effect",
        sentence=f"{lead}.{more}",
        numbers=reading.numbers,
        section="effects",
    )


def _clause(reading: Reading, term: str, level: float) -> str:
    row = reading.numbers[term]
    size, low, high = (reading.size(row[name]) for name in ("estimate", "conf_low", "conf_high"))
    sign = "%" if reading.scale == "log" else ""
    interval = f"{percent(level)} interval {figure(low)}{sign} to {figure(high)}{sign}"
    return (
        f"{reading.steps[term]} is associated with a difference of {reading.amount(size)}"
        f" in {reading.outcome} ({interval if math.isfinite(low) else 'no interval'})"
    )


def _logged(node: Node) -> Node | None:
    node = unwrapped(node)
    return node.arguments[0] if isinstance(node, Call) and node.function == "log" else None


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


def read(model: Fitted) -> Reading | None:
    """None where the treatment is not one variable of a model that predicts."""
    return model.sample.memo(("reading", model), lambda: _read(model))


def _read(model: Fitted) -> Reading | None:
    fit, treatment = model.fit, model.spec.treatment
    if treatment is None or not responses_of(fit):
        return None
    whole = Averages.all_of(fit)[-1]
    averages = whole.in_logs or whole
    if (source := treatment_source(averages, treatment)) is None:
        return None
    estimates = source.effects(averages, Scenario(averages.sample))
    numbers = inferred(model.inference, estimates)
    outcome, scale = _outcome(whole)
    inner = None if source.contrasts else _logged(source.node)
    steps = {term: _contrast(source, term) for term in source.contrasts} or {
        source.name: _step(source.node, inner)
    }
    averaged = not all(sole_coefficient(model.inference, found) for found in estimates.values())
    return Reading(outcome, scale, numbers, steps, inner is not None, averaged)


def _outcome(averages: Averages) -> tuple[str, Literal["level", "log", "probability"]]:
    fit = averages.fit
    name, inner = named(fit.problem.outcome.name), _logged(fit.spec.formula.outcome)
    if averages.response.level:
        return f"the probability that {name} is {averages.response.level}", "probability"
    if averages.in_logs:
        return f"the mean of {name}", "log"
    if inner is not None:
        return named(plain(inner)), "log"
    if is_binary(matrix([fit.problem.outcome], averages.sample)[:, 0]):
        event = fit.problem.outcome.factors[0][1]
        return f"the probability of {name}" + (f" = {event}" if event else ""), "probability"
    return name, "level"


def _step(node: Node, logged: Node | None) -> str:
    if logged is not None:
        return f"1% more of {named(plain(logged))}"
    if isinstance(node, Call) and node.function == "standardize":
        return f"one standard deviation more of {named(plain(node.arguments[0]))}"
    return f"one unit more of {named(plain(node))}"


def _contrast(source: Source, term: str) -> str:
    start, end = map(level_name, source.contrasts[term])
    return f"a value of {end} rather than {start} for {named(source.name)}"


def _interaction(model: Fitted) -> Finding | None:
    """A treatment that is a product is read as a difference of slopes."""
    fit, treatment = model.fit, model.spec.treatment
    terms = [term for term in fit.treatment_terms if term in fit.terms]
    if treatment is None or len(treatment.parts) != 2 or len(terms) != 1 or not responses_of(fit):
        return None
    if sum(treatment.key <= term.key for term in model.spec.formula.regressors) > 1:
        return None
    whole = Averages.all_of(fit)[-1]
    outcome = named(fit.problem.outcome.name)
    outcome = outcome if whole.is_linear else f"the model's index for {outcome}"
    place = fit.index(terms[0])
    found = Estimate(fit.coef[place], np.eye(len(fit.coef))[place])
    row = inferred(model.inference, {terms[0]: found})[terms[0]]
    first, second = treatment.parts
    source = fit.columns[place].factors[1][1]
    binary = is_binary(whole.sample.values(second.node))
    step = f"{named(second.name)} being {level_name(source or 1.0)}"
    step = step if binary or source is not None else _step(second.node, None)
    reading = Reading(
        f"the slope of {outcome} on {named(first.name)}", "level", {terms[0]: row}, {terms[0]: step}
    )
    clause = _clause(reading, terms[0], model.spec.level)
    return Finding(
        title="The treatment's effect",
        sentence=f"{clause[0].upper()}{clause[1:]}.",
        numbers=reading.numbers,
        section="effects",
    )
