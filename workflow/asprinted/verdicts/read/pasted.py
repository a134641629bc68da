"""A table as a paper lays it out, cut into rows of cells: CSV, Markdown, LaTeX or a PDF's text."""

import csv
import io
import re
from typing import NamedTuple

from asprinted.data.read.separators import find_separator

NUMBER = (
    r"[<>]?\s?[-+\u2212\u2013]?\s?(?:[0-9][0-9,]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+\u2212]?[0-9]+)?%?"
)
MARKS = r"(?:\s?[*∗†‡+]+(?![0-9.]))?"
FIGURE = re.compile(
    rf"[(\[{{]\s*{NUMBER}{MARKS}(?:\s*[,;]\s*{NUMBER})?\s*[)\]}}]{MARKS}|{NUMBER}{MARKS}"
)
BLANK = r"[-–—.…]+|\(\.\)|\(omitted\)|omitted|n/?a"
LATEX_RULES = (
    r"\\(?:cmidrule(?:\([a-z]*\))?|cline|label|vspace\*?|hspace\*?|rule\{[^{}]*\}|phantom)\{[^{}]*\}"
    r"|\\(?:begin|end)\{(?:footnotesize|scriptsize|small)\}|\\mkern[0-9]+mu"
    r"|\\(?:addlinespace|toprule|midrule|bottomrule)(?:\[[^]]*\])?|\\hline|\\noalign\{[^{}]*\}"
)
TABULAR = r"\{(?:tabular[x*y]?|longtable)\}"
LATEX_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
LATEX_WORDS = {
    r"\times": "×",
    r"\dagger": "†",
    r"\ast": "*",
    r"\(": "",
    r"\)": "",
    "{,}": ",",
    "~": " ",
}


class Row(NamedTuple):
    """One row of a pasted table. `aligned` says that its cells stand in columns, so that an empty
    one means something.
    """

    line: int
    cells: list[str]
    aligned: bool = True


def rows_of(text: str, file: str) -> list[Row]:
    """Cut a pasted table into rows of plain cells, in whichever format it is written."""
    # stargazer's degrees of freedom, and the dot that is fixest's mark for p < 0.1.
    text = re.sub(r"\(df = [0-9,; ]+\)", "", text)
    text = re.sub(
        r"(\.[0-9]+(?:e-?[0-9]+)?)\.(?= +[(\[][-0-9]| {2}|\"|$)", r"\1 ", text, flags=re.M
    )
    rows = _cut(text, file)
    return [
        _without_base_levels(*pair) for pair in zip(rows, [*rows[1:], Row(0, [])], strict=False)
    ]


def _without_base_levels(row: Row, after: Row) -> Row:
    """esttab prints a base level or an omitted term as 0, with (.) beneath or beside it."""
    cells, beside = row.cells[1:], [*row.cells[2:], ""]
    # In plain text a label may end in a number, so the rows are lined up from the right.
    beneath = ([""] * len(cells) + after.cells[1:])[-len(cells) :]
    kept = [
        "-" if re.fullmatch(r"0(\.0+)?", cell) and "(.)" in (right, below) else cell
        for cell, right, below in zip(cells, beside, beneath, strict=False)
    ]
    return row._replace(cells=row.cells[:1] + kept)


def _cut(text: str, file: str) -> list[Row]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ")
    if "&" in text and "\\\\" in text:
        rows = _latex(text)
    elif re.search(r"^\s*\|?\s*:?-{2,}:?\s*\||^\s*\+[-=:]{2,}\+.*\n\s*\|", text, re.M):
        rows = _markdown(text)
    elif file.lower().endswith((".csv", ".tsv")) or text.count("\t") > text.count("\n"):
        rows = _delimited(text)
    else:
        return [_from_pdf(number, line) for number, line in enumerate(text.split("\n"), 1)]
    # Columns that only space the others out are dropped.
    used = {index for row in rows for index, cell in enumerate(row.cells) if cell.strip()}
    return [
        Row(row.line, [c.strip() for i, c in enumerate(row.cells) if i in used]) for row in rows
    ]


def _delimited(text: str) -> list[Row]:
    # esttab writes each cell as ="0.123".
    text = re.sub(r'(?m)(^|[,;\t])="', r'\1"', text)
    reader = csv.reader(io.StringIO(text), delimiter=find_separator(text.split("\n")))
    rows = [Row(reader.line_num, row) for row in reader if row]
    # R's write.csv numbers the rows.
    numbered = [row.cells[0] for row in rows] == ["", *map(str, range(1, len(rows)))]
    return [Row(row.line, row.cells[1:]) for row in rows] if numbered and len(rows) > 2 else rows


def _markdown(text: str) -> list[Row]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if re.fullmatch(r"\s*\+[-=:+]+\s*", line):
            continue
        line = re.sub(r"<br\s*/?>", " ", line)
        line = re.sub(r"</?[a-z]+>|`", "", line.strip().removeprefix("|").removesuffix("|"))
        cells = [
            re.sub(r"^\s*(\*\*?|__?)(.+?)\1", r"\2", cell) for cell in re.split(r"(?<!\\)\|", line)
        ]
        rows.append(Row(number, [re.sub(r"\\(.)", r"\1", cell) for cell in cells]))
    return rows


def _latex(text: str) -> list[Row]:
    def blanked(found: re.Match[str]) -> str:
        return "\n" * found[0].count("\n")

    text = re.sub(r"(?<!\\)%.*", "", text)
    opening = rf"(?s)\A.*?\\begin{TABULAR}(?:\[[a-z]\])?(?:\s*{LATEX_GROUP}){{1,2}}"
    text = re.sub(LATEX_RULES, "", re.sub(opening, blanked, text))
    text = re.sub(rf"\\end{TABULAR}", r"\\\\", text)
    rows, line = [], 1
    for part in re.split(r"\\\\(?:\[[^]]*\])?|\\tabularnewline", text):
        cells = [piece for cell in re.split(r"(?<!\\)&", part) for piece in _latex_cell(cell)]
        rows.append(Row(line + part[: len(part) - len(part.lstrip())].count("\n"), cells))
        line += part.count("\n")
    return rows


def _latex_cell(cell: str) -> list[str]:
    """Its text, and an empty cell for each further column that it spans."""
    span = re.search(rf"\\multicolumn\{{([0-9]{{1,2}})\}}{LATEX_GROUP}", cell)
    cell = re.sub(
        r"\\multirow\{[^{}]*\}\{[^{}]*\}", "", cell.replace(span[0], "") if span else cell
    )
    cell = re.sub(r"(?<=[0-9])\s*\\times\s*10\^\{?([-+]?[0-9]+)\}?", r"e\1", cell)
    for command, word in LATEX_WORDS.items():
        cell = cell.replace(command, word)
    cell = re.sub(r"(?<=[0-9)])\$?(?:\^|\\textsuperscript)\{?[a-c]\}?", "", cell)
    cell = re.sub(r"\\(?:ln|log)\b", "log", cell)
    cell = re.sub(r"\\[a-zA-Z]+\*?|\\[,;! ]|(?<!\\)[${}^]", "", cell).replace("--", "-")
    return [
        " ".join(re.sub(r"\\(.)", r"\1", cell).split()),
        *[""] * (int(span[1]) - 1 if span else 0),
    ]


def _from_pdf(number: int, line: str) -> Row:
    """A label, and the figures that end the line."""
    line = re.sub(r"(?:(?<=\s)|^)([\u2212])\s(?=[0-9.])", r"\1", line.strip())
    cells: list[str] = []
    last = re.compile(rf"(?:^|\s)((?![-+\u2013]\s)(?:{FIGURE.pattern})|{BLANK}|Yes|No)$", re.I)
    while len(cells) < 200 and (found := last.search(line, max(0, len(line) - 80))):
        cells.insert(0, found[1].strip())
        line = line[: found.start()].rstrip()
    return Row(number, [line, *cells], aligned=False)


def figures_in(cell: str) -> list[str] | None:
    """List the figures of a cell that holds nothing else, or give None for a cell of words."""
    if re.fullmatch(BLANK, cell, re.I):
        return []
    return None if FIGURE.sub("", cell).strip() else [f[0].strip() for f in FIGURE.finditer(cell)]
