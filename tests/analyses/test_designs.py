"""Designs whose answers are known by construction."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from asprinted.analyses.coefficients import model_result
from findings import finding
from support import coefficients, firms, fit, refusal


def test_two_cohorts_have_the_weights_of_de_chaisemartin_and_dhaultfoeuille():
    frame = pd.DataFrame({"unit": np.repeat(range(4), 3), "year": [1, 2, 3] * 4})
    frame["d"] = 1 * (frame.year >= 2 + frame.unit % 2)
    frame["y"] = frame.unit + frame.year**2 + frame.d * np.where(frame.year == 2, 1 + frame.unit, 9)
    keys = {"treatment": "d", "panel": {"unit": "unit", "time": "year"}}
    found = model_result(fit(frame, "y ~ d | unit + year", **keys)).findings
    weights = found["negative_weights"].numbers["d"]
    assert [weights["share_negative"], weights["sum_negative"]] == pytest.approx([1 / 3, -0.5])
    assert found["sun_abraham"].numbers["sun_abraham"]["estimate"] == pytest.approx(2)


def test_manskis_bounds():
    frame = pd.DataFrame({"d": [1, 1, 1, 0, 0], "y": [1, 1, 0, 1, 0]})
    ends = finding(frame, "y ~ d", "bounds", treatment="d").numbers
    assert [row["estimate"] for row in ends.values()] == pytest.approx([-0.4, 0.6])


def adopters():
    """Rows are missing at random, and the firms of 2001 are treated throughout."""
    frame = firms(seed=1, units=60)
    start = np.array([2001, 2003, 2005, 2006, 3000])[frame.firm % 5]
    return frame.assign(start=start, on=1 * (frame.year >= start))


def test_sun_abraham_equals_fixest_on_the_firms_whose_adoption_is_dated():
    """feols(y ~ x + sunab(start, year) | firm + year, cluster = ~firm), with agg = "att".

    R was given the firms that never adopt, and those with rows in both start − 1 and start.
    """
    keys = {"treatment": "on", "se": {"type": "cluster", "by": "firm"}}
    found = model_result(fit(adopters(), "y ~ on + x | firm + year", **keys)).findings
    row = found["sun_abraham"].numbers["sun_abraham"]
    assert [row["estimate"], row["std_error"]] == pytest.approx([1.2772537540, 0.6549466048])
    assert (row["nobs"], row["units_left_out"]) == (325, 15)
    assert "leaves out 15 of 60 units" in found["sun_abraham"].sentence


def test_the_test_of_pre_trends_is_the_f_test_of_the_leads():
    frame = adopters().query("start > 2001")
    frame = frame.assign(rel=np.where(frame.start == 3000, -1, frame.year - frame.start))
    found = model_result(fit(frame, "y ~ C(rel, ref=-1) | firm + year", se="iid")).findings
    theirs = smf.ols("y ~ C(rel, Treatment(-1)) + C(firm) + C(year)", frame).fit()
    test = theirs.f_test(np.eye(len(theirs.params))[theirs.params.index.str.contains("T.-")])
    row = found["event_study"].numbers["pre_trends"]
    assert [row["statistic"], row["p_value"]] == pytest.approx([test.fvalue, test.pvalue])


def test_the_indirect_effect_is_the_product_of_the_two_paths():
    frame, analysis = firms(), {"type": "mediation", "mediator": "d"}
    found = finding(frame, "y ~ z + x", analysis, treatment="z", se="hc0").numbers
    first, second = (smf.ols(f, frame).fit() for f in ("d ~ z + x", "y ~ d + z + x"))
    a, b = first.params["z"], second.params["d"]
    pull_a, pull_b = (np.linalg.pinv(one.model.exog)[1] * one.resid for one in (first, second))
    assert found["direct"]["estimate"] == pytest.approx(second.params["z"])
    assert found["indirect"]["estimate"] == pytest.approx(a * b)
    assert found["indirect"]["std_error"] == pytest.approx(np.linalg.norm(b * pull_a + a * pull_b))


@pytest.mark.parametrize("se", ["iid", "robust", {"type": "cluster", "by": "firm"}], ids=str)
def test_an_exact_fit_has_no_test_of_overidentification(se):
    frame = firms().assign(y=lambda rows: 1 + 2 * rows.d - rows.x)
    said = refusal(finding, frame, "y ~ x | d ~ z + z2", "overidentification", se=se)
    assert "the model fits exactly" in said


@pytest.mark.parametrize(
    "se",
    [{"type": "bootstrap", "by": "firm", "reps": 99}, {"type": "cluster", "by": "firm"}],
    ids=str,
)
def test_the_anderson_rubin_set_ends_where_its_regression_rejects(se):
    """The years cross the clusters, so the bootstrap has to fit each outcome again."""
    frame = firms()
    ends = finding(frame, "y ~ x | year | d ~ z", "first_stage", se=se).numbers["d"]
    for end in (ends["anderson_rubin_low"], ends["anderson_rubin_high"]):
        net = coefficients(frame.assign(y=frame.y - end * frame.d), "y ~ x + z | year", se=se)
        assert net.p_value["z"] == pytest.approx(0.05)


def test_placebo_cutoffs_are_the_medians_of_the_sides():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"r": np.r_[-200:0, 1:201], "y": rng.normal(size=400)})
    found = model_result(fit(frame, "y ~ 1", estimator={"type": "rd", "running": "r"})).findings
    assert list(found["placebo_cutoffs"].numbers) == ["cutoff=-100.5", "cutoff=100.5"]
