import subprocess
import sys

import pandas as pd
import pytest

import asprinted
from support import STUDY, cars, lay_out, snakemake

TEXT = "data: {d: {file: data/d.csv}}\nmodels:\n  m: {formula: mpg ~ hp + wt, se: bootstrap}\n"


@pytest.mark.slow
def test_the_digits_are_snakemakes_in_a_project_or_without_one(tmp_path, monkeypatch):
    project, bare = lay_out(tmp_path / "project", TEXT, d=cars()), tmp_path / "bare"
    assert snakemake(project, "results/study/numbers.csv").returncode == 0
    written = pd.read_csv(project / "results/study/numbers.csv", converters={"value": float})
    (bare / "data").mkdir(parents=True)
    cars().to_csv(bare / "data/d.csv", index=False)
    (bare / "loose.yaml").write_text(TEXT)
    monkeypatch.chdir(bare)
    for numbers in (asprinted.run("loose.yaml"), asprinted.run(project / STUDY)):
        assert numbers.value.equals(written.value)
        assert numbers.term.tolist() == written.term.fillna("").tolist()


@pytest.mark.slow
def test_an_error_is_its_message_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path, TEXT.replace("wt", "wgt"), d=cars()))
    with pytest.raises(asprinted.UserError) as caught:
        asprinted.run("study")
    assert caught.value._render_traceback_() == [
        f"Error: {STUDY}, line 3: model 'm': there is no column 'wgt'",
        "  Did you mean 'wt'?",
    ]
    (tmp_path / "study.yaml").write_text(TEXT)
    with pytest.raises(asprinted.UserError, match="the name 'study' is taken"):
        asprinted.run("study.yaml")


def test_importing_loads_no_library():
    code = "import asprinted, sys; print({'numpy', 'pydantic', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
