"""The options of mediation and of bounds."""

from typing import Literal

from asprinted.study.analyses.options import AnalysisOptions
from asprinted.study.fields import Some, TermsText


class Mediation(AnalysisOptions):
    """The keys of the split of an effect into a part through the `mediator` and a direct part."""

    needs_treatment = True
    follows_one_effect = True
    type: Literal["mediation"]
    mediator: Some[TermsText]


class Bounds(AnalysisOptions):
    """The keys of Manski's bounds. `low` and `high` are the least and most that the
    outcome can be.
    """

    needs_treatment = True
    follows_one_effect = True
    type: Literal["bounds"]
    low: float | None = None
    high: float | None = None
