"""Snakemake's own flags mean here what they mean in any workflow."""

import json
import re
import shutil
import zipfile

import pytest

from asprinted.pipeline.files import fingerprint
from support import ROOT, STUDY, cars, lay_out, snakemake

pytestmark = pytest.mark.slow

TEXT = """
data:
  d: {file: data/d.csv}
models:
  m: {formula: mpg ~ hp, treatment: hp}
grids:
  g: {like: m, vary: {controls: {any_of: [wt]}}}
"""
NUMBERS = "results/study/numbers.csv"
RULES = """
all check collect compare describe diagnose export fit grid html index join_grid load package pdf
resample verify
"""


def run(root, *arguments):
    done = snakemake(root, *arguments)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = lay_out(tmp_path_factory.mktemp("flags"), TEXT, d=cars())
    run(root)
    return root


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project")


def tree(root):
    files = (path for path in root.rglob("*") if ".snakemake" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in files}


def plant_an_intercept_of_999(root):
    """Edit the stored fit, and its stamp to match, so that only computing can put it right."""
    (stamp,) = root.glob("results/.work/study/fit/*/stamp.json")
    record = json.loads(stamp.read_text())
    (file,) = record["files"]
    fit = json.loads((root / file).read_text())
    next(iter(fit["coefficients"].values()))["Intercept"]["estimate"] = 999
    (root / file).write_text(json.dumps(fit))
    stamp.write_text(json.dumps(record | {"files": {file: fingerprint(root / file)}}))


def test_the_rules_are_the_same_for_one_study_or_many(tmp_path):
    lay_out(tmp_path, TEXT, d=cars())
    for copies in (0, 5):
        for index in range(copies):
            shutil.copy(tmp_path / STUDY, tmp_path / f"config/studies/copy {index}.yaml")
        listed = re.findall(r"^([a-z_]+)(?: \(|$)", run(tmp_path, "--list-rules"), re.MULTILINE)
        assert listed == RULES.split()
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("flag", ["--dry-run", "--dag", "--summary"])
def test_planning_changes_no_file(flag, project):
    lay_out(project, TEXT.replace("~ hp", "~ hp + am"))
    shutil.copytree(project / "results/.work/study", project / "results/.work/removed")
    before = tree(project)
    assert "fit" in run(project, flag)
    assert tree(project) == before


def test_a_dry_run_lists_only_what_an_edit_touches(project):
    assert "Nothing to be done" in run(project, "--dry-run")
    lay_out(project, TEXT + "labels: {hp: Power}")
    planned = set(re.findall(r"^(?:local)?rule (\w+):", run(project, "--dry-run"), re.MULTILINE))
    assert planned == {"compare", "html", "pdf", "export", "index", "all"}


@pytest.mark.parametrize("flags", [["--forceall"], ["--forcerun", "fit"], ["--forcerun", "load"]])
def test_forcing_really_computes(flags, project, finished):
    plant_an_intercept_of_999(project)
    run(project, NUMBERS, "--forcerun", "collect")
    assert "Intercept,estimate,999\n" in (project / NUMBERS).read_text()
    run(project, NUMBERS, *flags)
    assert (project / NUMBERS).read_bytes() == (finished / NUMBERS).read_bytes()


def test_a_forced_job_takes_nothing_from_an_earlier_one(project):
    plant_an_intercept_of_999(project)
    lay_out(project, TEXT.replace("grids:", "  other: {formula: mpg ~ wt}\ngrids:"))
    run(project, NUMBERS, "--forcerun", "fit")
    assert ",999\n" not in (project / NUMBERS).read_text()


def test_config_chooses_the_studies_and_keeps_the_others_work(project):
    shutil.copy(project / STUDY, project / "draft.yaml")
    run(project, "results/draft/numbers.csv", "--config", "studies=draft.yaml", "own_key=1")
    assert (project / "results/draft/numbers.csv").read_text() == (project / NUMBERS).read_text()
    assert list(project.glob("results/.work/study/fit/*/stamp.json"))
    refused = snakemake(project, "--config", "allow={a: 1}")
    assert refused.returncode == 1
    assert "--config" in refused.stdout
    assert "Traceback" not in refused.stdout


def test_commands_are_printed_and_each_job_has_a_log(project):
    said = run(project, NUMBERS, "--printshellcmds", "--forcerun", "fit")
    (log,) = re.findall(r"-m asprinted.pipeline fit .* > (\S+)", said)
    assert "Finished" in (project / log).read_text()


def test_snakemakes_report_holds_the_results(project):
    run(project, "--report", "run.zip")
    with zipfile.ZipFile(project / "run.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    assert {"numbers.csv", "verdicts.csv", "g.csv", "study.html", "study.pdf"} <= names


def test_the_manuals_rule_graph_is_snakemakes(tmp_path):
    heavy = "  b: {formula: mpg ~ wt, analyses: vif, se: {type: bootstrap, reps: 50000}"
    text = TEXT.replace("grids:", f"{heavy}, estimator: poisson}}\ngrids:")
    lay_out(tmp_path, text + "descriptives: {t: {type: summary, of: hp}}", d=cars())
    graph = run(tmp_path, "check", "package", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    drawn = re.findall(r"^ +(\w+) --> (.+)", (ROOT / "docs/pipeline.md").read_text(), re.MULTILINE)
    shown = {(source, target) for source, targets in drawn for target in targets.split(" & ")}

    def closure(pairs):
        longer = {(a, d) for a, b in pairs for c, d in pairs if b == c}
        return pairs if longer <= pairs else closure(pairs | longer)

    assert closure(shown) == closure(edges)
