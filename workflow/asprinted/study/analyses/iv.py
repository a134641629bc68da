"""The options of the checks on instruments and panels."""

from typing import Literal

from asprinted.study.analyses.options import AnalysisOptions


class Identification(AnalysisOptions):
    """The first stage, the test of overidentification or Hausman's. None has keys of its own."""

    type: Literal["first_stage", "overidentification", "hausman"]
