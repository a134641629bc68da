import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from linearmodels import iv, panel

from asprinted.model import fixed_effects as absorb
from asprinted.model import projection
from support import coefficients, firms, fit, refusal, run_model

IV, THEIRS = "y ~ x | d ~ z + z2", "y ~ 1 + x + [d ~ z + z2]"
PANEL = {"unit": "firm", "time": "year"}


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours.estimate, theirs.params[ours.index], rtol=1e-8)
    np.testing.assert_allclose(ours.std_error, theirs.std_errors[ours.index], rtol=1e-8)


def test_liml_and_gmm_equal_linearmodels():
    frame = firms()
    assert_same(
        coefficients(frame, IV, estimator="liml"), iv.IVLIML.from_formula(THEIRS, frame).fit()
    )
    assert_same(
        coefficients(frame, IV, estimator="gmm"), iv.IVGMM.from_formula(THEIRS, frame).fit()
    )
    theirs = iv.IVGMM.from_formula(
        THEIRS, frame, weight_type="clustered", clusters=frame.firm.to_numpy()
    )
    theirs = theirs.fit(cov_type="clustered", clusters=frame.firm.to_numpy())
    keys = {"estimator": "gmm", "se": {"type": "cluster", "by": "firm"}}
    assert_same(coefficients(frame, IV, **keys), theirs)
    results = run_model(frame, formula=IV, analyses="overidentification", **keys)
    assert results.number("m", "overidentification", "", "", "statistic") == pytest.approx(
        theirs.j_stat.stat
    )


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("random_effects", panel.RandomEffects),
        ("between", panel.BetweenOLS),
        ("fama_macbeth", panel.FamaMacBeth),
    ],
)
def test_panels_equal_linearmodels(name, model):
    theirs = model.from_formula("y ~ 1 + x + d", firms().set_index(["firm", "year"])).fit()
    assert_same(coefficients(firms(), "y ~ x + d", estimator=name, panel=PANEL, se="iid"), theirs)


def test_first_differences_skip_gaps():
    wide = firms().set_index(["firm", "year"])[["y", "x"]].unstack()
    changes = pd.DataFrame({name: wide[name].diff(axis=1).stack() for name in "yx"}).dropna()
    ours = coefficients(firms(), "y ~ x", estimator="first_difference", panel=PANEL, se="iid")
    np.testing.assert_allclose(ours.std_error, smf.ols("y ~ x", changes).fit().bse)


def test_hausman_of_fixed_against_random_equals_plm():
    """plm's phtest prints chisq = 2.3304 for the ten firms of Grunfeld."""
    from statsmodels.datasets import grunfeld

    frame = grunfeld.load_pandas().data.query("firm != 'American Steel'")
    results = run_model(
        frame, formula="invest ~ value + capital | firm", se="iid", analyses="hausman"
    )
    assert results.number("m", "hausman", "", "", "statistic") == pytest.approx(2.3304, abs=5e-5)


def test_robust_hausman_finds_effects_that_follow_the_regressor():
    keys = {"estimator": "random_effects", "panel": PANEL, "analyses": "hausman"}
    assert (
        run_model(firms(units=200), formula="y ~ x + d", **keys)
        .findings["m"]
        .found["hausman"]
        .needs_look
    )


@pytest.mark.parametrize(("instrument", "bounded"), [("z", True), ("w", False)])
def test_the_anderson_rubin_set_ends_where_the_test_rejects(instrument, bounded):
    frame = firms(seed=2)
    results = run_model(frame, formula=f"y ~ x | d ~ {instrument}", analyses="first_stage")
    ends = results.findings["m"].found["first_stage"].numbers["d"]
    assert np.isfinite(ends["anderson_rubin_high"]) == bounded
    for name, end in ends.items():
        if name.startswith("anderson") and np.isfinite(end):
            test = smf.ols(f"I(y - {end} * d) ~ x + {instrument}", frame).fit(
                cov_type="HC1", use_t=True
            )
            assert test.pvalues[instrument] == pytest.approx(0.05)


def test_an_instrument_that_the_effects_absorb_identifies_nothing():
    assert "do not identify d" in refusal(fit, firms(), "y ~ x | firm | d ~ state")


@pytest.mark.parametrize(("quick", "steps"), [(600, 1), (0, 1500), (0, 1)])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_each_solver_absorbs_what_dummies_would(monkeypatch, quick, steps, scale):
    monkeypatch.setattr(projection, "MOST_STEPS", steps)
    monkeypatch.setattr(absorb, "QUICK_LEVELS", quick)
    frame = firms().eval(f"age = {scale} * (year - firm)").eval(f"x = {scale} * x")
    ours = fit(frame, "y ~ age + x | firm[year] + year + kind", weights={"inverse_variance": "w"})
    theirs = smf.wls(
        f"y ~ I(x / {scale}) + C(firm)*I(year - 2004) + C(year) + kind", frame, weights=frame.w
    ).fit()
    assert ours.omitted == ("age",)
    assert ours.coef[0] * scale == pytest.approx(theirs.params.filter(like="I(x").iloc[0], rel=1e-9)


def test_failure_to_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(absorb, "QUICK_LEVELS", 0)
    monkeypatch.setattr(absorb, "MOST_ITERATIONS", 1)
    monkeypatch.setattr(projection, "MOST_STEPS", 1)
    assert "did not converge" in refusal(fit, firms(), "y ~ x | firm + year")


def test_liml_serves_an_endogenous_term_that_the_instruments_fit_exactly():
    """Such a term is as good as exogenous, so every k-class estimate is that of OLS."""
    frame = firms().eval("d = z + z2")
    found = coefficients(frame, IV, estimator="liml").estimate
    assert list(found) == pytest.approx(list(coefficients(frame, "y ~ x + d").estimate))


def test_fama_macbeth_has_no_variance_inflation_factors():
    keys = {"estimator": "fama_macbeth", "panel": {"unit": "firm", "time": "year"}}
    assert "fitted by ols" in refusal(
        run_model, firms(), formula="y ~ x + d", analyses="vif", **keys
    )


@pytest.mark.parametrize("by", [["firm", "year"], ["year", "firm"]])
def test_gmm_weights_its_moments_by_both_ways_of_clustering(by):
    frame = firms(seed=4, years=20).assign(one=1.0)
    x, z = frame[["one", "x", "d"]].to_numpy(), frame[["one", "x", "z", "z2"]].to_numpy()

    def solve(spread):
        left = x.T @ z @ np.linalg.inv(spread)
        return np.linalg.solve(left @ z.T @ x, left @ z.T @ frame.y)

    moments = z * (frame.y.to_numpy() - x @ solve(z.T @ z))[:, None]
    firm, year = (np.equal.outer(*[frame[name].to_numpy()] * 2) for name in ("firm", "year"))
    se = {"type": "cluster", "by": by}
    found = coefficients(frame, "y ~ x | d ~ z + z2", estimator="gmm", se=se)
    np.testing.assert_allclose(found.estimate, solve(moments.T @ (firm | year) @ moments))


@pytest.mark.parametrize(
    "terms", ["1 + x + z", "0 + x + z", "1 + x + state + C(year)", "1 + I(1e6 * state) + z", "1"]
)
@pytest.mark.parametrize("outcome", ["y", "z2"])
def test_random_effects_equal_linearmodels(outcome, terms):
    from linearmodels.panel import RandomEffects

    frame, formula = firms(seed=5), f"{outcome} ~ {terms}"
    indexed = frame.set_index(["firm", "year"], drop=False)
    theirs = RandomEffects.from_formula(formula, indexed, check_rank=False).fit()
    ours = fit(frame, formula, estimator="random_effects", panel=PANEL)
    components = [ours.statistics[name] ** 2 for name in ("sigma_u", "sigma_e")]
    assert components == pytest.approx(list(theirs.variance_decomposition[:2]), rel=1e-9)
    np.testing.assert_allclose(np.sort(ours.coef), np.sort(theirs.params), rtol=1e-6)
