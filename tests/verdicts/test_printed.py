import pytest
from hypothesis import given
from hypothesis import strategies as st

from asprinted.verdicts.read.printed import parse_printed
from support import cars, refusal, run_study


@pytest.mark.parametrize(
    ("typed", "inside", "outside"),
    [
        ("0.10", 0.105, 0.106),
        ("−.019***", -0.0186, -0.0184),
        ("27,178", 27178.4, 27179),
        ("(1.12e-06)", 1.124e-6, 1.126e-6),
        ("4.8%", 0.0484, 0.0486),
        ("<0.001", 0.0009, 0.001),
    ],
)
def test_every_typed_digit_counts(typed, inside, outside):
    assert parse_printed(typed).matches(inside)
    assert not parse_printed(typed).matches(outside)


@given(st.floats(-1e9, 1e9), st.integers(0, 6))
def test_a_number_matches_its_own_rounding(value, decimals):
    assert parse_printed(f"{value:,.{decimals}f}").matches(value)


@pytest.mark.parametrize("typed", ["0,019", "1,23", "abc", "1e999"])
def test_what_is_not_a_number_is_refused(typed):
    assert "not a printed number" in refusal(parse_printed, typed)


def judged(**entry):
    models = {"m": {"formula": "mpg ~ hp + wt", "se": "iid"}}
    study = {"data": {"d": {"file": "data/d.csv"}}, "models": models}
    return run_study({**study, "published": {"model": "m", **entry}}, d=cars()).verdicts


def test_a_difference_says_what_it_changes():
    assert "changes the sign" in judged(term="wt", estimate="2.71").items[0].reason
    assert "changes the significance" in judged(term="wt", std_error="2.71").items[0].reason
    assert not judged(term="wt", estimate="2.71", accept="looked into").failures()


def test_a_wrong_address_is_an_error():
    assert "Did you mean 'std_error'" in refusal(judged, term="wt", stderror="1")
