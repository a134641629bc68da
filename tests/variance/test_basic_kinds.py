import numpy as np
import pytest
import statsmodels.formula.api as smf

from support import cars, coefficients, firms, refusal

CLUSTER = {"type": "cluster", "by": "state"}
BOOTSTRAP = {"type": "bootstrap", "reps": 200}


# Stata's `regress mpg hp [aw=drat/5]`, as stored in the tests of R's estimatr.
@pytest.mark.parametrize(
    ("se", "variance"),
    [("iid", 0.00009984), ("robust", 0.00017632), ({"type": "cluster", "by": "cyl"}, 0.00031337)],
)
def test_stata(se, variance):
    ours = coefficients(cars(), "mpg ~ hp", weights={"inverse_variance": "drat"}, se=se)
    assert ours.std_error["hp"] ** 2 == pytest.approx(variance, abs=5e-9)


@pytest.mark.parametrize("kind", ["hc0", "hc1", "hc2", "hc3"])
def test_hc_equals_statsmodels(kind):
    theirs = smf.wls("y ~ x + d", firms(), weights=firms().w).fit(cov_type=kind.upper())
    ours = coefficients(firms(), "y ~ x + d", weights={"inverse_variance": "w"}, se=kind)
    np.testing.assert_allclose(ours.std_error, theirs.bse, rtol=1e-10)


def test_newey_west_follows_time_and_not_rows():
    series = firms().assign(t=lambda frame: frame.index)
    options = {"maxlags": 3, "use_correction": True}
    theirs = smf.ols("y ~ x", series).fit(cov_type="HAC", cov_kwds=options)
    shuffled = series.sample(frac=1, random_state=0)
    ours = coefficients(shuffled, "y ~ x", se={"type": "hac", "time": "t", "lags": 3})
    np.testing.assert_allclose(ours.std_error, theirs.bse, rtol=1e-10)


@pytest.mark.parametrize(
    "se", ["iid", "robust", "hc2", "hc3", CLUSTER, BOOTSTRAP, {**BOOTSTRAP, "by": "firm"}], ids=str
)
def test_frequency_weights_equal_repeated_rows(se):
    frame, formula = firms(), "y ~ center(x) + kind"
    repeated = coefficients(frame.loc[frame.index.repeat(frame.copies)], formula, se=se)
    weighted = coefficients(frame, formula, se=se, weights={"frequency": "copies"})
    np.testing.assert_allclose(weighted, repeated, rtol=1e-8)


def test_the_bootstrap_of_a_mean_has_its_known_spread():
    ours = coefficients(firms(), "y ~ 1", se={"type": "bootstrap", "reps": 5000})
    exact = firms().y.std(ddof=0) / len(firms()) ** 0.5
    assert ours.std_error["Intercept"] == pytest.approx(exact, rel=4 / (2 * 5000) ** 0.5)


def test_a_row_of_leverage_one_empties_only_its_own_error():
    frame = cars().assign(once=[1, *[0] * 31])
    ours = coefficients(frame, "mpg ~ hp + once", se="hc3").std_error
    assert np.isnan(ours["once"])
    assert ours["hp"] == pytest.approx(smf.ols("mpg ~ hp", frame[1:]).fit().HC3_se["hp"])


def test_sampling_weights_have_no_classical_error():
    assert "sampling" in refusal(
        coefficients, cars(), "mpg ~ hp", se="iid", weights={"sampling": "wt"}
    )
