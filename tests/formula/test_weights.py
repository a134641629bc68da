import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.weightstats import DescrStatsW

from asprinted.columns.weighted import weighted_median, weighted_quantile
from asprinted.formula.evaluate import evaluate
from asprinted.formula.expression_parser import parse_expression
from support import coefficients, dataset, firms, refusal, run_study

PAIRS = st.lists(st.tuples(st.integers(0, 9), st.integers(1, 4)), min_size=1, max_size=9)


@given(PAIRS, st.sampled_from([0.1, 1, 7]))
def test_the_weighted_median_is_that_of_the_repeated_values_on_any_scale(pairs, scale):
    values, counts = np.array(pairs).T
    assert weighted_median(values * 1.0, counts * scale) == np.median(np.repeat(values, counts))


@given(PAIRS, st.sampled_from([0, 0.25, 0.75, 1]))
def test_quantiles_under_relative_weights_are_those_of_statsmodels(pairs, share):
    values, weights = np.array(pairs, float).T
    expected = DescrStatsW(values, weights).quantile(share, return_pandas=False)[0]
    assert weighted_quantile(values, share, weights) == expected


def test_a_step_and_a_table_give_one_median():
    steps = {"aggregate": {"x": "median(x)"}, "weights": "w"}
    study = {
        "data": {"d": {"file": "data/d.csv"}, "one": {"from": "d", "steps": steps}},
        "descriptives": {
            "before": {"data": "d", "of": "x", "weights": {"sampling": "w"}},
            "after": {"data": "one", "of": "x"},
        },
    }
    results = run_study(study, d=pd.DataFrame({"x": [1, 2, 10], "w": [0.5, 3.1, 3.2]}))
    assert {v for key, v in results.numbers.items() if key[-1] == "median"} == {2}


@pytest.mark.parametrize("kind", ["frequency", "inverse_variance", "sampling"])
@pytest.mark.parametrize("term", ["center(x)", "standardize(x)", "I(x - mean(x))"])
def test_at_the_weighted_centre_the_intercept_is_the_weighted_mean(kind, term):
    frame = firms()
    found = coefficients(frame, f"y ~ {term}", weights={kind: "copies"})
    assert found.estimate["Intercept"] == pytest.approx(np.average(frame.y, weights=frame.copies))


def test_winsorize_cuts_shares_of_the_weight():
    frame = pd.DataFrame({"x": [1, 2, 3, 4, 9], "w": [0.1, 0.1, 5, 3, 1.8]})
    for share, expected in ((0, frame.x), (0.1, [3, 3, 3, 4, 9])):
        found = coefficients(frame, f"winsorize(x, {share}) ~ 1", weights={"sampling": "w"})
        assert found.estimate["Intercept"] == pytest.approx(np.average(expected, weights=frame.w))


@given(PAIRS, st.sampled_from([0, 1, 10, 25, 50, 62.5, 90, 100]))
def test_percentile_is_numpys_averaged_inverted_cdf_of_the_repeated_values(pairs, percent):
    frame = pd.DataFrame(pairs, columns=["x", "w"])
    repeated = frame.loc[frame.index.repeat(frame.w)]
    expected = np.percentile(repeated.x, percent, method="averaged_inverted_cdf")
    call = parse_expression(f"percentile(x, {percent})")
    assert evaluate(call, dataset(repeated).scope())[0] == expected
    for is_frequency in (True, False):
        scope = dataset(frame).scope(weights=frame.w.to_numpy(float), is_frequency=is_frequency)
        assert evaluate(call, scope)[0] == expected


def test_a_percentile_beyond_100_is_refused():
    assert "between 0 and 100" in refusal(coefficients, firms(), "y ~ I(x > percentile(x, 250))")
