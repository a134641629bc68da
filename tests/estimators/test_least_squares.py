import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from support import cars, coefficients, firms, fit, refusal


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x + d",
        "y ~ x*kind",
        "y ~ 0 + x",
        "y ~ x:kind",
        "y ~ kind:C(year)",
        "y ~ d + x:d + x:kind",
    ],
)
def test_fit_statistics_equal_statsmodels(formula):
    ours, theirs = fit(firms(), formula), smf.ols(formula, firms()).fit()
    np.testing.assert_allclose(ours.fitted(), theirs.fittedvalues, atol=1e-10)
    names = {
        "r2": "rsquared",
        "adj_r2": "rsquared_adj",
        "loglik": "llf",
        "aic": "aic",
        "bic": "bic",
    }
    for name, attribute in names.items():
        assert ours.statistics[name] == pytest.approx(getattr(theirs, attribute), rel=1e-10)


def test_the_later_of_collinear_terms_is_omitted():
    frame = firms().eval("both = 1e6 * (x + d)")
    assert fit(frame, "y ~ x + d + both + z").omitted == ("both",)
    assert fit(frame, "y ~ both + x + d + z").omitted == ("d",)


def test_a_cubic_in_the_calendar_year_equals_the_centred_cubic():
    frame = firms().eval("t = year - 2004")
    raw = coefficients(frame, "y ~ year + year^2 + year^3").loc["I(year^3)"]
    centred = coefficients(frame, "y ~ t + t^2 + t^3").loc["I(t^3)"]
    np.testing.assert_allclose(raw, centred, rtol=1e-6)


def test_an_exact_quintic_is_recovered():
    x = np.arange(21.0)
    frame = pd.DataFrame({"x": x, "y": sum(x**power for power in range(6))})
    np.testing.assert_allclose(fit(frame, "y ~ x + x^2 + x^3 + x^4 + x^5").coef, 1, rtol=1e-8)


def test_rows_lost_are_counted_by_cause():
    frame = cars().assign(w=[0, 0, *[1] * 30], g=[*range(31), np.nan])
    keys = {"weights": {"sampling": "w"}, "se": {"type": "cluster", "by": "g"}}
    account = fit(frame, "mpg ~ log(carb - 1)", **keys).sample.account
    assert [count.rows for count in account] == [30, 23, 22]
    assert "zero" in account[0].event
    assert "log(carb - 1)" in account[1].event


def test_levels_come_from_the_final_sample():
    assert fit(cars(), "mpg ~ C(cyl)", subset="cyl > 4").terms == ("Intercept", "cyl[8]")
    assert "'4'" in refusal(fit, cars(), "mpg ~ C(cyl, ref=4)", subset="cyl > 4")
