import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from linearmodels.iv import IV2SLS

from support import ROOT, cars, coefficients, fit, run_model

PANEL = pd.read_csv(ROOT / "tests/reference/panel.csv").assign(t=lambda frame: frame.index)
R = pd.read_csv(ROOT / "tests/reference/linear.csv", index_col="name")
WEIGHTED = {"weights": {"inverse_variance": "w"}}
TWO_WAY, KRAAY = ["state", "year"], {"type": "driscoll_kraay", "time": "year", "lags": 2}


def cluster(by, kind="cluster"):
    return {"type": kind, "by": by}


CASES = {
    "fixest iid": ("y ~ x + d | firm + year", "iid", {}),
    "fixest robust": ("y ~ x + d | firm + year", "robust", WEIGHTED),
    "fixest cluster": ("y ~ x + d | firm + year", cluster("state"), {}),
    "fixest two-way": ("y ~ x + d", cluster(TWO_WAY), {}),
    "fixest trends": ("y ~ x + d | state[year]", "iid", {}),
    "fixest iv": ("y ~ x | firm | d ~ z + z2", cluster("firm"), WEIGHTED),
    "fixest driscoll_kraay": ("y ~ x + d | firm", KRAAY, {}),
    "r robust": ("y ~ x + d | firm + year", "robust", {}),
    "r cluster": ("y ~ x + d | firm + year", cluster("state"), {}),
    "r two-way": ("y ~ x + d", cluster(TWO_WAY), {}),
    "r hac": ("y ~ x + d", {"type": "hac", "time": "t"}, {}),
    "r driscoll_kraay": ("y ~ x + d", KRAAY, {}),
    "cr2": ("y ~ x + d | firm + year", cluster("state", "cr2"), {}),
    "cr3": ("y ~ x + d | year", cluster("state", "cr3"), {}),
}


@pytest.mark.parametrize("name", CASES)
def test_against_r(name):
    formula, se, keys = CASES[name]
    convention = name.split()[0] if " " in name else "stata"
    ours = coefficients(PANEL, formula, se=se, convention=convention, **keys).loc["x"]
    np.testing.assert_allclose(ours[R.columns], R.loc[name], rtol=1e-7)


# Variances from Stata's areg and ivregress with small, as stored in the tests of R's estimatr.
@pytest.mark.parametrize(
    ("formula", "se", "variance"),
    [
        ("mpg ~ hp | carb", "iid", 0.00024844),
        ("mpg ~ hp | carb", "robust", 0.00018026),
        ("mpg ~ hp | carb", cluster("cyl"), 0.00021845),
        ("mpg ~ 1 | hp + am ~ wt + gear", {"type": "robust", "small": True}, 0.00015781),
        ("mpg ~ 1 | hp + am ~ wt + gear", {**cluster("cyl"), "small": True}, 0.00004096),
    ],
)
def test_areg_and_ivregress(formula, se, variance):
    ours = coefficients(cars(), formula, se=se, convention="areg")
    assert ours.std_error["hp"] ** 2 == pytest.approx(variance, abs=5e-9)


def test_xtreg_does_not_count_the_panels():
    """xtreg's robust is regress on the demeaned data, with a constant, clustered on the panel."""
    demeaned = PANEL[["y", "x"]] - PANEL.groupby("firm")[["y", "x"]].transform("mean")
    theirs = smf.ols("y ~ x", demeaned).fit(cov_type="cluster", cov_kwds={"groups": PANEL.firm})
    ours = coefficients(PANEL, "y ~ x | firm", convention="xtreg").loc["x"]
    assert (ours.std_error, ours.df) == pytest.approx((theirs.bse["x"], 39))


def test_statsmodels_and_linearmodels():
    theirs = smf.ols("y ~ x + C(firm)", PANEL).fit(
        cov_type="cluster", cov_kwds={"groups": PANEL.state}
    )
    ours = coefficients(PANEL, "y ~ x | firm", se=cluster("state"), convention="statsmodels")
    assert ours.p_value["x"] == pytest.approx(theirs.pvalues["x"])
    theirs = IV2SLS.from_formula("y ~ 1 + x + [d ~ z + z2]", PANEL).fit()
    ours = coefficients(PANEL, "y ~ x | d ~ z + z2", convention="statsmodels")
    np.testing.assert_allclose(ours.std_error, theirs.std_errors[ours.index])


def test_singletons_leave_in_turn_where_the_convention_drops_them():
    chain = pd.DataFrame(
        {"firm": [90, 90, 91], "year": [2001, 1990, 1990], "x": [1, 3, 2], "y": [5, 1, 2]}
    )
    frame = pd.concat([PANEL[list(chain)], chain])
    nobs = {
        c: fit(frame, "y ~ x | firm + year", convention=c).sample.nobs
        for c in ("stata", "fixest", "areg")
    }
    assert nobs == {"stata": len(PANEL), "fixest": len(PANEL), "areg": len(PANEL) + 3}


@pytest.mark.parametrize(
    ("convention", "effects", "expected"),
    [
        ("fixest", "", [0.08883624902, 0.09316062659, 0.11888586360]),
        ("fixest", "| firm", [0.16137389053, 0.09236119608, 0.21271669391]),
        ("stata", "| firm", [0.16131051146, 0.08134078704, 0.22022037804]),
    ],
)
def test_negative_eigenvalues_go_though_every_variance_is_positive(convention, effects, expected):
    """From feols; for reghdfe's rule, from feols on the standardised regressors."""
    formula = f"y ~ x + d + z + z2 + kind {effects}"
    found = coefficients(PANEL, formula, convention=convention, se=cluster(TWO_WAY))
    assert list(found.std_error[["x", "z", "kind[b]"]]) == pytest.approx(expected, rel=1e-8)


def test_a_likelihood_takes_its_weights_as_given_under_r():
    """From glm(carb ~ hp + wt, poisson, mtcars, weights = gear)."""
    keys = {"estimator": "poisson", "se": "iid", "weights": {"inverse_variance": "gear"}}
    r, stata = (
        coefficients(cars(), "carb ~ hp + wt", convention=name, **keys).std_error["wt"]
        for name in ("r", "stata")
    )
    assert r == pytest.approx(0.06793097, rel=1e-4)
    assert stata == pytest.approx(r * cars().gear.mean() ** 0.5)
    found = fit(cars(), "carb ~ hp + wt", convention="r", **keys).statistics
    assert (found["loglik"], found["aic"]) == pytest.approx((-189.8496512, 385.6993023))


def test_weighted_sigma_and_likelihood_are_those_of_lm_under_r():
    """From lm(mpg ~ hp + wt, mtcars, weights = gear)."""
    found = fit(cars(), "mpg ~ hp + wt", convention="r", weights={"inverse_variance": "gear"})
    assert [found.statistics[name] for name in ("sigma", "loglik", "aic", "bic")] == pytest.approx(
        [4.92996276, -74.30064468, 156.60128937, 162.46423298]
    )


def test_robust_under_r_is_the_plain_sandwich_where_there_is_no_leverage():
    """From sandwich() of survreg's gaussian fit, censored at 15."""
    tobit = {"type": "tobit", "left": 15}
    found = run_model(cars(), formula="mpg ~ hp + wt", estimator=tobit, convention="r").models["m"]
    assert found.coefficients["robust"]["wt"]["std_error"] == pytest.approx(0.666000439)
    assert "HC0" in found.errors["robust"]


@pytest.mark.parametrize("estimator", ["liml", "gmm"])
def test_robust_under_r_is_hc0_for_instruments_without_a_leverage(estimator):
    keys = {"formula": "y ~ x | d ~ z + z2", "estimator": estimator, "convention": "r"}
    robust, hc0 = (
        {
            (at.term, at.statistic, at.analysis): value
            for at, value in run_model(
                PANEL, **keys, se=se, analyses="overidentification"
            ).numbers.items()
            if at.analysis != "first_stage"  # That is least squares, which has a leverage.
        }
        for se in ("robust", "hc0")
    )
    assert robust == pytest.approx(hc0, nan_ok=True)
