"""The options of diagnostics."""

from typing import Literal, Self

from pydantic import model_validator

from asprinted.errors import UserError
from asprinted.study.analyses.keys import AnalysisKeys
from asprinted.study.fields import (
    ColumnName,
    Expression,
    Many,
    TermsText,
    TermText,
)


class Vif(AnalysisKeys):
    type: Literal["vif"]


class Residuals(AnalysisKeys):
    type: Literal["residuals"]
    time: ColumnName | None = None


class Placebo(AnalysisKeys):
    needs_treatment = True
    type: Literal["placebo"]
    outcomes: Many[Expression] = ()
    treatments: Many[TermText] = ()

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not (self.outcomes or self.treatments):
            raise UserError("the placebo names nothing to try", "Give `outcomes` or `treatments`.")
        return self


class Stability(AnalysisKeys):
    needs_treatment = True
    type: Literal["stability"]
    short: Many[TermsText] = ()


Diagnostic = Vif | Residuals | Placebo | Stability
