"""Randomisation inference: the coefficient when the treatment is dealt out again at random."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from asprinted.analyses.charts import null_distribution
from asprinted.analyses.diagnostics.assignment import Assignment
from asprinted.analyses.diagnostics.partial import basis_of, others, residualised, within
from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.columns.values import Groups, aligned, restored, values_of
from asprinted.errors import UserError
from asprinted.estimators.batch import fit_one
from asprinted.formula.tree import variables
from asprinted.records import Finding
from asprinted.study.analyses.diagnostics import Permutation
from asprinted.variance.draws import over_draws
from asprinted.wording import named, p_is

USUAL_DRAWS, FEWEST_DRAWS = 1_999, 99
# Rows reshuffled in all: what the default number of draws aims at, and what it may reach.
USUAL_WORK, MOST_WORK = 300_000_000, 1_000_000_000
MOST_COPIES = 20_000_000


def run(model: FittedModel, options: Permutation) -> Finding:
    """p = (1 + draws at least as far from zero) / (1 + draws)."""
    term, observed = model.treatment, model.estimate
    if model.treatment_term in model.spec.formula.endogenous:
        cause = f"{term} is instrumented, so it was not assigned at random"
        raise UserError(cause, "Permute the instrument, in a model of the outcome on it.")
    shuffled = model if options.by else _with_copies_listed(model)
    formula, source = model.spec.formula, set(model.treatment_term.variables)
    rest = replace(formula, terms=tuple(t for t in formula.terms if t != model.treatment_term))
    quick = model.is_least_squares and not source & set(variables(*rest.nodes[1:]))
    plan, compute, cost = (_projected if quick else _refitted)(shuffled, options)
    reps = options.reps or _affordable(cost)
    draws = over_draws(reps, 24 * cost, compute)
    draws = draws[~np.isnan(draws)]
    if len(draws) < reps / 2:
        raise UserError("most reshuffles leave no estimate", "Check `by` and `within`.")
    if np.allclose(draws, observed, rtol=1e-9, atol=0):
        raise UserError("reshuffling leaves the treatment as it is", "Check `by` and `within`.")
    extreme = int((abs(draws) >= abs(observed) * (1 - 1e-10)).sum())
    p_value = (1 + extreme) / (1 + len(draws))
    notes = ["The test holds if the treatment was assigned at random in the way that is stated."]
    if len(draws) < reps:
        notes.append(f"{reps - len(draws):,} reshuffles gave no estimate and are left out.")
    if not options.reps and reps < USUAL_DRAWS:
        notes.append("The number of reshuffles is lowered to fit their cost; reps raises it.")
    caption = "The coefficient over reshuffles of the treatment"
    return Finding(
        title="Permutation test",
        sentence=f"When {named(term)} is reshuffled {plan.words}, {extreme:,} of {len(draws):,}"
        f" draws give a coefficient as far from zero as the real one ({p_is(p_value)}; by the"
        f" model's standard error, {p_is(model.row(term)['p_value'])}).",
        numbers={term: {"p_value": p_value, "reps": len(draws)}},
        needs_look=model.is_significant and p_value > max(model.alpha, 1 / (1 + len(draws))),
        charts=(null_distribution(caption, f"Coefficient of {named(term)}", draws, observed),),
        notes=tuple(notes),
        section="robustness",
    )


def _affordable(cost: int) -> int:
    if FEWEST_DRAWS * cost > MOST_WORK:
        cause = f"even {FEWEST_DRAWS} reshuffles would take long on this model"
        raise UserError(cause, "Give `reps` to run them all the same.")
    return int(np.clip(USUAL_WORK // (100 * cost) * 100 - 1, FEWEST_DRAWS, USUAL_DRAWS))


def _with_copies_listed(model: FittedModel) -> FittedModel:
    """Each copy of a row was assigned on its own."""
    sample = model.source
    if sample.copies is None:
        return model
    if sample.nobs > MOST_COPIES:
        cause = f"the frequency weights stand for more than {MOST_COPIES:,} rows to reshuffle"
        raise UserError(cause, "Reshuffle clusters with `by`.")
    rows = np.repeat(sample.rows, sample.copies.astype(np.intp))
    data = replace(sample.data, frame=sample.data.frame.iloc[rows].reset_index(drop=True))
    return FittedModel(fit_one(data, replace(model.spec, weights=None, subset=None)))


def _projected(
    model: FittedModel, options: Permutation
) -> tuple[Assignment, Callable[[range], Array], int]:
    """b = d'e / (d'd − |Q'd|²), where Q spans the other columns and e is y net of them."""
    sample, factor, rest = model.sample, model.fit.problem.factor, others(model)
    dose = model.values(model.treatment_column)
    if sample.absorbed is not None or any(not column.factors for column in rest):
        dose = dose - dose.mean()
    plan = Assignment.of(sample, dose, options, model.spec.seed)
    basis, (outcome,) = (
        basis_of(factor, rest),
        residualised(factor, [model.fit.problem.outcome], rest),
    )
    q, mass, root = factor.q, sample.weights, sample.root_weights
    # Without effects to absorb from each draw, the sums within each cell are all that it needs.
    cells = None if plan.cells is None or sample.absorbed else Groups(plan.cells, plan.table.size)
    if cells:
        q = np.column_stack([cells.sum(column * root) for column in q.T])
        mass = cells.sizes if mass is None else cells.sum(mass)
    floor = 1e-10 * sample.nobs * float(np.mean(dose**2))

    def compute(block: range) -> Array:
        doses = np.empty((len(block), len(q)))
        for row, draw in zip(doses, block, strict=True):
            row[:] = plan.dealt(draw) if cells else plan.rows(draw)
        doses = within(sample, doses.T).T
        squares = np.einsum("ij,ij->i", doses, doses if mass is None else doses * mass)
        moments = (doses if cells or mass is None else doses * root) @ q
        left = squares - ((moments @ basis) ** 2).sum(axis=1)
        return np.asarray(moments @ outcome / np.where(left > floor, left, np.nan))

    return plan, compute, len(q) * model.effort


def _refitted(
    model: FittedModel, options: Permutation
) -> tuple[Assignment, Callable[[range], Array], int]:
    """The source variable is reshuffled, so that its powers and interactions follow it."""
    sample, term, names = model.source, model.treatment, model.treatment_term.variables
    if len(names) != 1:
        cause = f"the treatment {term} is made of several variables that other terms use too"
        raise UserError(cause, "Derive it as one column.")
    frame, spec = sample.data.frame, replace(model.spec, subset=None)
    (whole,), levels = aligned([values_of(frame[names[0]])])
    plan = Assignment.of(sample, whole[sample.rows], options, spec.seed)

    def one(draw: int) -> float:
        column = whole.copy()
        column[sample.rows] = plan.rows(draw)
        changed = frame.assign(**{names[0]: pd.Series(restored(column, levels), frame.index)})
        try:
            return FittedModel(fit_one(replace(sample.data, frame=changed), spec, sample)).estimate
        except UserError:
            return np.nan

    cost = 5 * (len(sample) + 10_000) * model.effort
    return plan, lambda block: np.array([one(draw) for draw in block]), cost
