"""Which model stands in which row and column of a table."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asprinted.study.load import load_study
from support import refusal

HEAD = """
data: {d: {file: d.csv}}
models:
  $m$y: {for: {m: [a, b], y: 1..4}, formula: y$y ~ x}
  late$y: {for: {y: 1..2}, formula: z$y ~ x}
  $m$g$y: {for: {m: [p, q], y: 1..2, g: [M, F]}, formula: y$y ~ x, subset: sex == '$g'}
"""


def arranged(keys):
    table = load_study(f"{HEAD}tables: {{t: {{{keys}}}}}", "study.yaml").tables["t"]
    return {
        title: [" ".join(m or "-" for m in row) for row in rows]
        for title, rows in table.arrangement
    }


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("panels: {A: [a1, a2], B: late*}", {"A": ["a1 a2"], "B": ["late1 late2"]}),
        ("layout: rows, panels: {A: [a1, a2], B: a3}", {"A": ["a1", "a2"], "B": ["a3"]}),
        ("layout: rows, models: a*, panels: {A: [y3, y1]}", {"A": ["a3", "a1"]}),
        ("columns: {A: [a1, a2], B: late*}", {"": ["a1 late1", "a2 late2"]}),
        ("columns: {A: [a1, a2], B: [b2, b3]}", {"": ["a1 -", "a2 b2", "- b3"]}),
        ("columns: {A: [a1, a2], B: [null, late1]}", {"": ["a1 -", "a2 late1"]}),
        ("columns: {A: b3, B: a*}, panels: {P: y3, Q: a1}", {"P": ["b3 a3"], "Q": ["- a1"]}),
        ("columns: {A: p*, B: q*2}, panels: {P: y2}", {"P": ["pM2 qM2", "pF2 qF2"]}),
        ("columns: {A: p*1, B: [qF1, qM1]}", {"": ["pM1 qM1", "pF1 qF1"]}),
        ("columns: {Men: pM*, Women: pF*}", {"": ["pM1 pF1", "pM2 pF2"]}),
    ],
)
def test_rows_and_columns(keys, expected):
    assert arranged(keys) == expected


SOME_OUTCOMES = st.lists(st.integers(1, 4), min_size=1, unique=True)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SOME_OUTCOMES, SOME_OUTCOMES)
def test_every_model_stands_once_and_beside_its_outcome(left, right):
    a, b = [f"a{y}" for y in left], [f"b{y}" for y in right]
    (rows,) = arranged(f"columns: {{A: {a}, B: {b}}}").values()
    assert sorted(" ".join(rows).replace("-", "").split()) == sorted(a + b)
    assert {f"a{y} b{y}" for y in left if y in right} <= set(rows)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("columns: {A: p*, B: [qM1]}", "more or fewer models of y1"),
        ("columns: {A: c*}", "no model 'c*'"),
        ("columns: {A: {show: nobs}}", "'A' has no models"),
        ("columns: [a1]", "columns of 't' cannot be read"),
        ("columns: {A: a*}, models: b*", "in place of `models`"),
        ("columns: {A: a*}, layout: columns", "puts outcomes in rows"),
        ("columns: {A: a*}, panels: {P: y9}", "no outcome or model"),
        ("columns: {A: a*, B: b1}, panels: {P: y2}", "no model of the column 'B'"),
        ("columns: {A: {models: a*, show: [nobs, estimate]}}", "Put `estimate` first"),
        ("columns: {A: a*}, headers: [x, y]", "2 names for 4 rows"),
        ("columns: {A: a*}, rows: {label: L, text: [x, y]}", "2 items for 1 columns"),
        ("columns: {A: a*}, beside: control", "no statistic 'control'"),
        ("columns: {A: a*}, families: f", "no family 'f'"),
    ],
)
def test_a_mistake_has_its_line(keys, words):
    message = refusal(arranged, keys)
    assert words in message
    assert "study.yaml, line 7" in message
