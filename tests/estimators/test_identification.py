"""A treatment that other terms determine gets no number, wherever it stands in the formula."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

from asprinted.estimators.refit import refit
from asprinted.term_names import find_term
from support import coefficients, firms, fit, refusal

FRAME = firms(seed=3, units=60).assign(
    post=lambda f: 1 * (f.year >= 2005),
    hit=lambda f: 1 * (f.y > 1),
    visits=lambda f: np.floor(f.w**2),
    grade=lambda f: np.digitize(f.y, [0, 2]),
    floor=lambda f: f.y.clip(0),
    arm=lambda f: np.where(f.year < 2005, "a", np.where(f.firm % 2, "b", "c")),
    big=lambda f: 1 * (f.firm >= 30),
)
PANEL = {"unit": "firm", "time": "year"}


@pytest.mark.parametrize(
    ("outcome", "estimator"),
    [
        *(("y", name) for name in ("ols", "fgls", "prais", "random_effects", "first_difference")),
        *(("y", {"type": name, "penalty": 0.01}) for name in ("lasso", "ridge", "post_lasso")),
        ("y", {"type": "double_selection", "penalty": 0.01}),
        ("y", {"type": "meta", "std_error": "w"}),
        *(("hit", name) for name in ("logit", "probit", "firth")),
        ("visits", "poisson"),
        *(("grade", name) for name in ("multinomial", "ordered_logit")),
        ("floor", {"type": "tobit", "left": 0}),
    ],
    ids=str,
)
def test_post_beside_year_dummies_has_no_estimate(outcome, estimator):
    keys = {"treatment": "post", "estimator": estimator, "panel": PANEL}
    formula = f"{outcome} ~ post + x + C(year)"
    found = fit(FRAME, formula, **keys)
    for term in found.treatment_terms:
        assert "not identified" in refusal(found.index, term)
        assert term not in coefficients(FRAME, formula, **keys).index
    assert found.treatment_terms
    assert "post" not in [column.name for column in found.columns]


@pytest.mark.parametrize("rest", ["", "| firm", "| d ~ z", "| firm | d ~ z"])
def test_the_other_terms_are_those_of_the_model_without_it(rest):
    found = coefficients(FRAME, f"y ~ post + x + C(year) {rest}", treatment="post")
    without = coefficients(FRAME, f"y ~ x + C(year) {rest}")
    assert list(found.index) == list(without.index)
    np.testing.assert_allclose(found, without, rtol=1e-8)


def test_without_a_treatment_the_later_term_is_omitted():
    assert fit(FRAME, "y ~ post + C(year)").omitted == ("year[2008]",)


def test_collinear_controls_leave_the_treatment_alone():
    found = coefficients(FRAME, "y ~ x + post + C(year)", treatment="x", se="iid")
    theirs = smf.ols("y ~ x + C(year)", FRAME).fit()
    assert found.estimate["x"] == pytest.approx(theirs.params["x"])
    assert "post" in found.index


def test_arms_of_which_only_the_contrast_is_identified_get_no_number():
    found = fit(FRAME, "y ~ arm + x + C(year)", treatment="arm")
    assert set(found.omitted) == {"arm[b]", "arm[c]"}
    shown = coefficients(FRAME, "y ~ arm + x + C(year)", treatment="arm", se="iid")
    assert not {"arm[b]", "arm[c]"} & set(shown.index)
    theirs = smf.ols("y ~ I(arm == 'b') + x + C(year)", FRAME).fit()
    assert shown.estimate["x"] == pytest.approx(theirs.params["x"])
    assert shown.std_error["x"] == pytest.approx(theirs.bse["x"])


def test_one_arm_that_is_not_identified_leaves_the_others():
    frame = FRAME.assign(arm=np.where(FRAME.year == 2003, "c", np.where(FRAME.z > 0, "b", "a")))
    found = fit(frame, "y ~ arm + C(year)", treatment="arm")
    assert found.omitted == ("arm[c]",)
    theirs = smf.ols("y ~ I(1 * (arm == 'b')) + C(year)", frame).fit()
    assert found.coef[found.index("arm[b]")] == pytest.approx(theirs.params.iloc[-1])


def test_a_treatment_coded_with_every_level_keeps_its_reference():
    found = fit(FRAME, "y ~ C(year, ref=2004):big | firm + year", treatment="year:big")
    assert found.omitted == ("year[2004]:big",)


def test_a_level_is_no_reference_for_only_some_of_the_others():
    found = fit(FRAME, "y ~ 0 + arm + post", treatment="arm")
    assert set(found.omitted) == {"arm[b]", "arm[c]"}


def test_an_interaction_that_only_repeats_the_treatment_is_the_one_omitted():
    found = fit(FRAME, "y ~ post * big", treatment="post", subset="big == 1")
    assert found.terms == ("Intercept", "post")


def test_a_treatment_without_variation_in_the_reference_group_is_omitted():
    frame = FRAME.assign(on=FRAME.post * (FRAME.kind != "a"))
    assert fit(frame, "y ~ on * kind", treatment="on").omitted == ("on",)


def test_a_treatment_written_in_the_year_is_not_mistaken_for_its_own_power():
    found = fit(FRAME, "y ~ I(year >= 2008) + C(year)", treatment="I(year >= 2008)")
    assert found.omitted == tuple(found.treatment_terms)


def test_a_resample_that_does_not_identify_the_treatment_gives_none():
    frame = FRAME.assign(on=FRAME.post * (FRAME.state > 0))
    found = fit(frame, "hit ~ on + C(year)", treatment="on", estimator="logit")
    states = found.sample.groups("state")
    assert np.isnan(refit(found, states, 1 * (np.arange(states.count) > 0))[found.index("on")])


def test_an_interaction_is_one_term_in_either_order():
    found = fit(FRAME, "y ~ kind * x", treatment="x:kind")
    assert found.treatment_terms == ["kind[b]:x", "kind[c]:x"]
    assert found.index("x:kind[c]") == found.terms.index("kind[c]:x")
    assert find_term("bus/b:a", ["car/a:b", "bus/a:b"]) == "bus/a:b"
    assert find_term("t[30:10]", ["t[10:30]"]) is None
