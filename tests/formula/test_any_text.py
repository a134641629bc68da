"""Whatever is typed gives a result or a user's error, and never another exception."""

from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from asprinted.errors import UserError
from asprinted.formula.evaluate import evaluate
from asprinted.formula.expression_parser import parse_expression
from asprinted.formula.formula_parser import parse_formula
from asprinted.formula.signatures import FUNCTIONS
from asprinted.verdicts.read.printed import parse_printed
from support import dataset

DATA = dataset(pd.DataFrame({"x": [1, np.nan, 0], "t": [1, 2, 4], "g": ["a", None, "2020-01-01"]}))
LEAVES = st.sampled_from(["x", "t", "g", "0", "1", "0.25", "1e999", "NA", '"a"', '""', "C(g)"])
OPERATORS = st.sampled_from(["+", "-", "*", "/", "^", ":", "|", "&", "<", "==", "~", " in "])
TEXTS = st.recursive(
    LEAVES,
    lambda parts: st.one_of(
        st.builds("{}{}{}".format, parts, OPERATORS, parts),
        st.builds("{}({})".format, st.sampled_from(["", "-", "!"]), parts),
        st.builds(
            "{}({})".format,
            st.sampled_from(sorted(FUNCTIONS)),
            st.lists(parts, min_size=1, max_size=3).map(",".join),
        ),
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(TEXTS)
def test_an_expression_has_a_value_for_each_row_and_its_name_parses_back(text):
    with suppress(UserError):
        node = parse_expression(text)
        assert parse_expression(str(node)) == node
        assert len(evaluate(node, DATA.scope(time="t"))) == 3


@settings(max_examples=300)
@given(TEXTS)
def test_a_formula_parses_back(text):
    with suppress(UserError):
        formula = parse_formula(f"y ~ {text}")
        assert parse_formula(str(formula)) == formula


@settings(max_examples=300)
@given(st.text("0123456789.,-+eE%()* ", max_size=8))
def test_a_printed_number_matches_its_own_value(text):
    with suppress(UserError):
        printed = parse_printed(text)
        assert printed.matches(printed.value)
