"""Figures as journals set them. They are R's, from lm and glm on the cars."""

import pytest

from pasted import pasted

PAIR, INTERVAL = ["estimate", "std_error"], ["estimate", "conf_low", "conf_high"]
CELLS = {
    "-3.88 (0.63)": PAIR,
    "−3·88 (0·63)": PAIR,
    "-3,88*** (0,63)": PAIR,
    "– 3.88 (0.63)": PAIR,
    "− 3.88 [0.63]": PAIR,
    "-3.88 ± 0.63": PAIR,
    "-3.88 +/- 0.63": PAIR,
    "-3.88a (0.63)": PAIR,
    "-3.88ᵃ (0.63)": PAIR,
    "-3.88$^{a,b}$ (0.63)": PAIR,
    "-3.88† (.63)**": PAIR,
    "-3.88 (SE 0.63)": PAIR,
    "-388×10⁻² (6.3e-01)": PAIR,
    "-3.88 (-5.17 to -2.58)": INTERVAL,
    "-3.88 (95% CI, -5.17 to -2.58)": INTERVAL,
    "-3.88 [-5.17,-2.58]": INTERVAL,
    "-3,88 (-5,17; -2,58)": INTERVAL,
    "-3·88 (–5·17 to –2·58)": INTERVAL,
    "-3.88 (0.63) p<0.001": [*PAIR, "p_value"],
    "-3.88 (t = -6.13)": ["estimate", "statistic"],
    "-3.88 (0.63) N=32": [*PAIR, "nobs"],
}


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(
    "form", ["Weight\t{}\n", "Weight {}\n", "| a | b |\n|--|--|\n| Weight | {} |\n"]
)
def test_a_cell_is_read_in_each_notation(cell, form):
    found = pasted("one", "t.txt", form.format(cell))
    assert (found.statistics, found.wrong, found.unplaced) == (CELLS[cell], [], [])


@pytest.mark.parametrize("cell", CELLS)
def test_a_wrong_figure_is_wrong_in_each_notation(cell):
    (wrong,) = pasted("one", "t.txt", f"Weight\t{cell.replace('88', '98', 1)}\n").wrong
    assert wrong.address.statistic == "estimate"


def test_a_dash_is_an_empty_cell_where_the_row_has_room_for_one():
    found = pasted("two", "t.txt", "Horsepower -0.032 -0.027\nWeight - 0.942\n")
    assert [entry.address.model for entry in found.right] == ["main", "speed", "speed"]


NOTES = {
    "t statistics in parentheses.": ("(-6.13)", "statistic"),
    "Absolute value of t-statistics in parentheses.": ("(6.13)", "statistic"),
    "Parentheses contain z values.": ("(-6.13)", "statistic"),
    "p-values, based on robust standard errors, are in brackets.": ("[0.000]", "p_value"),
    "p-values in brackets.": ("(0.000)", "p_value"),
    "Standard errors in parentheses, and p-values in braces.": ("{0.000}", "p_value"),
    "Stars are from t statistics. Std. errors in parentheses.": ("(0.633)", "std_error"),
}


@pytest.mark.parametrize("note", NOTES)
def test_a_note_says_what_the_brackets_hold(note):
    figure, statistic = NOTES[note]
    found = pasted("one", "t.txt", f"Weight -3.878\n{figure}\n{note}\n")
    assert found.statistics == ["estimate", statistic]


def test_a_t_statistic_keeps_its_sign_unless_the_note_says_otherwise():
    assert pasted("one", "t.txt", "Weight -3.878\n(6.13)\nt values in parentheses").counts == (
        1,
        1,
        0,
    )


def test_the_table_says_what_the_brackets_hold_and_under_which_error():
    text = "Weight,-3.878\n,(-6.13)\n,[0.000]\n"
    found = pasted("one", "t.csv", text, beneath=("t", "p"))
    assert found.statistics == ["estimate", "statistic", "p_value"]
    # sandwich's vcovHC(type = "HC1") gives 0.6512.
    assert [
        e.address.se for e in pasted("second_error", "t.csv", "Weight,-3.88 (0.651)").right
    ] == ["hc1"] * 2


@pytest.mark.parametrize(
    "text",
    [
        "Weight,0.018 (0.001-0.299)\nOdds ratios with 95% confidence intervals,",
        ",OR (95% CI)\nWeight,0.018 (0.001 to 0.299)",
        ",Odds ratio,Lower,Upper\nWeight,0.018,0.001,0.299",
    ],
)
def test_odds_ratios_are_known_by_their_note_or_heading(text):
    assert pasted("logit", "t.csv", text).statistics == ["ratio", "ratio_low", "ratio_high"]
