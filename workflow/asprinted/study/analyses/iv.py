"""The options of the checks on instruments and panels."""

from typing import Literal

from asprinted.study.analyses.options import AnalysisOptions


class Identification(AnalysisOptions):
    type: Literal["first_stage", "overidentification", "hausman"]
