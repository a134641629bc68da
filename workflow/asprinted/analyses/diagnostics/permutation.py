"""Randomisation inference: the effect when the treatment is dealt out again at random."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from asprinted.analyses.charts import null_distribution
from asprinted.analyses.diagnostics.assignment import Assignment
from asprinted.analyses.diagnostics.partial import basis_of, residualised, within
from asprinted.analyses.each_arm import for_each_arm
from asprinted.analyses.estimands import HiddenEffectError, treatment_relatives
from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.columns.values import Groups, aligned, restored, values_of
from asprinted.errors import UserError
from asprinted.estimators.batch import fit_one
from asprinted.formula.tree import variables
from asprinted.model.fit import Fit
from asprinted.records import Finding
from asprinted.study.analyses.diagnostics import Permutation
from asprinted.variance.draws import Share, over_draws
from asprinted.wording import named, p_is

USUAL_DRAWS, FEWEST_DRAWS = 1_999, 99
# Rows reshuffled in all: what the default number of draws aims at, and what it may reach.
USUAL_WORK, MOST_WORK = 300_000_000, 1_000_000_000
MOST_COPIES = 20_000_000


def run(model: FittedModel, options: Permutation) -> Finding:
    """Test that the treatment has no effect, by reshuffling all its arms at once.

    p = (1 + draws at least as far from zero) / (1 + draws).
    """
    plan, compute, cost = _reshuffling(model, options)
    drawn = model.fit.draws.get(options)
    if drawn is None:
        drawn = over_draws(options.reps or _affordable(cost), 24 * cost, compute)
    draws = dict(zip(model.estimands, drawn.T, strict=True))
    return for_each_arm(model, lambda arm: _present(arm, draws[arm.treatment], plan, options))


def draw(fit: Fit, options: Permutation, share: Share) -> Array:
    """Give the effects (draws, arms) in one job's share of the reshuffles."""
    _, compute, cost = _reshuffling(FittedModel(fit), options)
    return over_draws(options.reps or _affordable(cost), 24 * cost, compute, share=share)


def _reshuffling(
    model: FittedModel, options: Permutation
) -> tuple[Assignment, Callable[[range], Array], int]:
    """The assignment, the function from draws' indices to their effects, and one draw's cost."""
    treatment, formula = model.treatment_term, model.spec.formula
    if treatment in formula.endogenous:
        cause = f"{treatment.name} is instrumented, so it was not assigned at random"
        raise UserError(cause, "Permute the instrument, in a model of the outcome on it.")
    if relatives := treatment_relatives(model.fit):
        cause = f"a reshuffle would leave a term as it is, since {relatives[0].words}"
        raise HiddenEffectError(cause)
    if np.isnan(_estimates(model, list(model.estimands))).all():
        model.estimands[next(iter(model.estimands))].of(model.fit)  # It raises the cause.
    shuffled = model if options.by else _with_copies_listed(model)
    rest = replace(formula, terms=tuple(term for term in formula.terms if term != treatment))
    alone = not set(treatment.variables) & set(variables(*rest.nodes[1:]))
    quick = model.is_least_squares and alone and not model.is_averaged
    quick &= len(treatment.parts) == 1 or len(model.estimands) == 1
    return (_projected if quick else _refitted)(shuffled, options)


def _present(model: FittedModel, draws: Array, plan: Assignment, options: Permutation) -> Finding:
    term, observed, reps = model.treatment, model.estimate, len(draws)
    draws = draws[~np.isnan(draws)]
    if len(draws) < reps / 2:
        raise UserError("most reshuffles leave no estimate", "Check `by` and `within`.")
    if np.allclose(draws, observed, rtol=1e-9, atol=0):
        raise UserError("reshuffling leaves the treatment as it is", "Check `by` and `within`.")
    extreme = int((abs(draws) >= abs(observed) * (1 - 1e-10)).sum())
    p_value = (1 + extreme) / (1 + len(draws))
    notes = ["The test holds if the treatment was assigned at random in the way that is stated."]
    if len(model.estimands) > 1:
        notes.append("All arms are reshuffled at once, so the null is that none has any effect.")
    if len(draws) < reps:
        notes.append(f"{reps - len(draws):,} reshuffles gave no estimate and are left out.")
    if not options.reps and reps < USUAL_DRAWS:
        notes.append("The number of reshuffles is lowered to fit their cost; reps raises it.")
    own, subject = model.effect_row()["p_value"], f"{model.noun} of {named(term)}"
    beside = "" if np.isnan(own) else f"; by the model's standard error, {p_is(own)}"
    caption = f"The {subject} over reshuffles of the treatment"
    return Finding(
        title="Permutation test",
        sentence=f"When {named(model.treatment_term.name)} is reshuffled {plan.words}, {extreme:,}"
        f" of {len(draws):,} draws put the {subject} as far from zero as the real one"
        f" ({p_is(p_value)}{beside}).",
        numbers={term: {"p_value": p_value, "reps": len(draws)}},
        needs_look=model.is_significant and p_value > max(model.alpha, 1 / (1 + len(draws))),
        charts=(null_distribution(caption, subject[0].upper() + subject[1:], draws, observed),),
        notes=tuple(notes),
        section="robustness",
    )


def _estimates(model: FittedModel, arms: list[str]) -> Array:
    """(arms,): the model's effects, with NaN for those that it does not identify."""
    found = np.full(len(arms), np.nan)
    for place, arm in enumerate(arms):
        with suppress(UserError):
            found[place] = model.following(arm).estimate
    return found


def _affordable(cost: int) -> int:
    if FEWEST_DRAWS * cost > MOST_WORK:
        cause = f"even {FEWEST_DRAWS} reshuffles would take long on this model"
        raise UserError(cause, "Give `reps` to run them all the same.")
    return int(np.clip(USUAL_WORK // (100 * cost) * 100 - 1, FEWEST_DRAWS, USUAL_DRAWS))


def _with_copies_listed(model: FittedModel) -> FittedModel:
    """Each copy of a row was assigned on its own."""
    sample = model.source
    if sample.freq_weights is None:
        return model
    if sample.nobs > MOST_COPIES:
        cause = f"the frequency weights stand for more than {MOST_COPIES:,} rows to reshuffle"
        raise UserError(cause, "Reshuffle clusters with `by`.")
    rows = np.repeat(sample.rows, sample.freq_weights.astype(np.intp))
    data = replace(sample.data, frame=sample.data.frame.iloc[rows].reset_index(drop=True))
    return FittedModel(fit_one(data, replace(model.spec, weights=None, subset=None)))


def _projected(
    model: FittedModel, options: Permutation
) -> tuple[Assignment, Callable[[range], Array], int]:
    """b = (D'D − D'QQ'D)⁻¹D'e, where Q spans the other columns and e is y net of them."""
    sample, qr = model.sample, model.fit.problem.qr
    own = [column for column in model.fit.columns if column.term == model.treatment_term]
    rest = [column for column in model.fit.columns if column not in own]
    dummies = np.array([model.values(column) for column in own])
    # Several arms are dealt out as one column of their numbers, the reference being 0.
    numbers = np.arange(1, len(own) + 1)
    dose = numbers @ dummies
    if len(own) == 1 and (sample.absorbed is not None or any(not c.factors for c in rest)):
        dose = dose - dose.mean()
    plan = Assignment.of(model, dose, options)
    basis, (outcome,) = (
        basis_of(qr, rest),
        residualised(qr, [model.fit.problem.outcome], rest),
    )
    q, mass, root = qr.q, sample.weights, sample.root_weights
    # Without effects to absorb from each draw, the sums within each cell are all that it needs.
    cells = None if plan.cells is None or sample.absorbed else Groups(plan.cells, plan.table.size)
    if cells:
        q = np.column_stack([cells.sum(column * root) for column in q.T])
        mass = cells.sizes if mass is None else cells.sum(mass)
    floor = 1e-10 * sample.nobs * (float(np.mean(dose**2)) if len(own) == 1 else 1)

    def compute(block: range) -> Array:
        doses = np.empty((len(block), len(q)))
        for row, draw in zip(doses, block, strict=True):
            row[:] = plan.dealt(draw) if cells else plan.rows(draw)
        if len(own) > 1:
            doses = (doses[:, None] == numbers[:, None]).reshape(-1, len(q)).astype(float)
        doses = within(sample, doses.T).T
        arms = doses.reshape(len(block), len(own), -1)
        squares = np.einsum("dan,dbn->dab", arms, arms if mass is None else arms * mass)
        weighted = doses if cells or mass is None else doses * root
        moments = (weighted @ q).reshape(len(block), len(own), -1)
        explained = moments @ basis
        left = squares - explained @ explained.transpose(0, 2, 1)
        lost = np.linalg.eigvalsh(left)[:, 0] <= floor
        left[lost] = np.eye(len(own))
        found = np.linalg.solve(left, (moments @ outcome)[..., None])[..., 0]
        return np.where(lost[:, None], np.nan, found)

    return plan, compute, len(q) * model.effort * len(own)


def _refitted(
    model: FittedModel, options: Permutation
) -> tuple[Assignment, Callable[[range], Array], int]:
    """The source variable is reshuffled, so that its powers and interactions follow it."""
    sample, term, arms = model.source, model.treatment_term.name, list(model.estimands)
    names = model.treatment_term.variables
    if len(names) != 1:
        cause = f"the treatment {term} is made of several variables that other terms use too"
        raise UserError(cause, "Derive it as one column.")
    frame, spec = sample.data.frame, replace(model.spec, subset=None)
    (whole,), levels = aligned([values_of(frame[names[0]])])
    plan = Assignment.of(model, whole[sample.rows], options)

    def one(draw: int) -> Array:
        column = whole.copy()
        column[sample.rows] = plan.rows(draw)
        changed = frame.assign(**{names[0]: pd.Series(restored(column, levels), frame.index)})
        try:
            fit = fit_one(replace(sample.data, frame=changed), spec, sample)
            return _estimates(FittedModel(fit), arms)
        except UserError:
            return np.full(len(arms), np.nan)

    cost = 5 * (len(sample) + 10_000) * model.effort
    return plan, lambda block: np.array([one(draw) for draw in block]), cost
