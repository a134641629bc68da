"""Least squares on the terms that a lasso selects: post-lasso, and double selection."""

from dataclasses import replace

from asprinted.errors import UserError
from asprinted.estimators.linear import least_squares
from asprinted.estimators.penalised.path import Shrinkage, penalised_columns
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.wording import counted


def post_lasso(problem: Problem) -> Fit:
    """Least squares on the terms that a lasso selects for the outcome."""
    return _on_selected(problem, [])


def double_selection(problem: Problem) -> Fit:
    """Least squares on the terms that a lasso selects for the outcome or for the treatment."""
    return _on_selected(problem, _treatment_columns(problem))


def _on_selected(problem: Problem, targets: list[Column]) -> Fit:
    """`targets` are always kept, and each has a lasso of its own."""
    usable, unidentified = penalised_columns(problem)
    pool = [column for column in usable if column not in (INTERCEPT, *targets)]
    lassos = [Shrinkage.of(problem, outcome, pool) for outcome in (problem.outcome, *targets)]
    chosen = {INTERCEPT, *targets}.union(*(lasso.selected for lasso in lassos))
    # An interaction means something else without its lower terms, so they come back with it.
    products = {column.term.key for column in chosen if len(column.factors) > 1}
    columns = [
        column
        for column in usable
        if column in chosen or any(column.term.key < key for key in products)
    ]
    selected = replace(problem.regression(problem.outcome, columns), auxiliary=False)
    fit = least_squares.estimate(selected)
    unselected = tuple(column for column in pool if column not in columns)
    count = f"{len(pool) - len(unselected)} of {counted(len(pool), 'term')}"
    if targets:
        note = (
            f"Least squares with {count}, those that a lasso selects for the outcome or for the"
            " treatment. Only the treatment's error allows for the selection."
        )
    else:
        note = (
            f"Least squares on {count}, selected by a lasso with {lassos[0].how}. The errors take"
            " the selection as given."
        )
    notes = (*fit.notes, note)
    omitted = tuple(dict.fromkeys([*fit.omitted, *unidentified]))
    return replace(
        fit, problem=problem, omitted=omitted, unselected=unselected, notes=notes, detail=lassos[0]
    )


def _treatment_columns(problem: Problem) -> list[Column]:
    """The treatment with its powers and interactions, as in Belloni, Chernozhukov and Hansen."""
    treatment = problem.spec.treatment
    if treatment is None:
        cause = "double_selection needs a treatment"
        raise UserError(cause, "Give the model a `treatment`.", about="double_selection")
    controls = problem.spec.formula.controls(treatment)
    return [c for c in problem.exogenous if c != INTERCEPT and c.term not in controls]
