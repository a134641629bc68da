"""What the checks on instruments share."""

from asprinted.analyses.fitted_model import FittedModel
from asprinted.errors import UserError
from asprinted.model.design_matrix import Column
from asprinted.model.problem import Problem


def need_instruments(model: FittedModel) -> None:
    """Refuse a model that has no instruments."""
    if model.fit.family != "iv":
        raise UserError(
            "the model has no instruments", "Write y ~ controls | endogenous ~ instruments."
        )


def first_stage_problem(problem: Problem, endogenous: Column) -> Problem:
    """Set up the regression of an endogenous column on the controls and the instruments."""
    return problem.regression(endogenous, problem.exogenous + problem.instruments)
