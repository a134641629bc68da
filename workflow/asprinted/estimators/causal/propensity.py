"""A 0/1 treatment and its propensity score: where matching and weighting start."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.columns.values import is_binary
from asprinted.errors import UserError
from asprinted.estimators.custom_fit import row_weights
from asprinted.estimators.likelihood import binary
from asprinted.estimators.likelihood.equation import equation_of
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.fit import Detail
from asprinted.model.problem import Problem
from asprinted.study.estimators.likelihood import Binary
from asprinted.wording import counted, format_number

# Stata's teffects stops at the same distance from 0 and 1.
CERTAIN = 1e-5
ESTIMANDS = {"ate": "average effect", "att": "average effect on the treated"}


@dataclass(frozen=True, eq=False)
class Propensity:
    """A fitted propensity score. `design` (n, k) spans the intercept and `controls`, and `bread` is
    the logit's on that design.
    """

    treatment: Column
    controls: tuple[Column, ...]
    treated: Array
    score: Array
    design: Array
    bread: Array


@dataclass(frozen=True, eq=False)
class Reweighting(Detail):
    """The `weights` (n,) by which an estimator makes the arms comparable. They sum to one in each
    arm. `method` is what a sentence calls the way that they were found.
    """

    propensity: Propensity
    weights: Array
    estimand: str
    method: str


def treatment_of(problem: Problem) -> tuple[Column, Array]:
    """Give the treatment's column and mark the treated rows. It must be 0 or 1."""
    kind, term = problem.spec.estimator.type, problem.spec.treatment
    if term is None:
        advice = "Name a 0/1 term of the formula as the model's `treatment`."
        raise UserError(f"{kind} needs a treatment", advice, about=kind)
    own = [column for column in problem.exogenous if column.term == term]
    values = problem.values(own[-1])
    if len(own) != 1 or not (is_binary(values) and np.ptp(values)):
        cause = f"the treatment {term.name} must be 0 in some rows and 1 in the others"
        raise UserError(cause, "Derive a 0/1 column, and check the subset.", about="treatment")
    return own[0], values == 1


def propensity_of(problem: Problem, estimand: str) -> Propensity:
    """Fit the propensity score by a logit of the treatment on the controls, and refuse scores at 0
    or 1.
    """
    spec, sample, kind = problem.spec, problem.sample, problem.spec.estimator.type
    treatment, treated = treatment_of(problem)
    others = [column for column in problem.exogenous if column not in (treatment, INTERCEPT)]
    if tied := [c for c in others if set(treatment.term.variables) <= set(c.term.variables)]:
        cause = f"under {kind} the other terms predict the treatment, and {tied[0].name} holds it"
        raise UserError(cause, "Take it out: the effect may vary already.", about="formula")
    if min(treated.sum(), (~treated).sum()) < 2:
        raise UserError(f"{kind} needs two rows in each arm", "Check the subset.", about=kind)
    choice = replace(
        problem.regression(treatment, [INTERCEPT, *others]),
        spec=replace(spec, estimator=Binary(type="logit")),
    )
    logit = binary.logit(choice)
    certain = len(sample) - len(logit.sample)
    # Summed column by column, so that rows with the same controls have exactly the same score.
    pairs = zip(logit.coef, logit.columns, strict=True)
    score = special.expit(sum(b * problem.values(column) for b, column in pairs))
    certain = certain or ((score > 1 - CERTAIN) | ((score < CERTAIN) & (estimand == "ate"))).sum()
    if certain:
        raise UserError(
            f"the controls all but decide the treatment of {counted(certain, 'row')}, for which"
            f" {kind} has no comparison (a score within {format_number(CERTAIN, 1)} of 0 or 1)",
            "Keep to rows that could be in either arm with `subset`, or use fewer controls.",
            about=kind,
        )
    equation = equation_of(choice)
    design = equation.design.T
    information = design.T @ (design * (row_weights(problem) * score * (1 - score))[:, None])
    bread = np.linalg.inv(information)
    return Propensity(treatment, equation.columns[1:], treated, score, design, bread)
