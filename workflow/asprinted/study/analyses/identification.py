"""The options of the checks on instruments and panels."""

from typing import Literal

from asprinted.study.analyses.keys import AnalysisKeys


class Identification(AnalysisKeys):
    type: Literal["first_stage", "overidentification", "hausman"]
