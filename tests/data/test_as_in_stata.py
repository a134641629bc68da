"""Expected values follow Stata's manuals: [U] 12.2.1 on missing values, [U] 13.12 on precision, and
the entries of cond(), inrange(), inlist() and float() in [FN].
"""

import struct

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

from asprinted.formula.evaluate import evaluate
from asprinted.formula.expression_parser import parse_expression
from support import cars, dataset, run_study

NAN = np.nan
FRAME = pd.DataFrame(
    {
        "x": [0, 7, NAN, NAN],
        "z": [NAN, 7, 1, NAN],
        "word": ["a", "b", None, "a"],
        "day": ["2020-01-01", "2022-01-01", None, "2020-01-01"],
    }
)


def in_stata(source, frame=FRAME):
    scope = dataset(frame).knowing(missing_is_large=True).scope()
    return np.asarray(evaluate(parse_expression(source), scope))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x > 5", [0, 1, 1, 1]),
        ("x <= 5", [1, 0, 0, 0]),
        ("x != 7", [1, 0, 1, 1]),
        ("x == z", [0, 1, 0, 1]),
        ("x < z", [1, 0, 0, 0]),
        ("x < NA", [1, 1, 0, 0]),
        ("x & z", [0, 1, 1, 1]),
        ("x | 0", [0, 1, 1, 1]),
        ("!x", [1, 0, 0, 0]),
        ("x + 1", [1, 8, NAN, NAN]),
        ("where(x, 1, 2)", [2, 1, 1, 1]),
        ("x in [7, 8]", [0, 1, 0, 0]),
        ("x not in [7, 8]", [1, 0, 1, 1]),
        ("x in [0, NA]", [1, 0, 1, 1]),
        ("between(x, 0, z)", [1, 1, 0, 0]),
        ("between(x, z, 5)", [1, 0, 0, 0]),
        ('word != "a"', [0, 1, 1, 0]),
        ('word < "b"', [1, 0, 1, 1]),
        ('word == ""', [0, 0, 1, 0]),
        ('contains(word, "a")', [1, 0, 0, 1]),
        ('day > "2021-01-01"', [0, 1, 1, 0]),
    ],
)
def test_a_missing_value_is_large_and_true(source, expected):
    np.testing.assert_array_equal(in_stata(source), expected)


@given(st.floats(-1e38, 1e38))
def test_float_is_the_nearest_number_of_four_bytes(x):
    (expected,) = struct.unpack("f", struct.pack("f", x))
    assert in_stata("float(x)", pd.DataFrame({"x": [x]}))[0] == expected


def test_what_is_too_large_for_a_float_is_missing():
    assert np.isnan(in_stata("float(x * 1e38)")[1])


def summarised(steps, of, **keys):
    study = {
        "data": {"raw": {"file": "data/d.csv", **keys}, "d": {"from": "raw", "steps": steps}},
        "descriptives": {"t": {"data": "d", "of": of}},
    }
    results = run_study(study, d=FRAME.assign(id=16_777_217))
    return lambda term, statistic: results.number("t", "summary", "", term, statistic)


def test_single_precision_rounds_what_is_stored_and_keeps_a_wider_column():
    steps = {"derive": {"a": "0.1", "same": "a == 0.1", "b": "id", "id": "id + 0"}}
    number = summarised(steps, ["a", "same", "b", "id"], precision="single")
    assert number("a", "max") == 0.10000000149011612
    assert [number(name, "max") for name in ("same", "b", "id")] == [0, 16_777_216, 16_777_217]


@pytest.mark.parametrize(("rule", "rows"), [("large", 3), ("unknown", 1)])
@pytest.mark.parametrize("condition", ["x > 5", "x"])
def test_a_filter_follows_the_rule_of_the_data_set_that_it_comes_from(rule, rows, condition):
    assert summarised({"filter": condition}, "id", compare_missing=rule)("id", "nobs") == rows


def test_subsets_formulas_and_slopes_follow_the_rule_too():
    frame = cars().assign(gappy=lambda f: f.qsec.where(f.index % 4 > 0))
    model = {"formula": "mpg ~ wt * I(gappy > 18)", "subset": "gappy > 16"}
    model["analyses"] = {"type": "slope", "of": "wt"}
    data = {"d": {"file": "data/d.csv", "compare_missing": "large"}}
    results = run_study({"data": data, "models": {"m": model}}, d=frame)
    rows = frame.fillna({"gappy": 1e9}).query("gappy > 16").eval("slow = 1 * (gappy > 18)")
    theirs = smf.ols("mpg ~ wt * slow", rows).fit().params
    (slope,) = (v for at, v in results.numbers.items() if at[1::3] == ("slope", "estimate"))
    assert slope == pytest.approx(theirs["wt"] + theirs["wt:slow"] * rows.slow.mean())
