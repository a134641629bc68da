"""What the tables of real papers need."""

import pytest
import statsmodels.formula.api as smf

from support import firms, run_study

FRAME = firms().assign(gappy=lambda f: f.z.where(f.index % 5 > 0))
STUDY = """
data:
  d: {file: data/d.csv}
models:
  t2_long: {formula: y ~ x + gappy, se: {type: cluster, by: [firm, year]}}
  t2_short:
    formula: y ~ x
    sample: t2_long
    analyses: {type: test, terms: x, se: iid}
  lagged: {formula: "y ~ lag(x, 0:2)", panel: {unit: firm, time: year}}
  hac_${L}:
    for: {L: 1..3}
    like: lagged
    se: {type: hac, lags: $L}
tables:
  t2: {models: t2_*}
"""


@pytest.fixture(scope="module")
def results():
    return run_study(STUDY, d=FRAME)


def test_another_models_sample_and_an_analysis_with_its_own_error(results):
    theirs = smf.ols("y ~ x", FRAME.dropna()).fit()
    assert results.number("t2_short", "test", "", "", "statistic") == pytest.approx(theirs.fvalue)


def test_the_outcomes_sd_and_both_counts_of_clusters(results):
    found = [
        results.number("t2_long", "fit", "", "", s)
        for s in ("outcome_sd", "clusters_1", "clusters_2")
    ]
    assert found == pytest.approx([FRAME.dropna().y.std(), 40, 8])


def test_ranges_and_patterns(results):
    assert results.models["lagged"].terms == ("Intercept", "x", "lag(x, 1)", "lag(x, 2)")
    assert [results.study.models[f"hac_{lags}"].se[0].lags for lags in (1, 2, 3)] == [1, 2, 3]
    assert results.study.tables["t2"].models == ("t2_long", "t2_short")
