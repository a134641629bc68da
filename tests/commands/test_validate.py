import pytest

from asprinted.cli import main
from support import ROOT, cars, lay_out

STUDY = """\
data:
  d: {file: data/d.csv}
models:
  m:
    formula: mpg ~ hp + wt
    treatment: hp
    se: [{type: bootstrap, reps: 1000000, by: carb}, iid]
    analyses:
      - {type: permutation, reps: 1000000, within: am}
      - {type: slope, by: vs}
grids:
  g: {like: m, vary: {controls: {any_of: [qsec, drat]}}}
families:
  f: {models: m, term: wt}
published:
  - {model: m, analysis: permutation, p_value: 0.01}
  - {model: g, analysis: indicators, specifications: 4}
  - {model: m, se: bootstrap, term: Intercept, std_error: 1.0}
  - {file: data/printed.csv}
"""
PRINTED = "model,analysis,term,statistic,printed\nm,,hp,estimate,1\nm,permutation,hp,p_value,0.1\n"


@pytest.fixture
def validate(tmp_path, monkeypatch, capsys):
    def run(study=STUDY, printed=PRINTED):
        monkeypatch.chdir(lay_out(tmp_path, study, d=cars(), printed=printed) / "config")
        return main(["validate"]), "".join(capsys.readouterr())

    return run


def test_nothing_is_drawn_or_written_and_what_is_left_is_said(validate, tmp_path, monkeypatch):
    for module in ("variance.bootstrap", "analyses.diagnostics.assignment"):
        monkeypatch.setattr(f"asprinted.{module}.generator", None)
    status, said = validate()
    assert status == 0
    assert all(word in said for word in ("bootstrap", "permutation", "printed.csv, line 3"))
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ("d.csv", "e.csv", 2),
        ("hp + wt", "hp + weight", 5),
        ("by: carb", "by: carbs", 7),
        ("within: am", "within: amm", 9),
        ("by: vs", "by: vss", 10),
        ("drat", "draft", 12),
        ("term: wt", "term: wgt", 14),
        ("analysis: permutation", "analysis: permutations", 16),
        ("term: Intercept", "term: Intercep", 18),
    ],
)
def test_each_mistake_is_found_with_its_line(validate, right, wrong, line):
    status, said = validate(STUDY.replace(right, wrong))
    assert status == 1
    assert f"study.yaml, line {line}:" in said


def test_a_wrong_address_in_a_file_and_several_mistakes_at_once(validate):
    assert "printed.csv, line 2:" in validate(printed=PRINTED.replace(",,hp", ",,hq"))[1]
    assert validate(STUDY.replace("drat", "draft").replace("vs", "vss"))[1].count("Error:") == 2


def test_the_shipped_studies_pass(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert main(["validate"]) == 0
