"""Causes beside another fit of a model. The papers' figures are from statsmodels, scipy
and numpy.
"""

import numpy as np
import pytest
import statsmodels.formula.api as smf
import yaml
from scipy import stats
from statsmodels.stats.multitest import multipletests

from support import cars, firms, run_study

FRAME = firms().assign(
    arm=lambda f: 1 * (f.z + f.z2 > 0.8),
    hit=lambda f: 1 * (f.y > 1),
    gappy=lambda f: f.z.where(f.index % 6 > 0),
)
VARIABLES = ["y", "x", "year", "firm", "copies"]


def judged(published, data=None, frame=FRAME, **sections):
    study = {"data": {"d": {"file": "data/d.csv", **(data or {})}}, "published": published}
    return run_study(study | sections, d=frame).verdicts.items


def the_cause(items, words):
    """Check that one cause explains every mismatch, and give the keys that adopt it."""
    wrong = [item for item in items if item.verdict != "match"]
    assert wrong
    assert all(item.verdict == "explained" and words in item.reason for item in wrong)
    return wrong[0].reason.split("`")[1::2]


def keys_in(lines):
    return yaml.safe_load("\n".join(lines))


def all_match(items):
    return {item.verdict for item in items} == {"match"}


def in_table(statistic, values, digits=4):
    cells = zip(VARIABLES, values, strict=True)
    at = {"model": "t", "analysis": "summary"}
    return [at | {"term": name, statistic: f"{value:.{digits}f}"} for name, value in cells]


def by_arm(name):
    return [group[name] for _, group in FRAME.groupby("arm")]


ROBUST = [smf.ols(f"{y} ~ arm", FRAME).fit(cov_type="HC1", use_t=True) for y in VARIABLES]
DESCRIPTIONS = {
    "robust (HC1)": ({"test": "welch"}, in_table("p_value", [f.pvalues["arm"] for f in ROBUST])),
    "Welch's": (
        {},
        in_table("p_value", [stats.ttest_ind(*by_arm(y), equal_var=False)[1] for y in VARIABLES]),
    ),
    "no weights": ({"weights": {"sampling": "w"}}, in_table("mean", FRAME[VARIABLES].mean())),
    "copies as frequency weights": (
        {},
        in_table("sd", FRAME.loc[FRAME.index.repeat(FRAME.copies), VARIABLES].std(), 5),
    ),
    "interpolated": ({}, in_table("p10", FRAME[VARIABLES].quantile(0.1))),
}


@pytest.mark.parametrize("words", DESCRIPTIONS)
def test_a_descriptive_tables_cause_is_named_and_its_lines_adopt_it(words):
    keys, published = DESCRIPTIONS[words]
    models = {"m": {"formula": "y ~ x", "weights": {"frequency": "copies"}}}

    def under(more):
        table = {"of": VARIABLES, "by": "arm", **keys, **more}
        return judged(published, models=models, descriptives={"t": table})

    assert all_match(under(keys_in(the_cause(under({}), words))))


def test_a_robust_test_under_frequencies_is_that_of_repeated_rows():
    rows = FRAME.loc[FRAME.index.repeat(FRAME.copies)]
    fits = [smf.ols(f"{y} ~ arm", rows).fit(cov_type="HC1") for y in VARIABLES]
    table = {"of": VARIABLES, "by": "arm", "test": "robust", "weights": {"frequency": "copies"}}
    published = in_table("difference_std_error", [fit.bse["arm"] for fit in fits], 9)
    assert all_match(judged(published, descriptives={"t": table}))


def test_an_error_for_a_deviation_is_named_unless_the_table_has_deviations_too():
    table = {"t": {"of": VARIABLES}}
    errors, deviations = (in_table("sd", FRAME[VARIABLES].agg(how)) for how in ("sem", "std"))
    the_cause(judged(errors, descriptives=table), "standard error of the mean")
    mixed = judged(errors[:4] + deviations[4:], descriptives=table)
    assert not any("error of the mean" in item.reason for item in mixed)


def column(theirs, statistic, values, digits=4):
    return [{"model": "m", "term": t, statistic: f"{values[t]:.{digits}f}"} for t in theirs]


@pytest.mark.parametrize(
    ("words", "derived", "values", "digits"),
    [
        ("missing value is larger", "gappy > 0", 1.0 * ~(FRAME.gappy <= 0), 4),
        ("single precision", "1000 + z / 3", (1000 + FRAME.z / 3).astype("f4").astype(float), 8),
    ],
)
def test_statas_way_with_data_is_named_and_its_line_adopts_it(words, derived, values, digits):
    theirs = smf.ols("v ~ x + d", FRAME.assign(v=values)).fit().params
    published, data = column(["x", "d"], "estimate", theirs, digits), {"steps": {"derive": {}}}
    data["steps"]["derive"]["v"] = derived
    models = {"m": {"formula": "v ~ x + d"}}
    adopted = keys_in(the_cause(judged(published, data, models=models), words))
    assert all_match(judged(published, data | adopted, models=models))


def test_a_habit_that_would_break_another_model_is_not_named():
    large = smf.ols("v ~ x", FRAME.assign(v=1.0 * ~(FRAME.gappy <= 0))).fit().params
    published = column(["Intercept", "x"], "estimate", large)
    published.append({"model": "other", "nobs": FRAME.gappy.count().item()})
    models = {"m": {"formula": "v ~ x"}, "other": {"formula": "v ~ d"}}
    items = judged(published, {"steps": {"derive": {"v": "gappy > 0"}}}, models=models)
    assert [item.verdict for item in items] == ["differs", "differs", "match"]


def test_statas_percentile_in_a_step():
    cap = np.quantile(FRAME.y, 0.98, method="averaged_inverted_cdf")
    theirs = smf.ols("y ~ x + d", FRAME.assign(y=FRAME.y.clip(upper=cap))).fit().params
    steps = {"derive": {"cap": "quantile(y, 0.98)", "y": "where(y > cap, cap, y)"}}
    published, models = column(theirs.index, "estimate", theirs, 6), {"m": {"formula": "y ~ x + d"}}
    lines = the_cause(judged(published, {"steps": steps}, models=models), "rule for percentiles")
    assert lines == ["percentile(y, 98)", "quantile(y, 0.98)"]


def test_a_figure_that_passed_through_a_float():
    # The nearest float to this mean is 0.1005000025, which rounds up.
    frame = cars().assign(y=0.100499999 + np.tile([-1, 1], 16))
    published = {"model": "m", "outcome_mean": "0.101"}
    assert f"{np.float32(frame.y.mean()):.3f}" != f"{frame.y.mean():.3f}" == "0.100"
    the_cause(judged(published, frame=frame, models={"m": {"formula": "y ~ hp"}}), "floats")


def test_normal_tests_for_t():
    groups = {"cov_type": "cluster", "cov_kwds": {"groups": FRAME.state}}
    theirs = smf.ols("year ~ x + d + z", FRAME).fit(**groups, use_t=False)
    published = column(["x", "d", "z"], "p_value", theirs.pvalues)
    published += column(["x", "d", "z"], "std_error", theirs.bse)
    model = {"formula": "year ~ x + d + z", "se": {"type": "cluster", "by": "state"}}
    adopted = keys_in(the_cause(judged(published, models={"m": model}), "normal and χ² tests"))
    assert all_match(judged(published, models={"m": model | adopted}))


def test_odds_ratios_for_coefficients():
    theirs = np.exp(smf.logit("hit ~ x + d", FRAME).fit(disp=0).params)
    models = {"m": {"formula": "hit ~ x + d", "estimator": "logit"}}
    the_cause(judged(column(["x", "d"], "estimate", theirs, 3), models=models), "exp(b)")


WITHIN = FRAME[["y", "x"]] - FRAME.groupby("firm")[["y", "x"]].transform("mean")
DUMMIES = smf.ols("y ~ x + C(firm)", FRAME).fit()


@pytest.mark.parametrize(
    ("words", "figures"),
    [
        ("within R²", {"r2": WITHIN.y.corr(WITHIN.x) ** 2}),
        ("overall R²", {"r2": FRAME.y.corr(FRAME.x) ** 2}),
        ("adjusted R²", {"r2": DUMMIES.rsquared_adj}),
    ],
)
def test_another_r_squared(words, figures):
    published = {"model": "m"} | {name: f"{value:.4f}" for name, value in figures.items()}
    the_cause(judged(published, models={"m": {"formula": "y ~ x | firm", "se": "iid"}}), words)


def test_a_chi_squared_for_an_f():
    published = {"model": "m", "f": f"{2 * smf.ols('y ~ x + d', FRAME).fit().fvalue:.2f}"}
    the_cause(judged(published, models={"m": {"formula": "y ~ x + d", "se": "iid"}}), "χ² for")


@pytest.mark.parametrize(
    ("words", "error", "method"),
    [
        ("Bonferroni", "HC1", "bonferroni"),
        ("Benjamini", "HC1", "fdr_bh"),
        ("iid", "nonrobust", "h"),
    ],
)
def test_a_family_adjusted_otherwise_or_under_other_errors(words, error, method):
    outcomes = ["mpg", "disp", "hp", "drat", "wt"]
    fits = [smf.ols(f"{y} ~ carb", cars()).fit(cov_type=error, use_t=True) for y in outcomes]
    adjusted = multipletests([fit.pvalues["carb"] for fit in fits], method=method)[1]
    published = [
        {"model": "f", "analysis": "family", "term": y, "holm": f"{p:.4f}"}
        for y, p in zip(outcomes, adjusted, strict=True)
    ]
    models = {y: {"formula": f"{y} ~ carb"} for y in outcomes}
    families = {"f": {"models": outcomes, "term": "carb"}}
    the_cause(judged(published, frame=cars(), models=models, families=families), words)


def test_one_last_digit_is_only_a_possibility():
    # R prints 0.00903 for the classical error, and sandwich 0.00698 for HC1.
    published = {"model": "m", "term": "hp", "std_error": "0.009"}
    (item,) = judged(published, frame=cars(), models={"m": {"formula": "mpg ~ hp + wt"}})
    assert item.verdict == "differs"
    assert "Possibly classical (iid) errors" in item.reason
    assert "by chance" in item.reason
