"""A model's analyses, each run by the module of its name."""

import importlib
from collections.abc import Sequence

from asprinted.analyses.fitted import Fitted
from asprinted.errors import UserError
from asprinted.estimators.fit import Fit
from asprinted.records import Finding, Findings
from asprinted.study.analyses import Analysis


def analyse(model: Fitted, analysis: Analysis) -> Finding:
    module = importlib.import_module(f"asprinted.analyses.{analysis.type}")
    try:
        finding: Finding = module.run(model, analysis)
    except UserError as error:
        cause = f"in the analysis '{analysis.label}', {error.cause}"
        raise UserError(cause, error.advice, about=error.about or analysis.label) from None
    return finding


def run_analyses(fit: Fit, analyses: Sequence[Analysis]) -> Findings:
    model = Fitted(fit)
    return Findings(found={analysis.label: analyse(model, analysis) for analysis in analyses})
