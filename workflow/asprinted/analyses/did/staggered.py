"""Staggered adoption: the weights behind a two-way estimate, and Sun and Abraham's beside it."""

from dataclasses import dataclass, replace

import numpy as np

from asprinted.analyses.charts import intervals
from asprinted.analyses.did.two_way import TwoWay, rising_in_time
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import ESTIMATES
from asprinted.analyses.margins.delta import with_interval
from asprinted.analyses.stacked import sandwich, sandwich_notes
from asprinted.arrays import Array
from asprinted.columns.values import group_by
from asprinted.errors import UserError
from asprinted.estimators.batch import estimate
from asprinted.estimators.custom_fit import row_weights
from asprinted.formula.tree import plain
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.problem import Problem
from asprinted.model.sample import absorbing
from asprinted.records import Finding, NumberTable
from asprinted.variance.registry import infer
from asprinted.wording import counted, format_number, named, percent

MOST_COLUMNS, MOST_VALUES = 600, 10_000_000
WORTH_A_LOOK = 0.1


@dataclass(frozen=True, eq=False)
class Adoption:
    """`start` (n,) is the first period in which a row's unit is treated; for never, their count."""

    way: TwoWay
    treated: Array
    start: Array


def _adoption(model: FittedModel) -> Adoption | None:
    """Where least squares has a 0/1 treatment that units take up for good, at several times."""
    formula, term = model.spec.formula, model.spec.treatment
    if not (model.is_least_squares and term and len(formula.effects) > 1):
        return None
    alone = len(model.controls) == len(formula.terms) - 1 and len(model.fit.treatment_terms) == 1
    if not alone or model.treatment not in model.fit.terms:
        return None
    dose = model.values(model.treatment_column)
    if not ((dose == 0) | (dose == 1)).all():
        return None
    found = []
    for way in model.sample.memo(("rising", model), lambda: rising_in_time(model, dose)):
        first = np.full(way.units.count, way.periods.count)
        np.minimum.at(first, way.units.codes[dose == 1], way.periods.codes[dose == 1])
        start = first[way.units.codes]
        if len(np.unique(start[dose == 1])) > 1:
            found.append(Adoption(way, dose == 1, start))
    if len({one.way.time for one in found}) > 1:
        raise UserError("adoption is staggered, and only `panel` can tell the units from the time")
    return found[0] if found else None


def negative_weights(model: FittedModel) -> Finding | None:
    """De Chaisemartin and D'Haultfœuille's: the treatment's residual in each treated cell."""
    if (found := _adoption(model)) is None:
        return None
    fit, (units, periods, _) = model.fit, found.way
    loading = fit.root[fit.index(model.treatment)]
    rows = model.index_scores.along(loading[:, None]).design[:, 0] * model.sample.root_weights
    cells = group_by(*(groups.codes[found.treated].astype(float) for groups in (units, periods)))
    weights = cells.sum(rows[found.treated])
    negative = weights < -1e-7 / cells.count
    share, total = float(negative.mean()), float(weights[negative].sum())
    sentence = (
        f"The two-way estimate is a weighted sum of the effects in {cells.count:,} treated"
        f" unit-periods, of which {negative.sum():,} ({percent(share)}) have a negative weight"
    )
    sentence += f"; those weights sum to {format_number(total)}" * bool(negative.any())
    numbers = {"share_negative": share, "sum_negative": total, "cells": cells.count}
    return Finding(
        title="Negative weights",
        sentence=f"{sentence}.",
        numbers={model.treatment: numbers},
        needs_look=total < -WORTH_A_LOOK,
        section="robustness",
    )


def sun_abraham(model: FittedModel) -> Finding | None:
    """As fixest's sunab: an effect for each cohort and period, averaged over the treated rows."""
    if (found := _adoption(model)) is None:
        return None
    settled = _settled(found)
    problem, start, period, against = _comparable(model, found, settled)
    dummies, masses = _cohort_periods(problem, start, period, found.way.periods.count)
    controls = [c for c in model.fit.columns if c != model.treatment_column]
    fit = estimate(replace(problem, exogenous=(*dummies, *controls), given=dummies))
    if not masses or not masses.keys() <= set(fit.terms):
        raise UserError("the absorbed effects leave some cohort's effect unidentified")
    shares = np.array([masses.get(term, 0.0) for term in fit.terms]) / sum(masses.values())
    (row,) = infer(fit, sandwich(fit)).combinations(shares[None] @ fit.coef, shares[None])
    term = model.treatment
    left_out = int((~settled).sum())
    sizes = {"nobs": fit.sample.nobs, "units_left_out": left_out}
    numbers = {"two_way": model.row(term), "sun_abraham": row | sizes}
    rows = {"two_way": "Two-way effects", "sun_abraham": "Sun and Abraham"}
    caption = "The two-way estimate, and one that compares no unit with one already treated"
    drawn = {heading: numbers[name] for name, heading in rows.items()}
    note = (
        f"A cohort is the units that adopt in one {named(plain(found.way.time))}. Each is"
        f" compared with {against}, from its last untreated period. The cohorts' shares are"
        " taken as known."
    )
    without = (
        f" Sun and Abraham's leaves out {left_out:,} of {counted(len(settled), 'unit')} whose"
        " adoption has no date: no row shows the period before the first treated one."
    )
    return Finding(
        title="Staggered adoption",
        sentence=f"Sun and Abraham's average effect of {named(term)} on the treated is"
        f" {with_interval(row, model.spec.level)}, where two-way effects give"
        f" {format_number(model.estimate)}.{without * bool(left_out)}",
        numbers=numbers,
        needs_look=abs(row["estimate"] - model.estimate) > 2 * row["std_error"],
        tables=(NumberTable(rows=rows, columns=ESTIMATES),),
        charts=(intervals("estimates", caption, f"Effect of {named(term)}", drawn),),
        notes=(note, *sandwich_notes(fit, "Sun and Abraham's estimate")),
        section="robustness",
    )


def _settled(found: Adoption) -> Array:
    """For each unit, whether its cohort is known: it is never treated, or seen just before."""
    units, periods, _ = found.way
    on_the_eve = units.sum(periods.codes == found.start - 1) > 0
    return np.asarray(on_the_eve | (units.sum(found.treated) == 0))


def _comparable(
    model: FittedModel, found: Adoption, settled: Array
) -> tuple[Problem, Array, Array, str]:
    """The rows that have a clean comparison, with their start and period, and what that is."""
    (units, periods, _), start = found.way, found.start
    wanted = settled[units.codes]
    if len(np.unique(start[wanted])) < 2:
        raise UserError("too few units are seen in both the period of adoption and the one before")
    last, against = start[wanted].max(), "the units that are never treated"
    if last < periods.count:
        wanted &= periods.codes < last
        start, against = np.where(start == last, periods.count, start), "the last, until it adopts"
    sample = absorbing(model.sample.keep(wanted, "Drop rows without a comparison"), model.spec)
    kept = np.searchsorted(model.sample.rows, sample.rows)
    return model.fit.problem.on(sample), start[kept], periods.codes[kept], against


def _cohort_periods(
    problem: Problem, start: Array, period: Array, never: int
) -> tuple[dict[Column, Array], dict[str, float]]:
    """A dummy for each but a cohort's last untreated, and the weight of those that are treated."""
    cells = group_by(start.astype(float), period.astype(float))
    starts, periods = start[cells.first], period[cells.first]
    count = int((starts < never).sum())
    if count > MOST_COLUMNS or count * len(start) > MOST_VALUES:
        size = f"{counted(count, 'term')} on {counted(len(start), 'row')}"
        raise UserError(f"its {size} are too many to fit unasked")
    sizes, dummies, masses = cells.sum(row_weights(problem)), {}, {}
    for cell in np.flatnonzero(starts < never):
        untreated = periods[(starts == starts[cell]) & (periods < starts[cell])]
        if periods[cell] != untreated.max(initial=-1):
            column = Column(f"\0{cell}", (), INTERCEPT.term)
            dummies[column] = cells.codes == cell
            if periods[cell] >= starts[cell]:
                masses[column.name] = float(sizes[cell])
    return dummies, masses
