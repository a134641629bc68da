import pytest
import statsmodels.formula.api as smf

from support import cars, run_model


# R's car::vif, lmtest's bptest and resettest, and tseries' jarque.bera.test.
@pytest.mark.parametrize(
    ("controls", "analysis", "term", "statistic", "expected"),
    [
        ("qsec", "vif", "hp", "vif", 4.92195574808),
        ("C(cyl)", "vif", "cyl", "vif", 5.10581136966),
        ("qsec", "residuals", "breusch_pagan", "p_value", 0.557991114931),
        ("qsec", "residuals", "white", "statistic", 12.5312885061),
        ("qsec", "residuals", "reset", "p_value", 0.0021936911819),
        ("qsec", "residuals", "jarque_bera", "statistic", 3.3676818904),
    ],
)
def test_against_r(controls, analysis, term, statistic, expected):
    results = run_model(cars(), formula=f"mpg ~ hp + wt + {controls}", analyses=analysis)
    assert results.number("m", analysis, "", term, statistic) == pytest.approx(expected, rel=1e-8)


def test_placebos_and_stability_equal_separate_fits():
    def theirs(formula):
        return smf.ols(formula, cars()).fit(cov_type="HC1")

    placebo = {"type": "placebo", "outcomes": "drat", "treatments": "carb"}
    results = run_model(
        cars(), formula="mpg ~ hp + wt", treatment="hp", analyses=[placebo, "stability"]
    )
    short, long = theirs("mpg ~ hp").params.hp, theirs("mpg ~ hp + wt").params.hp
    expected = {
        ("placebo", "", "drat", "std_error"): theirs("drat ~ hp + wt").bse.hp,
        ("placebo", "", "carb", "estimate"): theirs("mpg ~ carb + wt").params.carb,
        ("stability", "", "hp", "selection_ratio"): long / (short - long),
    }
    assert {at: results.number("m", *at) for at in expected} == pytest.approx(expected)
