"""Outcomes in rows, and statistics beneath and beside. Figures are R's, on mtcars."""

import typing
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asprinted.report.formats.plain import table_to_csv
from asprinted.report.tables import layout
from asprinted.report.tables.descriptive import descriptive_table
from asprinted.report.tables.regression import regression_table
from asprinted.study.load import load_study
from asprinted.study.tables import Shown
from asprinted.table_statistics import HEADINGS
from support import cars, refusal, run_model, run_study

STUDY = """
data: {d: {file: data/d.csv}}
models:
  a_$y: {for: {y: [mpg, qsec, hp]}, formula: $y ~ am, treatment: am, se: [iid, robust]}
  b_$y: {for: {y: [mpg, hp]}, like: a_mpg, formula: $y ~ am + wt | cyl}
  iv_mpg: {like: a_mpg, formula: mpg ~ 1 | am ~ wt}
  slope: {formula: mpg ~ wt + am, treatment: wt}
  crossed: {formula: mpg ~ am * wt, treatment: am}
  arms: {formula: mpg ~ C(gear), treatment: gear}
  arms2: {formula: hp ~ C(gear), treatment: gear}
families:
  a: {models: a_*}
  b: {models: b_*}
  other: {models: [crossed, arms, b_hp]}
combinations:
  $m: {for: {m: [a, b]}, models: ['${m}_mpg', '${m}_hp']}
  gap: {models: [a_mpg, b_mpg], weights: [1, -1]}
  gears: {models: arms*}
descriptives: {means: {of: [mpg, C(cyl)], by: am}}
"""


@pytest.fixture(scope="module")
def results():
    return run_study(STUDY, d=cars())


def table(results, keys):
    text = f"{results.study.origin.text}tables: {{t: {{{keys}}}}}"
    return regression_table(replace(results, study=load_study(text, "study.yaml")), "t", "", ())


def texts(rows):
    return [[cell.text + cell.stars for cell in row] for row in rows]


def body(made):
    return texts(layout.body_rows(made))


def test_every_name_that_a_table_takes_has_a_heading():
    assert set(typing.get_args(Shown)) == set(HEADINGS)


def test_columns_of_models_with_stacked_cells(results):
    """lm(y ~ am) gives mpg 7.245 (1.764), qsec -0.823 (0.636) and hp -33.4 (24.3), with p.adjust's
    Holm 0.00086, 0.3597 and 0.3597. Automatic cars have mpg 17.147 (3.834).
    """
    made = table(
        results,
        "columns: {Mean: {models: a_*, show: [control_mean, control_sd, nobs]},"
        " Manual / Plain: a_*, Manual / Full: b_*}, panels: {One: [mpg, hp], Two: qsec},"
        " beneath: [se, holm, nobs], families: [a, b]",
    )
    assert texts(made.head) == [
        ["", "", "Manual"],
        ["", "Mean", "Plain", "Full"],
        ["", "(1)", "(2)", "(3)"],
    ]
    assert [row[:3] for row in body(made)[1:5]] == [
        ["mpg", "17.15", "7.24***"],
        ["", "(3.83)", "(1.76)"],
        ["", "", "[<0.001]"],
        ["", "N = 32", "N = 32"],
    ]
    assert body(made)[-5][2:] == ["−0.823", ""]
    assert body(made)[-3][2:] == ["[0.360]", ""]
    assert body(made)[-1] == ["cyl fixed effects", "", "No", "Yes"]
    for words in ("Estimates are of: am.", "estimate: Holm p in brackets", "a (3 tests) and b (2"):
        assert words in made.note
    assert "Observations,32,32,,32" in table_to_csv(made)


@pytest.mark.parametrize(
    ("keys", "head", "first"),
    [
        ("beside: se", ["Estimate", "SE"], ["7.24***", "1.76"]),
        (
            "beside: [interval, t]",
            ["Estimate", "95% interval", "t"],
            ["7.24***", "[3.64, 10.85]", "4.11"],
        ),
        (
            "beside: [treated_mean, estimate, se]",
            ["Treated mean", "Estimate", "SE"],
            ["24.39", "7.24***", "1.76"],
        ),
    ],
)
@pytest.mark.parametrize("way", ["rows", "columns"])
def test_columns_of_their_own(results, way, keys, head, first):
    made = table(results, f"models: a_mpg, layout: {way}, keep: am, statistics: [], {keys}")
    assert texts(made.head)[-1][1:] == head
    assert [row[1:] for row in body(made)] == [first]


def test_errors_side_by_side_are_each_named_in_the_note(results):
    made = table(results, "models: a_mpg, beside: se, errors: all")
    assert "SE (iid): classical" in made.note
    assert "SE (robust): robust" in made.note


def test_an_adjusted_p_stands_only_with_the_coefficient_that_was_tested(results):
    made = table(results, "models: [a_mpg, crossed, arms, slope], beneath: holm")
    cells = (cell for row in layout.body_rows(made) for cell in row)
    tested = [at.term for cell in cells for at in cell.addresses if at.statistic == "holm"]
    assert tested == ["a_mpg", "arms @ gear[4]", "arms @ gear[5]"]
    cautions = " ".join(made.cautions)
    assert "In (2): There is no Holm p, since the family other has no test of just" in cautions
    assert "In (4): There is no Holm p, since the model is in no family" in cautions


def test_of_several_families_a_table_takes_its_own_or_asks(results):
    assert "family: b (2 tests)" in table(results, "models: b_*, beside: holm").note
    assert "in the families b and other" in refusal(table, results, "models: b_hp, beside: holm")
    made = table(results, "models: b_hp, statistics: holm, families: other, errors: robust")
    assert "other (4 tests of the treatment)" in made.note
    assert "Under other errors: Holm p (iid)" in made.note


def test_sidak_holm_steps_down(results):
    low, middle, _ = sorted(
        results.number("a", "family", "", f"a_{y}", "p_value") for y in ("mpg", "qsec", "hp")
    )
    found = [
        results.number("a", "family", "", f"a_{y}", "sidak_holm") for y in ("mpg", "qsec", "hp")
    ]
    assert found == pytest.approx(
        [1 - (1 - low) ** 3, 1 - (1 - middle) ** 2, 1 - (1 - middle) ** 2]
    )


def test_the_arms_means_are_weighted_and_follow_the_reference(results):
    """weighted.mean(mpg, carb) by am, and the SD with weights that average one."""
    keys = {"formula": 'mpg ~ C(am, ref="1")', "treatment": "am", "weights": {"sampling": "carb"}}
    found = run_model(cars(), **keys).models["m"].statistics
    names = ("control_mean", "control_sd", "treated_mean", "treated_sd")
    assert [found[name] for name in names] == pytest.approx(
        [21.11052631579, 5.72307679778, 16.14807692308, 3.75028864219]
    )
    made = table(results, "models: [arms, slope], statistics: [control_mean, treated_mean]")
    assert body(made)[-1] == ["Control mean", "16.11", ""]
    assert made.cautions[0].startswith("In (1): There is no treated mean.")
    (caution,) = table(results, "models: [a_mpg, iv_mpg], statistics: control_mean").cautions
    assert caution == "In (2): Control and treated are by am, and not by its instrument."


def test_an_arm_that_is_absent_or_has_one_row_raises_no_warning():
    keys = {"formula": "mpg ~ 0 + am", "treatment": "am"}
    absent = run_model(cars(), subset="am == 1", **keys).models["m"]
    alone = run_model(cars(), subset="am == 1 | mpg == 24.4", **keys).models["m"]
    assert "control_mean" not in absent.statistics
    assert alone.statistics["control_mean"] == 24.4
    assert absent.notes == alone.notes == ()


def test_a_row_of_different_outcomes_names_them_all(results):
    made = table(results, "columns: {A: a_qsec, B: b_hp}")
    assert body(made)[0][0] == "qsec / hp"
    made = table(results, "columns: {A: [a_mpg, b_mpg]}, headers: [Plain, Full], statistics: []")
    assert [row[::2] for row in body(made)[::2]] == [["Plain", "No"], ["Full", "Yes"]]
    assert "Outcome: mpg." in made.note


def test_combinations_stand_under_their_models(results):
    rows = "rows: [{label: Mean, combination: [a, b]}, {label: Gap, combination: gap}]"
    made = table(
        results,
        f"columns: {{A: a_*, B: b_*}}, panels: {{P: [mpg, hp], Q: qsec}}, statistics: [], {rows}",
    )
    shown = {row[0].text: [at.model for c in row for at in c.addresses] for row in made.body[0]}
    assert (shown["Mean"], shown["Gap"]) == (["a", "b"], ["gap"])
    assert body(made)[5][:2] == ["Mean", "−13.1"]
    assert "Mean: The mean of the effects in 2 models" in " ".join(made.cautions)
    made = table(results, "models: [a_mpg, b_mpg], rows: {label: Gap, combination: gap}")
    assert [bool(text) for row in body(made) if row[0] == "Gap" for text in row] == [
        True,
        False,
        True,
    ]
    for way in ("rows", "columns"):
        made = table(
            results, f"models: arms*, layout: {way}, rows: {{label: All, combination: gears}}"
        )
        found = [at for row in layout.body_rows(made) for c in row for at in c.addresses]
        assert [at.term for at in found if at[::4] == ("gears", "estimate")] == [
            "gear[4]",
            "gear[5]",
        ]
    keys = "models: b_*, layout: rows, keep: wt, rows: {label: Mean, combination: b}"
    assert "does not show the term" in refusal(table, results, keys)


@pytest.mark.slow
def test_the_usual_discontinuity_cell():
    from rdrobust import rdrobust

    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 400)
    y = x + (x >= 0) + rng.normal(size=400)
    peer = rdrobust(y, x, h=[0.4, 0.6], b=0.8)
    results = run_study(
        "data: {d: {file: data/d.csv}}\n"
        "models: {m: {formula: y ~ 1, estimator: {type: rd, running: x, h: [0.4, 0.6], b: 0.8}}}\n",
        d=pd.DataFrame({"x": x, "y": y}),
    )
    made = table(
        results,
        "models: m, rd_inference: robust, beneath: [interval, bandwidth],"
        " statistics: effective_nobs, digits: 3, stars: none",
    )
    assert [row[1] for row in body(made)] == [
        f"{peer.coef.loc['Conventional'].item():.3f}",
        "[{:.3f}, {:.3f}]".format(*peer.ci.loc["Robust"]).replace("-", "−"),
        "h = 0.400, 0.600",
        str(((x > -0.4) & (x < 0.6)).sum()),
    ]
    assert "intervals are robust bias-corrected" in made.note


NAMES = st.lists(st.sampled_from(sorted(set(HEADINGS) - {"estimate"})), max_size=3, unique=True)
SHAPES = [
    "models: [a_mpg, b_mpg, iv_mpg, arms]",
    "layout: rows, panels: {P: a_*, Q: [iv_mpg, arms]}, rows: {label: C, combination: a}",
    "columns: {M: {models: a_*, show: outcome_mean}, A: a_*, B: b_*, IV: iv_*}",
]


def check_cells(results, made):
    width = len(layout.unspanned(made.head[0]))
    for row in (*made.head, *layout.body_rows(made)):
        assert len(layout.unspanned(row)) == width
    for cell in (cell for row in layout.body_rows(made) for cell in row[1:]):
        figures = cell.text.rpartition("= ")[2].strip("()[]{}>").replace("−", "-").split(", ")
        if any(map(str.isdigit, cell.text)) and cell.text != "2SLS":
            for figure, at in zip(figures, cell.addresses, strict=True):
                printed = Decimal(figure.lstrip("<").replace(",", ""))
                half = Decimal(10) ** printed.as_tuple().exponent / 2
                value = Decimal(results.numbers[at])
                assert abs(printed - value) <= half or ("<" in figure and value < printed)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(SHAPES), NAMES, NAMES)
def test_every_figure_is_the_number_at_its_cells_address(results, shape, beneath, beside):
    keys = f"{shape}, beneath: {beneath or 'none'}, beside: {beside}, families: [a, b]"
    check_cells(results, table(results, keys))


def test_a_descriptive_tables_cells_have_their_addresses(results):
    check_cells(results, descriptive_table(results, "means"))
