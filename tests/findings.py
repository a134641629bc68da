"""Analyses run on a data frame, without a project."""

from asprinted.analyses.run import run_analyses
from asprinted.study.models import Model
from support import fit


def findings(frame, formula, **keys):
    model = Model.model_validate({"data": "d", "formula": formula, **keys})
    return run_analyses(fit(frame, formula, **keys), model.analyses, model.audit)


def finding(frame, formula, analysis, **keys):
    (found,) = findings(frame, formula, analyses=analysis, **keys).found.values()
    return found


def flat(found):
    return {
        (name, term, statistic): value
        for name, one in found.found.items()
        for term, row in one.numbers.items()
        for statistic, value in row.items()
    }
