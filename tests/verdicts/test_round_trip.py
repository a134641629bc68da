"""Whatever table the product lays out, it reads back from each format that it exports."""

import random
from collections import Counter

import pytest

from asprinted.report.formats.latex import to_latex
from asprinted.report.formats.plain import table_to_csv, to_markdown
from asprinted.report.formats.word import to_docx
from asprinted.report.tables.descriptive import descriptive_table
from asprinted.report.tables.regression import regression_table
from asprinted.study.project import Project
from asprinted.verdicts.read.entries import PrintedNumbers
from support import build, firms, lay_out

WRITERS = {
    "tex": lambda table: to_latex(table, "t").encode(),
    "md": lambda table: to_markdown(table).encode(),
    "csv": lambda table: table_to_csv(table).encode(),
    "docx": to_docx,
}
SEED, TABLES = 15, 24
OUTCOMES = ["y", "z", "big"]
ERRORS = ["robust", {"type": "cluster", "by": "state", "name": "state"}]
SHARED = {"for": {"o": OUTCOMES}, "se": ERRORS}
SUM = [{"type": "combine", "of": {"both": "treated + x"}, "name": "sum"}]
MODELS = {
    "plain_${o}": SHARED | {"formula": "$o ~ treated", "treatment": "treated"},
    "long_${o}": SHARED
    | {"formula": "$o ~ treated + x + kind", "treatment": "treated", "analyses": SUM},
    "within_${o}": SHARED | {"formula": "$o ~ treated + x | year", "treatment": "treated"},
    "iv_${o}": SHARED | {"formula": "$o ~ x | d ~ z2", "treatment": "d"},
    "arms_${o}": SHARED | {"formula": "$o ~ kind + x", "treatment": "kind"},
    "logit_${o}": SHARED
    | {"formula": "I($o > 0) ~ treated + x", "treatment": "treated", "estimator": "logit"},
}
KINDS = [name.removesuffix("_${o}") for name in MODELS]
LABELS = {"treated": "Offered a loan", "y": "Profit, in $1,000", "x": "Size & age (% of 2001)"}
IN_CELLS = ["t", "p", "interval", "holm", "sidak_holm", "nobs", "control_mean", "outcome_mean"]
OF_MODEL = ["nobs", "r2", "adj_r2", "control_mean", "outcome_sd", "rmse", "sigma", "f", "aic"]


def table_of_models(draw):
    kinds = draw.sample(KINDS, draw.randint(1, 3))
    keys = draw.choice(
        [
            {"models": [f"{kind}_{o}" for kind in kinds for o in OUTCOMES]},
            {"panels": {f"Kind {kind}": f"{kind}_*" for kind in kinds}},
            {"layout": "rows", "models": f"{kinds[0]}_*"},
            {"layout": "rows", "panels": {"One": f"{kinds[0]}_y", "All": f"{kinds[-1]}_[zb]*"}},
            {"columns": {f"Spec {kind}": f"{kind}_*" for kind in kinds}},
            {
                "columns": {"Mean": {"models": "plain_*", "show": ["control_mean", "control_sd"]}}
                | {f"Effects / {kind}": f"{kind}_*" for kind in kinds},
                "panels": {"Main": ["y"], "Other": ["z", "big"]},
            },
        ]
    )
    if keys.get("layout") and "panels" in keys:
        keys["panels"]["All"] = [f"{kinds[-1]}_z", f"{kinds[-1]}_big"]
    shown = draw.sample(IN_CELLS, draw.randint(0, 3))
    cut = draw.randint(0, len(shown))
    choices = {
        "beneath": ["se", *shown[:cut]][draw.random() < 0.2 :],
        "beside": shown[cut:],
        "statistics": draw.sample(OF_MODEL, 3),
        "errors": draw.choice([["state"], "all"] if len(shown) < 2 else [["state"]]),
        "ratios": True,
        "digits": draw.randint(2, 5),
        "stars": "strict",
        "rows": [{"label": "Both", "analysis": "sum"}] if "long_" in str(keys) else [],
    }
    return keys | {key: value for key, value in choices.items() if value and draw.random() < 0.5}


def descriptive(draw):
    kind = draw.choice(["summary", "summary", "summary", "correlation", "covariance", "crosstab"])
    of = ["treated", "copies"] if kind == "crosstab" else ["y", "x", "big"]
    keys = {"type": kind, "of": of + ["kind"] * (kind == "summary" and draw.random() < 0.5)}
    if kind == "crosstab" or draw.random() < 0.6:
        keys["by"] = "kind" if kind == "crosstab" else "treated"
    if kind == "summary" and draw.random() < 0.5:
        names = ["nobs", "mean", "sd", "std_error", "median", "min", "max", "missing", "skewness"]
        keys["statistics"] = draw.sample(names, 3)
    return keys | ({"shares": draw.choice(["row", "column", "none"])} if kind == "crosstab" else {})


@pytest.fixture(scope="module")
def laid_out(tmp_path_factory):
    draw, frame = random.Random(SEED), firms()
    frame = frame.assign(treated=frame.firm % 2, big=frame.z2 * 4000 + 900 * frame.x + frame.w * 99)
    study = {
        "labels": LABELS,
        "data": {"d": {"file": "data/d.csv"}},
        "models": MODELS,
        "families": {f"of_{kind}": {"models": f"{kind}_*", "reps": 199} for kind in KINDS},
        "tables": {f"t{index}": table_of_models(draw) for index in range(TABLES)},
        "descriptives": {f"d{index}": descriptive(draw) for index in range(TABLES // 4)},
    }
    root = lay_out(tmp_path_factory.mktemp("round_trip"), study, d=frame)
    return root, build(root)


def tally(results, addresses):
    """A statistic that all panels share stands once at the foot, and is any one model's."""
    return Counter(
        (at[1:], results.numbers[at]) if at.analysis == "fit" else at for at in addresses
    )


def read_back(root, results, name, ending, content):
    (root / f"data/pasted.{ending}").write_bytes(content)
    study, section = results.study, "tables" if name.startswith("t") else "descriptives"
    keys = getattr(study, section)[name].model_copy(update={"published": f"data/pasted.{ending}"})
    study = study.model_copy(update={section: getattr(study, section) | {name: keys}})
    found = (results.numbers, results.label, results.models, results.descriptions)
    return PrintedNumbers(Project.at(root), study, *found).read()


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.parametrize(
    "name", [f"t{i}" for i in range(TABLES)] + [f"d{i}" for i in range(TABLES // 4)]
)
def test_a_table_reads_back(laid_out, name, ending):
    root, results = laid_out
    if name in results.descriptions:
        table = descriptive_table(results, name)
    else:
        table = regression_table(results, name, "A table", ())
    entries, unplaced = read_back(root, results, name, ending, WRITERS[ending](table))
    shown = to_markdown(table)
    assert [(f.label, f.printed, f.reason) for f in unplaced if not f.accept] == [], shown
    assert [e for e in entries if not e.printed.matches(results.numbers[e.address])] == [], shown
    cells = (cell for group in table.body for row in group for cell in row if cell.text)
    written = (at for cell in cells for at in cell.addresses)
    assert tally(results, (entry.address for entry in entries)) == tally(results, written), shown
