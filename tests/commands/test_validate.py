import numpy as np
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
    audit: true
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
  - {model: m, analysis: influence, max_leverage: 0.4}
tables:
  t: {models: m, keep: [hp], rows: [{label: Power, analysis: vif, term: hp, statistic: vif}]}
descriptives:
  s: {type: summary, of: [disp]}
prose: "It is {{ m / hp / estimate }}."
"""
PRINTED = "model,analysis,term,statistic,printed\nm,,hp,estimate,1\nm,permutation,hp,p_value,0.1\n"


@pytest.fixture
def validate(tmp_path, monkeypatch, capsys):
    def run(study=STUDY, printed=PRINTED):
        monkeypatch.chdir(lay_out(tmp_path, study, d=cars(), printed=printed) / "config")
        return main(["validate"]), "".join(capsys.readouterr())

    return run


def test_few_draws_are_made_and_nothing_is_written(validate, tmp_path, monkeypatch):
    drawn, seeded = [], np.random.SFC64
    monkeypatch.setattr(np.random, "SFC64", lambda seed: drawn.append(seed) or seeded(seed))
    assert validate() == (0, "study: no mistakes found in 1 model, 1 grid and 6 printed numbers\n")
    assert 0 < len(drawn) < 1_000
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ("d.csv", "e.csv", 2),
        ("hp + wt", "hp + weight", 5),
        ("by: carb", "by: carbs", 8),
        ("within: am", "within: amm", 10),
        ("by: vs", "by: vss", 11),
        ("drat", "draft", 13),
        ("term: wt", "term: wgt", 15),
        ("analysis: permutation", "analysis: permutations", 17),
        ("term: Intercept", "term: Intercep", 19),
        ("specifications: 4", "specification: 4", 18),
        ("max_leverage", "most_leverage", 21),
        ("keep: [hp]", "keep: [hq]", 23),
        ("analysis: vif", "analysis: wif", 23),
        ("[disp]", "[disq]", 25),
        ("hp / estimate", "hq / estimate", 26),
        ("type: slope, by: vs", "type: overidentification", 11),
    ],
)
@pytest.mark.slow
def test_each_mistake_is_found_with_its_line(validate, right, wrong, line):
    status, said = validate(STUDY.replace(right, wrong))
    assert status == 1
    assert f"study.yaml, line {line}:" in said


def test_a_wrong_address_in_a_file_and_several_mistakes_at_once(validate):
    assert "printed.csv, line 2:" in validate(printed=PRINTED.replace(",,hp", ",,hq"))[1]
    assert validate(STUDY.replace("drat", "draft").replace("vs", "vss"))[1].count("Error:") == 2


@pytest.mark.slow
def test_the_shipped_studies_pass(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert main(["validate"]) == 0
