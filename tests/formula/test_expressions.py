import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asprinted.formula.evaluate import evaluate
from asprinted.formula.expression_parser import parse_expression
from asprinted.formula.formula_parser import parse_formula
from asprinted.formula.tree import BINDING, Call, Name, Number
from support import dataset, refusal

NAN = np.nan
FRAME = pd.DataFrame({"x": [1, 2, NAN, 0], "class": [1, 0, 0, 1], "a b": list("uvuw")})


def value(source, frame=FRAME, **scope):
    return np.asarray(evaluate(parse_expression(source), dataset(frame).scope(**scope)))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("-x^2", [-1, -4, NAN, 0]),
        ("2**-1 * x", [0.5, 1, NAN, 0]),
        ("x > 0 & class == 1", [1, 0, 0, 0]),
        ("x > 1 | class == 0", [0, 1, 1, 0]),
        ("not x > 1", [1, 0, NAN, 1]),
        ("!missing(x) && class", [1, 0, 0, 1]),
        ("0 < x < 2", [1, 0, NAN, 0]),
        ("x not in [1, 2]", [0, 0, NAN, 1]),
        ('`a b` %in% c("u", "w")', [1, 0, 1, 1]),
        ("log(x) + 1 / x", [1, np.log(2) + 0.5, NAN, NAN]),
        ("x^0", [1, 1, NAN, 1]),
        ("where(x > 1, 5, 6)", [6, 5, NAN, 6]),
        ("rowmean(x, class)", [1, 1, 0, 0.5]),
        ("x - mean(x)", [0, 1, NAN, -1]),
    ],
)
def test_value(source, expected):
    np.testing.assert_allclose(value(source), expected)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("__import__('os')", "no function"),
        ("x.real()", "no function"),
        ("x = 1", "=="),
        ("!x > 1", "differently"),
        ("x != .", "missing(x)"),
        ("ln(x)", "log(x)"),
        ("log(x, 2)", "takes 1 argument"),
        ("`a b` + 1", "is text"),
        ("clas", "'class'"),
        ("(" * 500 + "x" + ")" * 500, "nested"),
    ],
)
def test_refusal(source, said):
    assert said in refusal(value, source)


TREES = st.recursive(
    st.sampled_from([Name("x"), Name("a b"), Number(2.0)]),
    lambda inner: (
        st.builds(Call, st.sampled_from(sorted(set(BINDING) - {"in"})), st.tuples(inner, inner))
        | st.builds(Call, st.sampled_from(["neg", "!", "log"]), st.tuples(inner))
    ),
)


@given(TREES)
def test_a_name_reads_back_as_its_expression(tree):
    assert parse_expression(str(tree)) == tree


@pytest.mark.parametrize("summary", ["mean", "sum", "min", "max", "median", "var", "first", "last"])
def test_summaries_equal_those_of_pandas_on_the_repeated_rows(summary):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"g": rng.integers(0, 5, 60), "x": rng.normal(size=60)})
    frame.loc[::7, "x"] = NAN
    copies = rng.integers(1, 4, 60)
    expected = frame.loc[frame.index.repeat(copies)].groupby("g").x.agg(summary)[frame.g]
    ours = value(f"{summary}(x)", frame, by=("g",), weights=copies * 1.0, is_frequency=True)
    np.testing.assert_allclose(ours, expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("y ~ a*b + c", "y ~ a + b + c + a:b"),
        ("y ~ x + x^2", "y ~ x + I(x^2)"),
        ("y ~ (a + b + c)^2 - b:a", "y ~ a + b + c + a:c + b:c"),
        ("y ~ a - 1", "y ~ 0 + a"),
        ("y ~ 1 | d ~ z", "y ~ 1 | d ~ z"),
        ("y ~ x | f + f[t] + s^t | d ~ z", "y ~ x | f[t] + s^t | d ~ z"),
    ],
)
def test_formula(source, expected):
    assert str(parse_formula(source)) == expected


@pytest.mark.parametrize("source", ["y ~ a - b", "y ~ a / b", "y ~ x > 1", "y ~ 2*x"])
def test_arithmetic_in_a_formula_is_not_guessed_at(source):
    assert "I(" in refusal(parse_formula, source)


def test_row_number_counts_within_groups_in_the_order_of_time():
    np.testing.assert_array_equal(value("row_number()"), [1, 2, 3, 4])
    np.testing.assert_array_equal(value("row_number()", by=("class",)), [1, 1, 2, 2])
    np.testing.assert_array_equal(value("row_number()", by=("x",)), [1, 1, NAN, 1])
    np.testing.assert_array_equal(value("row_number()", by=("class",), time="x"), [2, 1, NAN, 1])
