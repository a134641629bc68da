"""The rows of a pasted table with their figures found, and what each row looks like."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from asprinted.verdicts.read.files.rows import PastedRow
from asprinted.verdicts.read.notation import BLANK, Notation, PrintedFigure, tidy
from asprinted.verdicts.read.vocabulary import named_in

PANEL = re.compile(r"\W*(?:(?i:panel) ?([A-Za-z]|\d+|[IVX]+)\b|([A-Z])[.)] )\W*")
CAPTION = re.compile(r"\W*(?i:e?table) ?([A-Z]?[\d.]*\d[a-z]?|[IVX]+|[A-Z])\b")
NOTE_LEAD = re.compile(r"^\W*(notes?|sources?) ?[:.-]", re.I)
NOTE = re.compile(
    NOTE_LEAD.pattern
    + r"|\bin (\w+ )?(parenthes|bracket|brace)|signif|\* ?p ?<|^p ?< ?[\d.]+; ?\*",
    re.I,
)
LEVEL = re.compile(r"[<>≤≥].*|0?\.(0{0,2}1|10|05)|(1|5|10)%")
ZERO = r"0([.,]0+)?"
YEAR = r"(1[5-9]|20)\d\d"
PERIOD = re.compile(rf"{YEAR} ?(-|/|to) ?\d{{2,4}}")
DECIMAL = re.compile(r"[.·]\d\d|\d[.·]\d|\b0,\d")
RESULT = re.compile(r"\W*\d*[.·]\d+(\*|.*\d[.·]\d)")
DECIMAL_WORD = re.compile(r"[-(\[]*\d*[.·,]\d\d+[)\]*]*")
DIGITS = re.compile(r"[^\w^]*\d[\W\d]*[a-z]{0,3}")
SAMPLE_SIZE = re.compile(r"\(?\b[Nn] ?= ?[\d,.]*\d\)?")
NUMBERED_MODELS = re.compile(r"(?i)(?:\b(?:model|column|spec\w*) \d{1,2} ?){1,50}$")
SHARED_DF = re.compile(r"\(df = [^)]*\)$")
Cells = list[list[PrintedFigure]]


@dataclass
class ScannedRow:
    """A row of a pasted table, which knows the row `after` it."""

    pasted: PastedRow
    notation: Notation
    after: "ScannedRow | None" = None

    @cached_property
    def _read(self) -> list[list[PrintedFigure] | None]:
        # 1980-2000 names a sample, and is no interval.
        return [
            None if PERIOD.fullmatch(text) else self.notation.figures(text, self.pasted.line)
            for text in self._without_base_levels()
        ]

    def _without_base_levels(self) -> list[str]:
        """esttab prints a base level or an omitted term as 0, with (.) beneath or beside it."""
        cells = self.pasted.body
        # In plain text a label may end in a number, so the rows are lined up from the right.
        beneath = ([""] * len(cells) + (self.after.pasted.body if self.after else []))[
            -len(cells) :
        ]
        kept = (
            "" if re.fullmatch(ZERO, cell) and "(.)" in (right, below) else cell
            for cell, right, below in zip(cells, [*cells[1:], ""], beneath, strict=False)
        )
        return [re.sub(rf"(^{ZERO})? ?\(\.\)$", "", cell) for cell in kept]

    @property
    def cells(self) -> Cells:
        """The figures in each cell after the label."""
        return [cell or [] for cell in self._read]

    @cached_property
    def figures(self) -> list[PrintedFigure]:
        """All the row's figures."""
        return [figure for cell in self.cells for figure in cell]

    @property
    def words(self) -> list[str]:
        """The cells after the label that hold neither figures nor a mark for an empty cell."""
        return [t for t, cell in zip(self.pasted.body, self._read, strict=True) if cell is None]

    @property
    def labels(self) -> list[str]:
        """The words before the first figure. outreg2 can write a label beside a name."""
        pairs = zip(self.pasted.body, self._read, strict=True)
        leading = (
            text
            for text, cell in itertools.takewhile(
                lambda p: not (p[1] or DECIMAL.search(p[0])), pairs
            )
        )
        stubs = [self.pasted.label, *(text for text in leading if not BLANK.fullmatch(text))]
        return [text for text in stubs if re.search(r"[^\W_]", text)]

    @property
    def sample_sizes(self) -> Cells:
        """The figure that ends each cell of a heading, as in Treated (N = 371)."""
        ends = (SAMPLE_SIZE.search(text) for text in self.pasted.body)
        return [self.notation.figures(e[0], self.pasted.line) or [] if e else [] for e in ends]

    def with_unread(self, in_head: bool) -> Cells:
        """Give the cells, and take for a figure each that looks like one and cannot be read, so
        that it is listed in its place. A heading may well hold digits.
        """

        def is_garbled(text: str) -> bool:
            if in_head and not (self.pasted.label and RESULT.match(text)):
                return bool(DECIMAL.search(text)) and not re.search("[a-z]{3}|=", text)
            return bool(DECIMAL.search(text) or DIGITS.fullmatch(text)) and not PERIOD.fullmatch(
                text
            )

        return [
            [PrintedFigure((text,), line=self.pasted.line)]
            if cell is None and is_garbled(text)
            else cell or []
            for text, cell in zip(self.pasted.body, self._read, strict=True)
        ]

    @property
    def may_be_page_number(self) -> bool:
        """Whether it is the last line of a text, and holds only a whole number."""
        return not (self.pasted.aligned or self.after) and self.pasted.text.isdecimal()

    @property
    def has_decimals(self) -> bool:
        """Whether some figure is not a whole number."""
        return any("." in number for figure in self.figures for number in figure.numbers)

    @property
    def has_estimates(self) -> bool:
        """Whether some figure stands bare, as an estimate does."""
        return any(figure.is_bare for figure in self.figures)

    @property
    def looks_estimated(self) -> bool:
        """Whether stars, or errors beside or beneath, show a result, whatever its label says."""
        estimates = [f for f in self.figures if f.is_bare and f.numbers[0][0] not in "<>"]
        if not estimates or "*" in self.pasted.label.replace(" * ", " "):
            return False
        beneath = self.after.figures if self.after and not self.after.has_estimates else []
        errors = [f for f in self.figures + beneath if f.bracket and "." in f.numbers[0]]
        return bool(errors) or any(f.is_starred and "%" not in f.numbers[0] for f in estimates)

    @property
    def numbers_columns(self) -> bool:
        """Whether the figures count the columns, as (1) (2) (3) do."""
        texts = [number for figure in self.figures for number in figure.numbers]
        if not texts or not all(text.isdecimal() and len(text) < 4 for text in texts):
            return False
        first, *_ = values = [int(text) for text, _ in itertools.groupby(texts)]
        in_brackets = all(figure.bracket for figure in self.figures)
        is_counted = values == list(range(first, first + len(values)))
        return is_counted and (in_brackets or (first <= 1 < len(values)))

    @property
    def is_note(self) -> bool:
        """Whether the row is a note or a caption."""
        if self.looks_estimated or (self.pasted.aligned and self.figures):
            return False
        text = self.pasted.text
        is_result = self.has_decimals and len(self.pasted.label.split()) < 4 and "*" not in text
        is_result |= self._ends_in_results and not NOTE_LEAD.match(text)
        return bool(CAPTION.match(text) or (NOTE.search(text) and not is_result))

    @property
    def _ends_in_results(self) -> bool:
        """Whether a line ends in more than a sentence would: a year, a count or a test's level."""
        bare = [
            f.numbers[0] for f in self.figures if f.is_bare and not LEVEL.fullmatch(f.numbers[0])
        ]
        if "*" in self.pasted.label or self.pasted.text.endswith("."):
            return False
        return len(bare) > 1 or any("." in number for number in bare)

    @property
    def could_continue_note(self) -> bool:
        """Whether it may be a further line of a note in a PDF's text, which can end in a number."""
        is_prose = len(self.pasted.label.split()) > 5 or not self.has_decimals
        is_prose |= all(figure.numbers[0].startswith("<") for figure in self.figures)
        before, statistics, _ = named_in(self.pasted.label)
        if self._ends_in_results or (self.figures and statistics and not before):
            return False
        return is_prose and not (self.pasted.aligned or self.looks_estimated or self.opens_panel)

    @property
    def opens_panel(self) -> bool:
        """Whether the row is a panel's title, such as Panel B. Women."""
        if not PANEL.match(self.pasted.text) or self.has_decimals or self.looks_estimated:
            return False
        # N. obs 400 is no title, though Panel B. Ages 18 to 65 is.
        is_spelt_out = not self.pasted.aligned and "panel" in self.pasted.label.lower()
        is_dated = all(re.fullmatch(YEAR, figure.numbers[0]) for figure in self.figures)
        return is_spelt_out or is_dated or self.numbers_columns


def scan(pasted: Sequence[PastedRow]) -> list[ScannedRow]:
    """Find the figures of each row that is not empty, under the file's own decimal mark."""
    rows = [row._replace(cells=[cell and tidy(cell) for cell in row.cells]) for row in pasted]
    rows = [row for row in rows if re.search(r"\w|\(\.\)", row.text)]
    notation = Notation.of(" ".join(row.body) if row.aligned else row.text for row in rows)
    lines = (row.text for row in rows if not row.aligned)
    width = max((len(notation.cells_of_line(line, True)) for line in lines), default=0)
    scanned = [
        ScannedRow(_with_own_df(_with_cells(row, notation, width)), notation) for row in rows
    ]
    for row, after in itertools.pairwise(scanned):
        row.after = after
    return scanned


def _is_mostly_figures(words: Sequence[str]) -> bool:
    return 2 * sum(bool(DECIMAL_WORD.fullmatch(word)) for word in words) >= len(words)


def _with_own_df(row: PastedRow) -> PastedRow:
    """Move the degrees of freedom that stargazer puts in a label to the row's first figure."""
    if not row.aligned and row.body[1:] and SHARED_DF.match(row.body[0]):
        df, first, *others = row.body
        return row._replace(cells=[row.label, first, df, *others])
    if row.body and row.body[0] and (shared := SHARED_DF.search(row.label)):
        label = row.label[: shared.start()].strip()
        return row._replace(cells=[label, f"{row.body[0]} {shared[0]}", *row.cells[2:]])
    return row


def _with_cells(row: PastedRow, notation: Notation, width: int) -> PastedRow:
    """Cut a line of text into cells. A dash is a minus where it would be a cell too many."""
    if (row.aligned and any(row.body)) or NUMBERED_MODELS.search(row.text):
        return row
    cells = notation.cells_of_line(row.text, False)
    cells = notation.cells_of_line(row.text, True) if len(cells) > width > 0 else cells
    # A row that was pasted into one cell holds figures too, though a note may end in some.
    is_prose = NOTE.search(row.label) or "=" in row.label or len(cells[0].split()) > 8
    if row.aligned and (is_prose or not any(map(DECIMAL.search, cells[1:]))):
        return row
    # Decimals that end the label are figures that cannot be read.
    words = cells[0].split()
    garbled = list(itertools.takewhile(DECIMAL.search, reversed(words)))[::-1]
    if not cells[1:] and not (NOTE.search(row.text) or CAPTION.match(row.text)):
        # So are those of a row that ends in something else.
        first = next((at for at, word in enumerate(words) if DECIMAL_WORD.fullmatch(word)), 0)
        garbled = words[first:] if first and _is_mostly_figures(words[first:]) else garbled
    cells[:1] = [" ".join(words[: len(words) - len(garbled)]), *garbled]
    return row._replace(cells=list(cells), aligned=False)
