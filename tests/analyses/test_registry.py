"""The tables of analyses agree with the study's options and the estimators' traits."""

from dataclasses import replace
from typing import get_args

from asprinted.analyses.registry import ANALYSES, UNASKED, imported
from asprinted.study.analyses import Analysis
from asprinted.study.traits import ESTIMATORS
from support import cars, fit


def test_every_analysis_that_a_study_may_name_has_a_function():
    fields = (options.model_fields["type"] for options in get_args(get_args(Analysis)[0]))
    assert {name for field in fields for name in get_args(field.annotation)} == set(ANALYSES)
    assert all(callable(imported(f"{module}:run")) for module in ANALYSES.values())


def test_the_estimators_name_just_the_unasked_findings_that_there_are():
    assert {name for traits in ESTIMATORS.values() for name in traits.findings} == set(UNASKED)
    assert all(callable(imported(entry.function)) for entry in UNASKED.values())


def test_a_changed_copy_of_a_fit_has_none_of_its_draws():
    plain = fit(cars(), "mpg ~ wt", se="bootstrap")
    drawn = plain.with_draws({plain.spec.se[0]: plain.coef[None]})
    assert (len(drawn.draws), len(replace(drawn, coef=2 * drawn.coef).draws)) == (1, 0)
