import csv
import io
import shutil
import subprocess
import zipfile

import docx
import pytest
from markdown_it import MarkdownIt

from asprinted.report.figures import draw
from support import cars, lay_out, pdf_text, program, run_stale_jobs

LABEL = "Δβ < 5% & a_b"
STUDY = rf"""
labels:
  hp: {LABEL}
  wt: '[x] *y* | \input{{x}} $1 #2 ~^ "é" Ωμέγα ≥ × R² 中 ǐ'
data:
  d: {{file: data/d.csv}}
models:
  m$i: {{for: {{i: 1..12}}, formula: mpg ~ hp + wt, treatment: hp, se: [iid, robust]}}
  many: {{formula: mpg ~ C(carb) + C(cyl) + hp*wt + qsec + I(disp * 1e9) + drat + am + vs}}
tables:
  one: {{title: "{LABEL}", models: m1}}
  wide: {{models: "m*", keep: [hp, wt], beneath: [se, interval], errors: all}}
  long: {{panels: {{A: many, B: many}}, beneath: [se, p]}}
  side:
    columns: {{M: {{models: m1, show: [outcome_mean, nobs]}}, All / A: m2, All / B: m3}}
    headers: First
    beneath: [se, interval, sidak_holm, nobs]
    beside: p
    rows: {{label: Both, combination: both}}
families: {{f: {{table: side}}}}
combinations: {{both: {{models: [m2, m3]}}}}
descriptives:
  cross: {{type: crosstab, of: cyl, by: am}}
prose: "{{{{ m1 / hp / estimate }}}} {{{{ m1 / r2, % }}}}"
"""


def export(root):
    """Run the stale jobs but the PDF's; gives their rules."""
    return [job.rule for job in run_stale_jobs(root, "html", "export")[1]]


def contents(root):
    folder = root / "reports/study"
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = lay_out(tmp_path_factory.mktemp("exports"), STUDY, d=cars())
    export(root)
    return root


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
@pytest.mark.slow
def test_the_latex_compiles(project, engine, tmp_path):
    engine = program(engine)
    command = [engine, "-halt-on-error", f"-output-directory={tmp_path}", "tables.tex"]
    done = subprocess.run(
        command, cwd=project / "reports/study", capture_output=True, input=b"", check=False
    )
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-1500:]
    assert "Overfull" not in log
    text = pdf_text(tmp_path / "tables.pdf")
    for words in ("β<5%&a", "−0.03", "(13)", "(continued)", r"\input{x}$1#2", "≥", "N=32", "Šidák"):
        assert words in "".join(text.split())
    macros = (project / "reports/study/numbers.tex").read_text("utf-8")
    assert r"\newcommand{\MOneHpEstimate}{\ensuremath{-}0.0318}" in macros


def test_word_markdown_and_csv_say_the_same(project):
    """R gives hp -0.03177 (0.00903)."""
    table = project / "reports/study/tables/one"
    rows = docx.Document(str(table.with_suffix(".docx"))).tables[0].rows
    assert [[cell.text for cell in row.cells] for row in rows[2:4]] == [
        [LABEL, "−0.032***"],
        ["", "(0.009)"],
    ]
    page = MarkdownIt().enable("table").render(table.with_suffix(".md").read_text("utf-8"))
    for words in ("Δβ &lt; 5% &amp; a_b</td>", "−0.032***</td>", "[x] *y* | \\input"):
        assert words in page
    lines = list(csv.reader(io.StringIO(table.with_suffix(".csv").read_text("utf-8-sig"))))
    assert lines[1:3] == [[LABEL, "-0.032", "***"], ["standard error", "0.009", ""]]


def test_estimates_have_brooms_names(project):
    with (project / "results/study/estimates.csv").open() as file:
        row = next(r for r in csv.DictReader(file) if (r["se"], r["term"]) == ("robust", "hp"))
    assert float(row["std.error"]) == pytest.approx(0.006981361252021)  # sandwich's HC1


@pytest.mark.slow
def test_files_carry_no_date_and_are_the_same_anywhere(project, tmp_path):
    export(lay_out(tmp_path, STUDY, d=cars()))
    assert contents(tmp_path) == contents(project)
    assert b"CreationDate" not in (project / "reports/study/figures/forest-1.pdf").read_bytes()
    with zipfile.ZipFile(project / "reports/study/tables/one.docx") as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {1980}


@pytest.mark.slow
def test_only_what_changed_is_made_again(project, tmp_path, monkeypatch):
    root = shutil.copytree(project, tmp_path / "copy")
    folder = root / "reports/study"
    monkeypatch.delattr(draw, "_chart")
    assert export(root) == []
    (folder / "figures/forest-1.png").unlink()
    assert export(root) == ["export"]
    assert contents(root) == contents(project)

    (folder / "tables/mine.tex").write_text("my own")
    edited = STUDY.replace("  one:", "  uno:").replace("by: am}", "by: am, title: New}")
    assert export(lay_out(root, edited)) == ["compare", "html", "export"]
    assert not list(folder.glob("tables/one.*"))
    assert len(list(folder.glob("tables/uno.*"))) == 4
    assert (folder / "tables/mine.tex").exists()
