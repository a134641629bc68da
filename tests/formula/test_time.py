import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asprinted.formula.evaluate import evaluate
from asprinted.formula.expression_parser import parse_expression
from support import coefficients, dataset, refusal

NAN = np.nan
CONSECUTIVE = {
    "yyyymm": [201911, 201912, 202001, 202002],
    "yyyymm by quarters": [201909, 201912, 202003, 202006],
    "yyyym": [20199, 201910, 201911, 201912],
    "yyyyq": [20193, 20194, 20201, 20202],
    "yyyyww": [201951, 201952, 202001, 202002],
    "yyyymmdd": [20191230, 20191231, 20200101, 20200102],
    "yyyymmdd by months": [20191129, 20191231, 20200131, 20200228],
    "yyyyddd": [2019364, 2019365, 2020001, 2020002],
    "digits as text": ["201911", "201912", "202001", "202002"],
    "Q": ["2019Q3", "2019 Q4", "2020-Q1", "Q2 2020"],
    "m": ["2019m9", "2019m10", "2019m11", "2019m12"],
    "h": ["2019h1", "2019h2", "2020h1", "2020h2"],
    "Stata's weeks": ["2020w51", "2020w52", "2021w1", "2021w2"],
    "ISO weeks": ["2020-W52", "2020-W53", "2021-W01", "2021-W02"],
    "year and month": ["2019-11", "2019-12", "2020-01", "2020-02"],
    "named months": ["Nov 2019", "December 2019", "Jan-2020", "2020 Feb"],
    "school years": ["1998-99", "1999-00", "2000-01", "2001-02"],
    "waves": [1995, 2000, 2005, 2010],
    "dated waves": ["1995-06-30", "2000-06-30", "2005-06-30", "2010-06-30"],
    "a stray year end": ["2017-12-31", "2018-09-30", "2019-12-31", "2020-12-31"],
    "a holiday": ["2020-03-27", "2020-04-03", "2020-04-09", "2020-04-17"],
    "Stata's days": [20199, 20200, 20201, 20202],
}


def value(source, times, **more):
    frame = pd.DataFrame({"t": times, "x": np.arange(len(times)), **more}).iloc[::-1]
    scope = dataset(frame).scope(time="t", unit=tuple(more), by=tuple(more))
    return np.asarray(evaluate(parse_expression(source), scope))[::-1]


@pytest.mark.parametrize("coding", CONSECUTIVE)
def test_consecutive_periods_however_they_are_written(coding):
    np.testing.assert_equal(value("lag(x)", CONSECUTIVE[coding]), [NAN, 0, 1, 2])
    assert set(value("10 * first(x) + last(x)", CONSECUTIVE[coding])) == {3}


@given(
    st.sets(st.integers(0, 40), max_size=6), st.sampled_from(["{}{:02}", "{}m{}", "{}-{:02}-28"])
)
def test_an_absent_month_is_a_gap_under_every_coding(absent, form):
    months = [month for month in range(48) if month not in absent]
    times = [form.format(2000 + month // 12, month % 12 + 1) for month in months]
    expected = [months.index(month - 2) if month - 2 in months else NAN for month in months]
    np.testing.assert_equal(value("lag(x, 2)", times), expected)


def test_each_unit_may_have_its_own_year_end():
    times = ["2018-06-30", "2019-06-30", "2018-12-31", "2019-12-31"]
    np.testing.assert_equal(value("lag(x)", times, firm=[1, 1, 2, 2]), [NAN, 0, NAN, 2])


@pytest.mark.parametrize(
    ("times", "said"),
    [
        ([201903, 201904, 202001, 202002], "quarters or the first months"),
        ([20191, 20192, 20201, 20202], "quarters or longer terms"),
        ([202052, 202053, 202101], "week"),
        ([881, 882, 883, 884, 891], "short year"),
        ([1990, 1995, 2001, 2005], "unevenly"),
        ([1990, 1995, 1996, 2000, 2005], "1995 is followed by 1996"),
        (["2017-12-31", "2018-12-31", "2019-03-31", "2019-12-31", "2020-12-31"], "2019-03-31"),
        (["2018-12-31", "2019-12-31", "2021-01-01"], "unevenly"),
        (["2019q4", "2019q5"], "no year has"),
        (["spring", "summer"], "not a date"),
    ],
)
def test_a_coding_in_doubt_is_refused_with_its_cause(times, said):
    assert said in refusal(value, "lag(x)", times)


@pytest.mark.parametrize("coding", ["waves", "dated waves"])
def test_a_lag_that_could_count_waves_or_years_is_refused(coding):
    assert "waves" in refusal(value, "lag(x, 5)", CONSECUTIVE[coding])


def test_a_panel_that_turned_biennial_has_its_second_lags():
    years = [1996, 1997, 1999, 2001, 2003]
    np.testing.assert_equal(value("lag(x, 2)", years), [NAN, NAN, 1, 2, 3])


def test_first_and_last_follow_the_time_of_day_and_pass_over_an_unknown_time():
    times = ["2020-01-01 12:00:00", "2020-01-01 09:00:00", None]
    assert set(value("10 * first(x) + last(x)", times)) == {10}


@pytest.mark.parametrize("coding", ["yyyymm", "yyyyq", "waves", "a stray year end"])
def test_newey_west_pairs_consecutive_periods(coding):
    frame = pd.DataFrame({"t": CONSECUTIVE[coding], "y": [0, 1, 3, 4]})
    found = coefficients(frame, "y ~ 1", se={"type": "hac", "time": "t", "lags": 1})
    # The residuals are -2, -1, 1 and 2: squares sum to 10, and neighbours' products to 3.
    assert found.std_error["Intercept"] == pytest.approx(np.sqrt((10 + 3) / 16 * 4 / 3))


def test_newey_west_without_neighbours_is_refused():
    frame = pd.DataFrame({"t": [1990, 1995, 2001, 2005], "y": [0, 1, 3, 4], "id": range(4)})
    se = {"type": "hac", "time": "t", "lags": 1}
    assert "unevenly" in refusal(coefficients, frame, "y ~ 1", se=se)
    assert "no unit has two" in refusal(coefficients, frame, "y ~ 1", se=se | {"unit": "id"})
