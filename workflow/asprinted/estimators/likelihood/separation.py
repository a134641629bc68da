"""Separation: directions in which the likelihood rises for ever, so that it has no maximum."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.likelihood.newton import Likelihood, Point, climb, maximise
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.sample import Sample
from asprinted.wording import counted, in_words, named

SCREENING_STEPS = 12
WELL_PEAKED = 1e-7
ROUNDING = 1e-8
WORKING_ROWS = 400
EVENT = "Drop where the outcome is predicted perfectly (separation)"


class Cone(NamedTuple):
    """The directions d along which the likelihood never falls: `rising` @ d ≥ 0 and `level` @ d =
    0.

    `owners` gives the sample's row for each row of `rising`.
    """

    rising: Array
    owners: Array
    level: Array | None = None


class Separated(Exception):
    """Raised when the regressors predict the outcome perfectly in the `rows` that it marks."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows


def maximise_unless_separated(
    likelihood: Likelihood, start: Array, cone: Callable[[], Cone]
) -> Point:
    """Maximise the likelihood, or raise `Separated` if it has no maximum.

    A sharp peak within a few steps proves that there is one. Otherwise a linear program decides.
    """
    point, converged = climb(likelihood.at, start, SCREENING_STEPS)
    if converged and np.linalg.cond(point.information) * WELL_PEAKED < 1:
        return point
    rising, owners, level = cone()
    strict = strictly_rising(rising, level)
    if not strict.any():
        return maximise(likelihood.at, point.parameters)
    rows = np.zeros(likelihood.designs[0].shape[1], bool)
    rows[owners[strict]] = True
    rows[owners[~strict]] = False
    if not rows.any():
        raise UserError(
            "the regressors rule out a level of the outcome in some rows (separation),"
            " so some coefficients are infinite",
            "Look for an empty cell in the table of the outcome by each category, and merge it.",
            about="formula",
        )
    raise Separated(rows)


def strictly_rising(rising: Array, level: Array | None = None) -> Array:
    """Mark the rows of `rising` that some direction of the cone makes positive.

    A row that stays at zero among a few rows stays at zero among all. So small programs shrink
    the space of directions, until none is left or one lifts every row that can still move.
    """
    floors = ROUNDING * np.linalg.norm(rising, axis=1)
    space = np.eye(rising.shape[1]) if level is None else _null_space(level)
    while True:
        reduced = rising @ space
        sizes = np.linalg.norm(reduced, axis=1)
        free: Array = sizes > floors
        held = _held_at_zero(reduced[free] / sizes[free, None]) if free.any() else None
        if held is None:
            return free
        space = space @ _null_space(held)


def _held_at_zero(rows: Array) -> Array | None:
    """Some rows that no direction lifts, or None if one direction lifts them all."""
    working = rows[:: -(-len(rows) // WORKING_ROWS)]
    while True:
        margins = working @ (direction := _lifting(working))
        if (held := margins < 1e-3).any():
            return np.asarray(working[held])
        margins = rows @ direction
        missed = np.flatnonzero(margins < 1e-3)
        if not len(missed):
            return None
        working = np.vstack([working, rows[missed[np.argsort(margins[missed])[:WORKING_ROWS]]]])


def _lifting(rows: Array) -> Array:
    """The d that maximises Σt, where rows @ d ≥ t and 0 ≤ t ≤ 1."""
    from scipy import optimize, sparse

    count, width = rows.shape
    solved = optimize.linprog(
        np.repeat([0.0, -1.0], [width, count]),
        A_ub=sparse.hstack([sparse.csr_array(-rows), sparse.eye_array(count)]),
        b_ub=np.zeros(count),
        bounds=[(-1e5, 1e5)] * width + [(0, 1)] * count,
    )
    if not solved.success:
        cause = "the fit does not converge, and the search for separation failed"
        raise UserError(cause, "Use fewer terms, or merge rare categories.", about="estimator")
    return np.asarray(solved.x[:width])


def _null_space(rows: Array) -> Array:
    _, sizes, axes = np.linalg.svd(np.linalg.qr(rows, mode="r"))
    return np.asarray(axes[np.sum(sizes > ROUNDING * sizes.max(initial=0)) :].T)


def without_separation(
    problem: Problem,
    attempt: Callable[[Problem], Fit],
    tidy: Callable[[Sample], Sample] = lambda sample: sample,
) -> Fit:
    """Fit the model on the rows that are not separated, as Stata's logit and ppmlhdfe do.

    The terms that separate are then collinear, and omitted. `tidy` may drop further rows.
    """
    current, dropped = problem, 0
    while True:
        try:
            fit = attempt(current)
            return _noted(fit, problem, dropped) if dropped else fit
        except Separated as found:
            if found.rows.all():
                raise UserError(
                    f"the regressors predict {problem.outcome.name} perfectly in every row"
                    " (complete separation), so the coefficients are infinite",
                    "Take out the term that gives it away. For a 0/1 outcome, firth is finite.",
                    about="formula",
                ) from None
            dropped += int(found.rows.sum())
            current = current.on(tidy(current.sample.keep(~found.rows, EVENT)))


def _noted(fit: Fit, problem: Problem, dropped: int) -> Fit:
    lost = [c for c in problem.identified.span.columns if c.factors and c not in fit.columns]
    note = f"Separation: the outcome is predicted perfectly in {counted(dropped, 'row')}, left out."
    if lost:
        names = in_words(named(column.name) for column in lost)
        note += f" The remaining rows cannot tell {names} from the other terms: omitted."
    if any(np.ptp(fit.problem.values(column)) for column in lost):
        note += " What is omitted now belongs to the base from which related terms are measured."
    return replace(fit, notes=(*fit.notes, note), separating=tuple(fit.terms_of(lost)))
