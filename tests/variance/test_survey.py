"""A survey's subset and missing values are a subpopulation of the whole design."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import ROOT, coefficients, refusal

FRAME = pd.read_csv(ROOT / "tests/reference/panel.csv").assign(
    unit=lambda f: f.firm % 4,
    units=9,
    rows=100,
    gappy=lambda f: f.y.where(f.firm % 3 != 0),
    hit=lambda f: 1 * (f.y > 1),
)
FROM_R = pd.read_csv(Path(__file__).with_name("survey.csv"), index_col="name")
DESIGN = {"type": "survey", "strata": "state", "psu": "unit"}
USUAL = {"formula": "y ~ x", "se": DESIGN, "weights": {"sampling": "w"}}
CASES = {
    "some units": {"subset": "x > 1"},
    "some strata": {"subset": "state < 6 & (unit == 0 | state < 3)"},
    "missing values": {"formula": "gappy ~ x"},
    "finite": {"subset": "unit < 2", "se": DESIGN | {"fpc": "units"}},
    "no strata": {"subset": "unit < 2", "se": {"type": "survey", "psu": "firm"}},
    "no units": {"subset": "x > 1", "se": {"type": "survey", "strata": "state", "fpc": "rows"}},
    "logit": {"formula": "hit ~ x", "subset": "unit < 3", "estimator": "logit"},
}


@pytest.mark.parametrize("name", FROM_R.index)
def test_a_subpopulation_equals_svyglm(name):
    found = coefficients(FRAME, convention="r", **USUAL | CASES[name])
    np.testing.assert_allclose(found.loc["x", FROM_R.columns], FROM_R.loc[name], rtol=1e-6)


def test_statas_degrees_of_freedom_count_every_unit_of_the_strata_that_are_reached():
    found = coefficients(FRAME, **USUAL | CASES["some strata"])
    assert found.df["x"] == 6 * 4 - 6
    assert found.std_error["x"] == pytest.approx(FROM_R.std_error["some strata"])


def test_rows_outside_the_design_do_not_count():
    outside = [
        FRAME.assign(unit=7, w=np.nan),
        FRAME.assign(unit=np.nan),
        FRAME.assign(state=np.nan),
    ]
    found = coefficients(pd.concat([FRAME, *outside]), **USUAL | CASES["some units"])
    assert found.std_error["x"] == pytest.approx(FROM_R.std_error["some units"])


def test_a_stratum_with_one_unit_is_refused_only_where_the_subpopulation_reaches_it():
    frame = FRAME[(FRAME.state != 9) | (FRAME.unit == 0)]
    assert "one sampling unit" in refusal(coefficients, frame, **USUAL)
    found = coefficients(frame, **USUAL | CASES["some strata"])
    assert found.std_error["x"] == pytest.approx(FROM_R.std_error["some strata"])


def test_without_degrees_of_freedom_there_is_an_error_and_no_test():
    found = coefficients(FRAME, convention="r", subset="unit == 0", **USUAL)
    assert (found.std_error > 0).all()
    assert found[["p_value", "conf_low"]].isna().all().all()
