"""A variance that algebra makes zero gives no error and no test; a tiny one is kept."""

import numpy as np
import pandas as pd
import pytest

from asprinted.variance.registry import infer
from support import coefficients, firms, fit, refusal

TESTS = ["std_error", "statistic", "p_value", "conf_low", "conf_high"]
BY_STATE = [
    *({"type": kind, "by": "state"} for kind in ("cluster", "cr2", "cr3")),
    {"type": "wild", "by": "state", "draws": "webb", "reps": 99},
    {"type": "cluster", "by": ["state", "post"]},
    {"type": "cluster", "by": ["store", "state"]},
    {"type": "bootstrap", "by": "cell", "reps": 99},
    {"type": "survey", "psu": "state"},
    {"type": "conley", "lat": "lat", "lon": "lon", "km": 300},
    {"type": "driscoll_kraay", "time": "post"},
    {"type": "driscoll_kraay", "time": "post", "lags": 1},
]


def two_by_two(seed=0, stores=60):
    rng = np.random.default_rng(seed)
    store, post = np.repeat(np.arange(stores), 2), np.tile([0, 1], stores)
    state = 1 * (store >= stores // 3)
    frame = pd.DataFrame({"store": store, "post": post, "state": state, "d": state * post})
    frame = frame.assign(cell=2 * state + post, lat=30 * state + rng.random(2 * stores), lon=0)
    frame = frame.assign(y=rng.normal(size=2 * stores), x=rng.normal(size=2 * stores))
    return frame.assign(hit=1 * (frame.y > 0), w=rng.uniform(1, 3, 2 * stores))


@pytest.mark.parametrize("se", BY_STATE, ids=str)
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("only", [None, "d"])
def test_a_saturated_design_clustered_by_its_cells_has_no_test(se, unit, only):
    frame = two_by_two().eval(f"y = y * {unit}")
    found = fit(frame, "y ~ d + state + post", se=se, weights={"sampling": "w"})
    inference = infer(found, found.spec.se[0], only)
    assert np.isnan([inference.coefficients()["d"][name] for name in TESTS]).all()
    assert inference.notes


@pytest.mark.parametrize("estimator", ["logit", "probit", "poisson"])
def test_so_has_a_likelihood(estimator):
    found = coefficients(
        two_by_two(), "hit ~ d + state + post", estimator=estimator, se=BY_STATE[0]
    )
    assert found[TESTS].isna().all().all()


def test_nor_have_its_combinations_and_joint_tests():
    found = fit(two_by_two(), "y ~ d + state + post", se=BY_STATE[0])
    inference = infer(found, found.spec.se[0])
    assert np.isnan(inference.combinations(np.ones(1), np.array([[0, 1, 0, 1]]))[0]["p_value"])
    assert np.isnan(inference.jointly_zero(["d"])["p_value"])
    assert np.isnan(inference.jointly_zero(["d", "post"])["p_value"])
    assert "exactly zero" in inference.notes[0]


def test_driscoll_kraay_on_two_periods_with_unit_effects_has_no_test():
    panel = {"unit": "store", "time": "post"}
    found = coefficients(two_by_two(), "y ~ d + post + x | store", panel=panel, se="driscoll_kraay")
    assert found[TESTS].isna().all().all()


@pytest.mark.parametrize("se", ["hc1", "hc3", {"type": "bootstrap", "reps": 99}], ids=str)
def test_one_coefficient_may_have_none_while_the_others_keep_theirs(se):
    frame = two_by_two()
    frame.loc[frame.state == 0, "y"] = 0.3
    found = coefficients(frame, "y ~ state", se=se)
    assert found.loc["Intercept", TESTS].isna().all()
    varying = frame.y[frame.state == 1]
    assert found.std_error["state"] == pytest.approx(varying.sem(), rel=0.2)


@pytest.mark.parametrize(
    "keys",
    [
        {"formula": "y ~ x"},
        {"formula": "y ~ x | store"},
        {"formula": "y ~ 1 | x ~ w + lat", "estimator": "gmm"},
        {"formula": "y ~ x", "estimator": "deming"},
        {"formula": "exp(y) ~ x", "estimator": "poisson"},
        {"formula": "y ~ a + b * x", "estimator": {"type": "nls", "start": {"a": 0, "b": 1}}},
        {"formula": "I(0.1 + d / 3) ~ d + x", "estimator": "ipw", "treatment": "d"},
    ],
    ids=str,
)
@pytest.mark.parametrize("se", ["robust", {"type": "bootstrap", "reps": 20}], ids=str)
def test_an_exact_fit_has_no_test(keys, se):
    found = coefficients(two_by_two().eval("y = 0.7 + x / 3"), se=se, **keys)
    assert found[TESTS].isna().all().all()


def test_the_classical_error_of_an_exact_fit_is_zero_as_nist_certifies():
    found = coefficients(two_by_two().eval("y = 0.7 + x / 3"), "y ~ x", se="iid")
    assert (found.std_error == 0).all()
    assert found[TESTS[1:]].isna().all().all()


@pytest.mark.parametrize("se", ["iid", "hc1", {"type": "cluster", "by": "store"}], ids=str)
def test_a_tiny_variance_is_kept(se):
    frame = two_by_two()
    tiny = coefficients(frame.eval("y = x + 1e-10 * y"), "y ~ x", se=se)
    usual = coefficients(frame, "y ~ x", se=se)
    np.testing.assert_allclose(tiny.std_error, 1e-10 * usual.std_error, rtol=1e-4)


@pytest.mark.parametrize("kind", ["cluster", "cr2", "cr3"])
@pytest.mark.parametrize(("by", "h"), [("one", None), ("side", None), ("far", 0.5)])
def test_a_discontinuity_with_one_cluster_on_each_side_has_no_test(kind, by, h):
    pytest.importorskip("rdrobust")
    frame = two_by_two(stores=200).assign(one=1, side=lambda f: 1 * (f.x > 0))
    frame["far"] = np.where(abs(frame.x) < 0.6, -1, frame.store % 9)
    estimator = {"type": "rd", "running": "x", "h": h}
    found = fit(frame, "y ~ 1", estimator=estimator, se={"type": kind, "by": by})
    inference = infer(found, found.spec.se[0])
    assert pd.DataFrame(inference.coefficients()).loc[TESTS].isna().all().all()
    assert "exactly zero" in inference.notes[0]


@pytest.mark.parametrize(
    "keys",
    [
        {"formula": "y ~ x", "estimator": "fama_macbeth", "panel": {"time": "post"}},
        {"formula": "I(0.1 + d / 3) ~ d + x", "estimator": "matching", "treatment": "d"},
        {"formula": "y ~ 1", "estimator": {"type": "rd", "running": "x", "h": 1, "vce": "hc1"}},
    ],
    ids=str,
)
def test_an_exact_fit_has_no_test_under_a_methods_own_variance(keys):
    assert coefficients(two_by_two().eval("y = 0.7 + x / 3"), **keys)[TESTS].isna().all().all()


def test_a_line_through_two_points_is_refused():
    assert "three rows" in refusal(fit, two_by_two()[:2], "y ~ x", estimator="deming")


@pytest.mark.parametrize("se", ["iid", "robust", {"type": "hac", "lags": 1}])
def test_fama_macbeths_intercept_on_data_centred_within_each_period(se):
    frame = firms()
    centred = frame[["y", "x"]] - frame.groupby("year")[["y", "x"]].transform("mean")
    keys = {"estimator": "fama_macbeth", "panel": {"time": "year"}, "se": se}
    found = coefficients(frame.assign(**centred), "y ~ x", **keys)
    assert found.loc["Intercept", ["std_error", "p_value"]].isna().all()
    # Centring within a period moves no period's slope.
    assert found.std_error.x == pytest.approx(coefficients(frame, "y ~ x", **keys).std_error.x)
