"""Symbolic derivatives against central differences."""

import numpy as np
import pandas as pd
import pytest

from asprinted.formula.derivative import ZERO, derivative, jumps
from asprinted.formula.evaluate import Scope, evaluate
from asprinted.formula.expression_parser import parse_expression
from asprinted.formula.tree import Name
from support import refusal

X = Name("x")
FRAME = pd.DataFrame(np.random.default_rng(1).uniform(0.5, 3, (40, 2)), columns=["x", "z"])


@pytest.mark.parametrize(
    "text",
    [
        "x^3 - z / x + 2^x + x^z + x^-1",
        "-log(x) * exp(x * z) + log1p(x) + sqrt(x) + asinh(x)",
        "abs(x - 1.7) + where(x > 1.5, x^2, z) + x % 0.7",
        "center(x)^2 + standardize(x * z) + x / mean(x)",
        "rowsum(x, z, x^2) * rowmean(x, z) + coalesce(log(x - 1), x^2)",
        "winsorize(x, 0.1)^2",
    ],
)
def test_matches_differences(text):
    node = parse_expression(text)
    # Moved off the data, so that no row sits on the kink of winsorize.
    at = FRAME.x.to_numpy() + 1e-3
    up, down = (evaluate(node, Scope(FRAME, fixed={"x": at + h})) for h in (1e-6, -1e-6))
    exact = evaluate(derivative(node, X), Scope(FRAME, fixed={"x": at}))
    assert exact == pytest.approx((up - down) / 2e-6, rel=1e-5, abs=1e-7)


def test_steps_are_flat_and_known_to_jump():
    step = parse_expression("floor(x) + (x > 1)")
    assert derivative(step, X) == ZERO
    assert jumps(step, X)
    assert not jumps(parse_expression("x * (z > 1)"), X)


def test_ranks_have_none():
    assert "no derivative" in refusal(derivative, parse_expression("rank(x)"), X)
