import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from built import as_lists, built
from support import cars, refusal


def after(steps, first, second="k\n1\n", uses=(), **keys):
    data = {"d": {"file": "a.csv", "steps": steps}, "other": {"file": "b.csv"}}
    return built(data, {"a.csv": first, "b.csv": second}, uses, **keys)


def keyed(keys, name):
    return pd.DataFrame({"k": keys, name: range(len(keys))}, dtype=float)


@given(
    st.lists(st.integers(0, 6), min_size=1, max_size=9),
    st.lists(st.integers(0, 6), min_size=1, max_size=5, unique=True),
    st.sampled_from([("left", "left"), ("matched", "inner"), ("all", "outer")]),
    st.sampled_from(["m:1", "1:m"]),
)
@pytest.mark.slow
def test_merge_equals_pandas(many, once, keep, expect):
    left, right = (many, once) if expect == "m:1" else (once, many)
    a, b = keyed(left, "a"), keyed(right, "b")
    step = {"merge": "other", "by": "k", "keep": keep[0], "expect": expect}
    ours = after(step, a.to_csv(index=False), b.to_csv(index=False)).frame
    ours, theirs = (f.sort_values(["a", "b"]) for f in (ours, a.merge(b, keep[1], "k")))
    np.testing.assert_array_equal(ours, theirs)


def test_a_merge_counts_its_rows_and_a_missing_key_matches_nothing():
    data = after({"merge": "other", "by": "k"}, "k,a\n1,1\n,2\n3,3\n", "k,b\n,7\n,8\n1,9\n")
    assert as_lists(data)["b"] == [9, None, None]
    assert "1 matched, 2 only here (kept), 2 only in other" in data.facts.account[-1].event


def test_codes_keep_their_identity_beside_numbers():
    step = {"merge": "other", "by": "k"}
    assert as_lists(after(step, "k,a\n1001,1\n", "k,b\n01001,5\n48001,6\n"))["b"] == [5]
    long_ids = after(step, "k,a\n9007199254740992,1\n", "k,b\n9007199254740993,5\n")
    assert as_lists(long_ids)["b"] == [None]
    stacked = after({"append": "other"}, "k,a\n06001,1\n", "k,b\n48001,2\n")
    assert as_lists(stacked) == {"k": ["06001", "48001"], "a": [1, None], "b": [None, 2]}


def test_a_column_on_both_sides_must_agree_if_it_is_used():
    step, left = {"merge": "other", "by": "k"}, "k,x\n1,5\n2,\n"
    assert as_lists(after(step, left, "k,x\n1,5\n2,6\n", ["x"]))["x"] == [5, 6]
    assert "differ in 1 row" in refusal(after, step, left, "k,x\n1,4\n", ["x"])
    assert len(after(step, left, "k,x\n1,4\n").frame) == 2


def test_long_and_wide_equal_pandas_and_undo_each_other():
    wide = "id,sex,w80,w81,h_81\n1,f,1,2,3\n2,m,4,,6\n"
    melt = {"long": ["w", "h"], "by": "id", "into": "t"}
    theirs = pd.wide_to_long(pd.read_csv(io.StringIO(wide.replace("_", ""))), ["w", "h"], "id", "t")
    ours = after(melt, wide).frame.set_index(["id", "t"])
    np.testing.assert_array_equal(ours[["w", "h"]], theirs.sort_index()[["w", "h"]])
    back = as_lists(after([melt, {"wide": "w", "by": "id", "over": "t"}], wide))
    assert back == {"id": [1, 2], "sex": ["f", "m"], "w80": [1, 4], "w81": [2, None]}


@pytest.mark.parametrize(
    "steps",
    [
        {"distinct": []},
        {"distinct": "g"},
        [{"drop": "note"}, {"keep": ["g", "w1"]}, {"rename": {"g": "h"}}],
        [{"distinct": "id"}, {"long": "w", "by": "id", "into": "t"}],
        [{"merge": "other", "by": "g"}, {"append": "other"}, {"drop": "note"}],
    ],
)
def test_reading_few_columns_changes_nothing(steps):
    files = "id,g,w1,w2,note\n1,1,2,3,a\n1,1,2,3,a\n1,1,2,3,b\n2,,4,5,c\n", "g,note,z\n1,7,8\n"
    whole, few = after(steps, *files), after(steps, *files, wanted=lambda name: False)
    assert few.facts.account == whole.facts.account
    assert as_lists(few).items() <= as_lists(whole).items()


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"assert": "x > 1"}, "fails in 2 rows\n  row 1: x = 1\n  row 3: x = missing"),
        ({"unique": "k"}, "row 1: k = 1\n  row 2: k = 1"),
        ({"unique": "x"}, "x is missing in 1 row"),
        ({"merge": "other", "by": "k", "expect": "1:1"}, "not unique in this data set"),
        ({"merge": "other", "by": "x"}, "no column 'x' in 'other'"),
        ({"rename": {"x": "k"}}, "two columns would be called 'k'"),
        ({"derive": {"y": "round(x, 0.1)"}}, "Stata's round(x, 0.1)"),
        ({"filter": '"2020-03-31" > "1/4/2020"'}, "a date is compared with other text"),
        ({"drop": "xx"}, "Did you mean 'x'"),
        ({"wide": "x", "by": "k", "over": "k"}, "not unique"),
    ],
)
def test_refusals(step, said):
    assert said in refusal(after, step, "k,x\n1,1\n1,2\n2,\n")


def test_a_component_is_the_first_singular_vector():
    scaled = cars()[["mpg", "wt", "hp"]].apply(lambda x: (x - x.mean()) / x.std())
    axis = np.linalg.svd(scaled)[2][0]
    data = after({"components": {"size": ["mpg", "wt", "hp"]}}, cars().to_csv(index=False))
    np.testing.assert_allclose(data.frame["size"], scaled @ axis * np.sign(axis[0]))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("year(day) * 100 + month(day)", [202003, 202112, None]),
        ('day >= "2021-01-01"', [0, 1, None]),
        ("where(age > 60, NA, shop)", ["A.b", None, None]),
        ("quarter(day)", [1, 4, None]),
        ('days(day) - days("2020-03-01")', [30, 640, None]),
        ("lower(shop)", ["a.b", "axb", None]),
        ('contains(shop, ".")', [1, 0, None]),
        ("substr(code, 1, 2)", ["01", "48", None]),
        ("substr(code, -3, 3)", ["001", "003", None]),
        ("code == 1001", [1, 0, None]),
        ("floor(code / 1000)", [1, 48, None]),
        ("cut(age, [0, 18, 65])", ["2. 18 to under 65", None, "1. 0 to under 18"]),
    ],
)
def test_functions_of_text_and_dates(source, expected):
    content = "day,shop,code,age\n2020-03-31,A.b,01001,18\n2021-12-01,axB,48003,65\n,,,0\n"
    assert as_lists(after({"derive": {"new": source}}, content))["new"] == expected
