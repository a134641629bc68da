"""A stranger's study runs no code, reads nothing outside, and cannot ask for endless work."""

import csv
import io
import subprocess
import sys

import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asprinted.numbers import from_csv, to_csv
from asprinted.report.formats.pdf import to_pdf
from support import build, cars, lay_out, pdf_text, refusal, run_study, snakemake

DATA = "data:\n  d: {file: data/d.csv}\n"
# A refusal must come within this memory and processor time, imports included.
CAPPED = """
import pathlib, resource
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from support import build, refusal
for root in sorted(pathlib.Path().iterdir()):
    print(root.name, refusal(build, root).splitlines()[0], flush=True)
"""


def model(formula, more=""):
    return f"{DATA}models:\n  m: {{formula: '{formula}'{more}}}\n"


def lines(pattern, count):
    return "".join(pattern.format(i=i + 1, before=i) + "\n" for i in range(count))


def terms(count, letter="x"):
    return "+".join(f"{letter}{i}" for i in range(count))


EXCESSES = {
    "size": ("#" * 2**21, "characters"),
    "aliases": ("a0: &a0 x\n" + lines("a{i}: &a{i} [*a{before}, *a{before}]", 40), "aliases"),
    "self_alias": ("a: &a [*a]", "nested"),
    "nesting": ("a: " + "[" * 100_000, "nested"),
    "lists": ("lists:\n  a0: x\n" + lines("  a{i}: [$a{before}, $a{before}]", 40), "items"),
    "list_chain": ("lists:\n" + lines("  a{before}: $a{i}", 2000), "levels of lists"),
    "list_uses": (f"lists: {{a: {'x' * 10**5}}}\n" + model("y ~ " + "$a+" * 10**4), "too large"),
    "for": (model("y ~ x", ", for: {" + lines("v{i}: [a, b],", 30) + "}"), "5,000 times"),
    "like": (model("y ~ " + "x" * 10**5) + lines("  m{i}: {{like: m}}", 2000), "too large"),
    "data_chain": (
        "data:\n  d0: {file: data/d.csv}\n" + lines("  d{i}: {{from: d{before}}}", 900),
        "one from another",
    ),
    "brackets": (model("y ~ I(" + "(" * 5000), "nested"),
    "tall": (model("y ~ I" + "(" * 20 + "x" + ("+x" * 100 + ")") * 20), "too large"),
    "diffs": (model("y ~ " + "diff(" * 40 + "x" + ")" * 40), "too large"),
    "comparisons": (model("y ~ I" + "(0<" * 25 + "x" + "<1)" * 25), "too large"),
    "terms": (model(f"y ~ ({terms(40)})^40"), "5,000 terms"),
    "products": (model(f"y ~ ({terms(4000)})" + ":z" * 10**4), "5,000 terms"),
    "levels": (model("mpg ~ C(qsec):C(wt):C(hp)"), "columns"),
    "draws": (model("mpg ~ hp", ", se: {type: bootstrap, reps: 1000000000}"), "1000000"),
    "grid": (
        model("y ~ x", ", treatment: x")
        + "grids:\n  g: {like: m, vary: {controls: {any_of: ["
        + lines("x{i},", 40)
        + "]}}}",
        "specifications",
    ),
    "rows": (
        "data:\n  d0: {file: data/d.csv, steps: [{keep: hp}]}\n"
        + lines("  d{i}: {{from: d{before}, steps: [{{append: d{before}}}]}}", 60)
        + "models:\n  m: {data: d60, formula: hp ~ 1}",
        "rows",
    ),
    "merge": (
        "data:\n  e: {file: data/d.csv}\n  d: {from: e, steps: [{merge: e, by: am}]}",
        "not unique",
    ),
}


@pytest.mark.slow
def test_each_limit_refuses_under_a_cap_on_memory_and_time(tmp_path):
    for name, (study, _) in EXCESSES.items():
        lay_out(tmp_path / name, study, d=cars())
    script = f"import sys; sys.path[:] = {sys.path!r}\n{CAPPED}"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
    said = dict(line.split(" ", 1) for line in done.stdout.splitlines())
    assert {name: said[name] for name in EXCESSES if EXCESSES[name][1] not in said[name]} == {}


@pytest.mark.parametrize(
    "study",
    [
        "title: !!python/object/apply:os.mkdir [ran]",
        model('mpg ~ I(__import__("os").mkdir("ran"))'),
        model("mpg ~ hp", ", subset: 'hp.__class__.__init__(1)'"),
    ],
)
def test_code_is_not_run(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "line" in refusal(run_study, study, d=cars())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "file", ["../secret.csv", "data/link.csv", "file:///secret.csv", "{outside}"]
)
def test_a_file_outside_needs_allow(file, tmp_path):
    outside = tmp_path / "secret.csv"
    cars().to_csv(outside)
    study = model("mpg ~ hp").replace("data/d.csv", repr(file.format(outside=outside)))
    root = lay_out(tmp_path / "project", study)
    (root / "data/link.csv").symlink_to(outside)
    assert "outside the project" in refusal(build, root)
    if "://" not in file:
        (root / "config/config.yaml").write_text("allow: ..")
        assert build(root).number("m", "fit", "", "", "nobs") == 32


def test_data_where_results_go_are_refused_and_left_alone(tmp_path):
    file = tmp_path / "results/study/grids/mine.csv"
    file.parent.mkdir(parents=True)
    cars().to_csv(file)
    lay_out(tmp_path, model("mpg ~ hp").replace("data/d.csv", "results/study/grids/mine.csv"))
    assert "where a run writes" in refusal(build, tmp_path)
    assert file.exists()


@pytest.mark.slow
def test_a_files_name_never_reaches_the_shell_of_a_users_rule(tmp_path):
    lay_out(tmp_path, model("mpg ~ hp").replace("data/d.csv", '"data/x;mkdir ran;.csv"'))
    with (tmp_path / "Snakefile").open("a") as file:
        file.write('\nrule any:\n    output: "data/{name}.csv"\n    shell: "echo {output}"\n')
    assert "there is no file" in snakemake(tmp_path, "results/study/numbers.csv").stdout
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_the_pdf_embeds_no_file(tmp_path):
    (tmp_path / "secret.css").write_text("p::after { content: 'CANARY' }")
    address = (tmp_path / "secret.css").as_uri()
    links = f'<link rel="stylesheet" href="{address}"><link rel="attachment" href="{address}">'
    (tmp_path / "out.pdf").write_bytes(to_pdf(f"{links}<p>Shown</p>"))
    assert pdf_text(tmp_path / "out.pdf") == "Shown"
    assert not pypdf.PdfReader(tmp_path / "out.pdf").attachments


def test_a_grids_note_holds_no_cell():
    study = model("mpg ~ hp", ", treatment: hp")
    study += "grids:\n  g: {like: m, vary: {outcome: [mpg, log(model)]}}"
    note = run_study(study, d=cars()).grids["g"][1].note
    assert "model is text" in note
    assert not any(name in note for name in cars().model)


@given(st.lists(st.text("=+-@'\", ;\t\r\n1a", max_size=5), min_size=2, max_size=3))
def test_text_stays_text_in_a_csv(row):
    written = to_csv(row, [row])
    assert from_csv(written) == [row]
    for cell in next(csv.reader(io.StringIO(written, newline=""))):
        assert not cell.lstrip(" ").startswith(tuple("=+-@\t\r")) or set(cell[1:]) <= set("1,")
