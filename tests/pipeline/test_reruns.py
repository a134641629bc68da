"""What an edit refits, and that nothing leaves a stale number."""

import csv
import os
import shutil
import time

import numpy as np
import pytest

from asprinted.pipeline import compute, versions
from support import STUDY as FILE
from support import build, cars, lay_out, refusal, run_stale_jobs, snakemake

STUDY = """
title: Fuel
labels: {hp: Power}
data:
  d: {file: data/d.csv}
models:
  one:
    formula: mpg ~ hp
    treatment: hp
    se: [iid, {type: bootstrap, reps: 50}]
    analyses: residuals
  two: {formula: mpg ~ wt}
grids:
  g: {like: one, vary: {controls: {any_of: [wt, C(cyl)]}, se: iid}}
published:
  - {model: one, term: hp, estimate: -0.068}
"""
NUMBERS = "results/study/numbers.csv"


def stored(root):
    return list(root.glob("results/.work/*/*/*/*.json"))


@pytest.fixture
def computed(monkeypatch):
    """The kind and name of each task that this process computes, apart from loading."""
    done = []
    for kind in ("fit", "analyses", "grid"):

        def counted(worker, task, original=compute.TASKS[kind]):
            done.append((task.kind, task.name))
            original(worker, task)

        monkeypatch.setitem(compute.TASKS, kind, counted)
    return done


def slope(root):
    with (root / NUMBERS).open() as file:
        return next(float(row[5]) for row in csv.reader(file) if row[3:5] == ["hp", "estimate"])


def least_squares(frame):
    return pytest.approx(np.polyfit(frame.hp, frame.mpg, 1)[0])


def run(root, *arguments, **environment):
    done = snakemake(root, *arguments, **environment)
    assert done.returncode == 0, done.stdout
    return done.stdout


EVERYTHING = [("fit", "one"), ("fit", "two"), ("grid", "g"), ("analyses", "one")]


@pytest.mark.parametrize(
    ("old", "new", "refits"),
    [
        ("Power", "Horsepower", []),
        ("Fuel", "Thirst", []),
        ("-0.068", "-0.07", []),
        ("mpg ~ wt}", "mpg ~ wt, subset: qsec > 16}", [("fit", "two")]),
        ("C(cyl)]", "C(gear)]", [("grid", "g")]),
        ("d.csv}", "d.csv, steps: [{filter: hp > 60}]}", EVERYTHING),
    ],
)
def test_an_edit_refits_only_what_it_touches(old, new, refits, tmp_path, computed):
    build(lay_out(tmp_path, STUDY, d=cars()))
    computed.clear()
    build(lay_out(tmp_path, STUDY.replace(old, new)))
    assert computed == refits


@pytest.fixture
def edit_package(tmp_path, monkeypatch):
    """Edits a file in a copy of the package, whose contents then stand for the code's."""
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(versions.PACKAGE, tmp_path / "package", ignore=ignored)
    monkeypatch.setattr(versions, "PACKAGE", copy)

    def forget():
        versions.computing_key.cache_clear()
        versions.reporting_key.cache_clear()

    def edit(file):
        (copy / file).write_text((copy / file).read_text() + "\n")
        forget()

    yield edit
    forget()


@pytest.mark.slow
def test_a_new_template_refits_nothing_and_new_code_everything(tmp_path, computed, edit_package):
    root = lay_out(tmp_path / "project", STUDY, d=cars())
    build(root, "html")
    computed.clear()
    edit_package("report/templates/report.html")
    assert [job.rule for job in run_stale_jobs(root, "html")[1]] == ["html"]
    edit_package("conventions.py")
    build(root)
    assert computed == EVERYTHING


@pytest.mark.slow
def test_each_damaged_intermediate_is_made_again(tmp_path):
    study = STUDY.replace("-0.068", "-0.031")  # So that the explainer's search is kept too.
    run(lay_out(tmp_path, study, d=cars()), "reports/study.html")
    public = [*tmp_path.glob("results/study/**/*.csv"), tmp_path / "reports/study.html"]
    before = [path.read_bytes() for path in public]
    files = [path for path in (tmp_path / "results/.work").rglob("*") if path.is_file()]
    stamps = [path for path in files if path.name.endswith(("stamp.json", "plan.json"))]
    for damaged in (set(files) - set(stamps), stamps):
        for path in damaged:
            path.write_bytes(path.read_bytes()[:40] + b"\xff\0")
        run(tmp_path, "reports/study.html")
        assert [path.read_bytes() for path in public] == before


@pytest.mark.slow
def test_times_and_snakemakes_records_never_hide_a_change(tmp_path):
    run(lay_out(tmp_path, STUDY, d=cars()), NUMBERS)
    count = len(stored(tmp_path))
    assert "Nothing to be done" in run(tmp_path, NUMBERS)

    changed = cars().assign(mpg=cars().mpg[::-1].to_numpy())
    lay_out(tmp_path, STUDY, d=changed)
    os.utime(tmp_path / "data/d.csv", (1000, 1000))
    shutil.rmtree(tmp_path / ".snakemake")
    for path in (tmp_path / "results").rglob("*"):
        os.utime(path, (time.time() + 86400,) * 2)
    run(tmp_path, NUMBERS)
    assert slope(tmp_path) == least_squares(changed)
    assert len(stored(tmp_path)) == count

    (tmp_path / NUMBERS).write_text("edited by hand")
    run(tmp_path, NUMBERS)
    assert slope(tmp_path) == least_squares(changed)

    (tmp_path / FILE).rename(tmp_path / "config/studies/renamed.yaml")
    run(tmp_path, "results/renamed/numbers.csv")
    assert not (tmp_path / "results/.work/study").exists()


@pytest.mark.slow
def test_a_users_rule_makes_a_data_file_and_its_changes_reach_the_numbers(tmp_path):
    lay_out(tmp_path, STUDY.replace("data/d.csv", "./data/d.csv"), raw=cars())
    with (tmp_path / "Snakefile").open("a") as file:
        file.write(
            '\nrule clean:\n    input: "data/raw.csv"\n    output: "data/d.csv"\n'
            '    shell: "head -21 {input} > {output}"\n'
        )
    run(tmp_path, NUMBERS)
    assert slope(tmp_path) == least_squares(cars()[:20])
    cars()[::-1].to_csv(tmp_path / "data/raw.csv", index=False)
    run(tmp_path, NUMBERS)
    assert slope(tmp_path) == least_squares(cars()[-20:])
    assert "Nothing to be done" in run(tmp_path, NUMBERS)


@pytest.mark.slow
def test_two_builds_give_the_same_bytes(tmp_path):
    first, second = tmp_path / "one", tmp_path / "it's {another} folder"
    run(lay_out(first, STUDY, d=cars()), "--cores", "1", PYTHONHASHSEED="1", TZ="UTC")
    run(lay_out(second, STUDY, d=cars()), "--cores", "3", PYTHONHASHSEED="2", TZ="Asia/Tokyo")
    for file in (NUMBERS, "results/study/grids/g.csv", "reports/study.html", "reports/study.pdf"):
        assert (first / file).read_bytes() == (second / file).read_bytes(), file


def test_a_column_is_checked_when_a_model_comes_to_use_it(tmp_path):
    study = STUDY.replace("d.csv}", "d.csv, steps: [{keep: [mpg, hp, wt, cyl, am]}]}")
    build(lay_out(tmp_path, study, d=cars().assign(am=["refused", *cars().am[1:]])))
    assert "'refused'" in refusal(build, lay_out(tmp_path, study.replace("C(cyl)]", "C(cyl), am]")))
