"""Every cell of every kind of table, read back from each exported format."""

import csv
import io
import itertools
import re
from decimal import Decimal

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from asprinted.report.blocks import Cell, TypesetTable
from asprinted.report.document import document
from asprinted.report.exports import exports
from asprinted.report.formats import latex
from asprinted.report.formats.plain import table_to_csv, to_markdown
from asprinted.report.tables import layout
from support import cars, run_study

STUDY = """
data: {d: {file: data/d.csv}}
models:
  main:
    formula: mpg ~ hp + wt + C(cyl)
    treatment: hp
    se: [iid, robust]
    audit: true
    analyses: [{type: test, terms: wt}, {type: combine, of: {twice: 2 * wt}}]
  scaled: {formula: I(mpg * 1e4) ~ hp + I(wt * 1e13) + I(qsec / 1e3) | am, se: [iid, robust]}
  odds: {formula: am ~ wt, estimator: logit, treatment: wt}
  exact: {formula: mpg ~ 1 | hp ~ I(2 * hp), se: iid}
  wild: {formula: mpg ~ wt, se: {type: wild, by: carb, reps: 99}}
grids:
  g: {like: main, vary: {subset: {manual: am == 1, automatic: am == 0}}}
families:
  f: {models: [main, odds], term: wt}
tables:
  brackets: {models: [main, scaled], errors: all, beneath: [se, p]}
  tests: {models: [main, odds, exact, wild], beneath: [p, t, interval], ratios: true}
  rows:
    panels: {One: [main], Two: [odds]}
    layout: rows
    keep: wt
    beneath: p
    headers: ["(1)"]
  foot:
    models: [main, scaled, exact]
    headers: [Both, Both, "<1>"]
    statistics: [nobs, outcome_mean, r2, loglik, f, first_stage_f]
    rows:
      - {label: "p", analysis: test}
      - {label: "Twice", analysis: combine}
      - {label: "Typed", text: ["<5", "1,2", "(2010)"]}
      - {label: "=1+1", text: ["[3]", "-", "a|b"]}
descriptives:
  all: {of: [mpg, I(disp * 100), C(cyl)], statistics: [nobs, mean, min, max, skewness]}
  by: {of: [mpg, wt, C(gear)], by: am}
  cross: {type: crosstab, of: cyl, by: am}
  correlations: {type: correlation, of: [mpg, hp, wt], by: am}
"""
SYMBOLS = {
    r"\infty": "∞",
    r"\times": "×",
    r"\chi": "χ",
    r"\delta": "δ",
    r"\beta": "β",
    r"\textasciicircum": "^",
    r"\textasciitilde": "~",
    r"\ensuremath{^{2}}": "²",
}


@pytest.fixture(scope="module")
def exported():
    """Each table of the report, with its files by suffix."""
    results = run_study(STUDY, d=cars())
    makers = {export.stem: export.make for export in exports(results)}

    def files(table):
        made = makers[f"tables/{table.name}"]()
        return {suffix: raw if suffix == "docx" else raw.decode() for suffix, raw in made.items()}

    return [(table, files(table)) for table in document(results).tables]


def shown(row):
    return [" ".join((cell.text + cell.stars).split()) for cell in row]


def test_the_study_has_every_kind_of_cell(exported):
    texts = {cell.text for table, _ in exported for row in layout.body_rows(table) for cell in row}
    for form in (r"<0\.001", r"\(<0\.001\)", r"<<0\.001>", r"\{.*\}", r"\[.*, .*\]", r"\(.*%\)"):
        assert any(re.fullmatch(form, text) for text in texts), form
    for form in (r"−?\d+,\d{3}.*", r"−\d.*e−\d+", "∞", "Yes", "1,2"):
        assert any(re.fullmatch(form, text) for text in texts), form
    assert len(exported) > 15


def meaning(text):
    """A figure's bound, value, last digit and unit, as a reader takes them."""
    found = re.fullmatch(r"(<?)([-+]?[\d.]+(?:e[-+]\d+)?|-?∞)(%?)", text)
    return found[1], Decimal(found[2].replace("∞", "inf")).as_tuple(), found[3]


def check_csv(table, text):
    header, *lines = csv.reader(io.StringIO(text.removeprefix("\ufeff")))
    for row, line in zip(layout.body_rows(table), lines, strict=True):
        fields = []
        for heading, field in zip(header, line, strict=True):
            if heading == "Stars":
                fields[-1][1] = field
            else:
                fields.append([field.removeprefix("'"), ""])
        assert fields[0][0] == (row[0].text.strip() or row[0].stands_for)
        for cell, (field, stars) in zip(row[1:], fields[1:], strict=False):
            assert stars == cell.stars
            if cell.numeric and cell.text:
                closed = cell.text[-1] in ")]}>"
                figure = (cell.text[1:-1] if closed else cell.text).replace("−", "-")
                assert meaning(field) == meaning(figure.replace(",", ""))
            else:
                assert field == cell.text


def check_markdown(table, text):
    tokens = MarkdownIt().enable("table").parse(text)
    rows = []
    for before, token in itertools.pairwise(tokens):
        if token.type == "tr_open":
            rows.append([])
        elif before.type in ("td_open", "th_open"):
            rows[-1].append(" ".join("".join(child.content for child in token.children).split()))
    for row, written in zip(layout.body_rows(table), rows[1:], strict=True):
        assert written == shown(row) + [""] * (len(written) - len(row))


def check_word(table, content):
    grids = docx.Document(io.BytesIO(content)).tables
    for part, grid in zip(layout.split(table), grids, strict=True):
        expected = [shown(layout.unspanned(row)) for row in (*part.head, *layout.body_rows(part))]
        assert [[" ".join(c.text.split()) for c in row.cells] for row in grid.rows] == expected


def printed_by_latex(cell):
    """What a cell of LaTeX prints, without its spaces."""
    cell = re.sub(r"\\multicolumn\{\d+\}\{[lc]\}|\\begin\{tabular\}\[b\]\{@\{\}.@\{\}\}", "", cell)
    cell = re.sub(r"\^\{(\*+)\}|\\end\{tabular\}|\\\\", r"\1", cell)
    for command, symbol in SYMBOLS.items():
        cell = cell.replace(command, symbol)
    cell = re.sub(r"\\(ensuremath|mathrm|textit|quad)|(?<!\\)[{}]|\s", "", cell)
    return re.sub(r"\\(\W|_)", r"\1", cell)


def check_latex(table, text):
    parts = layout.split(table, latex.LONG_PAGE) if layout.is_long(table) else layout.split(table)
    bodies = re.findall(r"(?s)\\midrule\n(?:\\endfirsthead.*?\\endhead\n)?(.*?)\\bottomrule", text)
    for part, body in zip(parts, bodies, strict=True):
        lines = [line for line in body.splitlines() if line != r"\midrule"]
        for row, line in zip(layout.body_rows(part), lines, strict=True):
            cells = re.split(r"(?<!\\)&", line.removesuffix("*").removesuffix(r"\\"))
            expected = [text.replace(" ", "").replace("−", "-") for text in shown(row)]
            assert list(map(printed_by_latex, cells)) == expected


CHECKS = {"csv": check_csv, "md": check_markdown, "docx": check_word, "tex": check_latex}


@pytest.mark.parametrize("suffix", CHECKS)
def test_every_cell_is_the_tables(exported, suffix):
    for table, files in exported:
        CHECKS[suffix](table, files[suffix])


def test_csv_keeps_bounds_and_typed_text_and_names_stacked_errors(exported):
    """R gives wt's p as 0.000144 in lm(mpg ~ hp + wt + factor(cyl), mtcars)."""
    files = {table.name: files["csv"] for table, files in exported}
    assert "\np-value (iid),<0.001," in files["brackets"]
    assert "\np,<0.001," in files["foot"]
    assert '\nTyped,<5,,"1,2",,(2010)' in files["foot"]
    assert "\n'=1+1," in files["foot"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("01,.<>()[]{}*_|\\`&#$%~^-+e a", max_size=6), min_size=2, max_size=2))
def test_typed_text_stays_text(texts):
    table = TypesetTable([[Cell(), Cell("(1)")]], [[[Cell(text) for text in texts]]], "Title")
    check_csv(table, table_to_csv(table))
    check_markdown(table, to_markdown(table))
