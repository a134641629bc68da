import hashlib
import zipfile

import pytest

from asprinted.pipeline import versions
from asprinted.pipeline.rules import run_job
from support import STUDY, cars, lay_out, refusal, run_stale_jobs, snakemake

TEXT = """
data:
  open: {file: data/open.csv, share: true}
  closed: {file: data/closed.csv}
models:
  a: {data: open, formula: mpg ~ hp}
  b: {data: closed, formula: mpg ~ wt}
tables:
  both: {title: Side by side, models: [a, b]}
published: {file: data/printed.csv}
"""
FILES = {"open": cars(), "closed": cars(), "printed": "model,statistic,printed\na,nobs,32\n"}


def packed(root):
    with zipfile.ZipFile(root / "dist/replication.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pack(root, text=TEXT, settings=""):
    (lay_out(root, text, **FILES) / "config/config.yaml").write_text(settings)
    plan, _ = run_stale_jobs(root, "html")
    (root / "reports/study.pdf").touch()
    run_job(plan, *plan.jobs("index", "package"))
    return packed(root)


@pytest.mark.slow
def test_it_holds_what_is_public_and_rebuilds_to_the_same_bytes(tmp_path):
    first, second = lay_out(tmp_path / "first", TEXT, **FILES), tmp_path / "second"
    done = snakemake(first, "package")
    assert "dist/replication.zip" in done.stdout.splitlines()[-1]
    files = packed(first)
    assert {name for name in files if name.startswith("data/")} == {
        "data/open.csv",
        "data/printed.csv",
    }
    assert {STUDY, "Snakefile", "results/study/numbers.csv", "reports/study.pdf"} <= set(files)
    assert not [name for name in files if "/." in name or name.endswith(".arrow")]
    sums = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    closed, readme = (first / "data/closed.csv").read_bytes(), files["README.md"].decode()
    assert f"| data/closed.csv | no | {hashlib.sha256(closed).hexdigest()} |" in readme
    assert "| both | Side by side | a, b |" in readme

    with zipfile.ZipFile(first / "dist/replication.zip") as archive:
        archive.extractall(second, [n for n in files if not n.startswith(("results", "reports"))])
    (second / "data/closed.csv").write_bytes(closed)
    assert snakemake(second, "package").returncode == 0
    assert len({(root / "dist/replication.zip").read_bytes() for root in (first, second)}) == 1


def test_a_file_stays_out_if_any_data_set_withholds_it_whatever_a_pattern_says(tmp_path):
    (tmp_path / "clean.R").touch()
    text = TEXT.replace("closed.csv}", "closed.csv}\n  again: {file: data/../data/open.csv}")
    files = pack(tmp_path, text, "package: [clean.R, data/*]")
    assert "clean.R" in files
    assert [name for name in files if name.startswith("data/")] == ["data/printed.csv"]


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("absent.R", "no file matches"), ("../beside.R", "no place"), ("README.md", "of its own")],
)
def test_what_cannot_be_packed_is_an_error(tmp_path, pattern, said):
    (tmp_path / "project").mkdir()
    for name in ("beside.R", "project/README.md"):
        (tmp_path / name).touch()
    assert said in refusal(pack, tmp_path / "project", settings=f"package: {pattern}")


def test_what_a_file_manager_leaves_in_the_package_is_no_part_of_it(tmp_path):
    for name in ("rules.py", ".DS_Store", "._rules.py", "Thumbs.db", "rules.py~", "rules.pyc"):
        (tmp_path / name).write_bytes(b"\x00\x05\xff")
    assert versions.source_files(tmp_path) == [tmp_path / "rules.py"]
