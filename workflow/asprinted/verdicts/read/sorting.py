"""The rows of a file, sorted into the headings, titles, notes and figures of its outline."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from asprinted.verdicts.read.files.rows import PastedRow
from asprinted.verdicts.read.outline import Outline, RowGroup, TablePart, words_of
from asprinted.verdicts.read.scanned import YEAR, Cells, ScannedRow, scan
from asprinted.verdicts.read.vocabulary import named_in

HEAD_ROWS = 12


def outline_of(pasted: Sequence[PastedRow]) -> Outline:
    """Sort the rows of a file into headings, titles, notes and groups of figures."""
    rows, sorter = scan(pasted), _Sorter()
    for _, table in itertools.groupby(rows, lambda row: row.pasted.table):
        sorter.begin_part()
        for row in table:
            sorter.take(row)
    return Outline([part for part in sorter.parts if part.groups], " ".join(sorter.notes))


@dataclass
class _Sorter:
    """`above` is the group that the last row joined, and `just_titled` its text if a title."""

    parts: list[TablePart] = field(default_factory=lambda: [TablePart("", [])])
    notes: list[str] = field(default_factory=list)
    head: list[list[str]] = field(default_factory=list)
    title: str = ""
    just_titled: str = ""
    above: RowGroup | None = None
    in_note: bool = False

    @property
    def in_head(self) -> bool:
        return not self.parts[-1].groups

    def begin_part(self, title: str = "") -> None:
        """A part has the headings of the last until it is given its own."""
        if self.in_head:
            self.parts[-1].title = title or self.parts[-1].title
            return
        last = self.parts[-1]
        self.parts.append(TablePart(title, last.headings, head_lines=last.head_lines))
        self.head, self.title, self.above, self.in_note = [], "", None, False

    def take(self, row: ScannedRow) -> None:
        above, titled = self.above, self.just_titled
        self.above, self.just_titled = None, ""
        cells = row.with_unread(self.in_head)
        unread = cells != row.cells
        if row.is_note or (self.in_note and row.could_continue_note):
            self.notes.append(row.pasted.text)
            self.in_note = not self.in_head
        elif row.opens_panel or not (unread or any(row.pasted.body)):
            self._take_title(row)
        elif not unread and self._is_heading(row, above, titled):
            self.begin_part(titled)
            self._take_heading(row)
        elif any(cells):
            self._take_figures(row, cells, above, titled)
        elif not row.pasted.label:
            self.above = above

    def _take_title(self, row: ScannedRow) -> None:
        text, groups = row.pasted.text, self.parts[-1].groups
        self.notes.append(f"{text}.")
        starts_again = row.after and groups and row.after.pasted.label == groups[0].labels[0]
        if row.opens_panel or starts_again:
            self.begin_part(text)
        elif self.in_head or (text.count(" ") > 2 and named_in(text).statistics):
            self._take_head_line(row)
        self.title = self.just_titled = text

    def _take_head_line(self, row: ScannedRow) -> None:
        words = words_of(row.pasted.text)
        if not row.pasted.aligned and re.search(r"[^\W\d_]", words):
            self.parts[-1].head_lines = [*self.parts[-1].head_lines[-HEAD_ROWS:], words]

    def _is_heading(self, row: ScannedRow, above: RowGroup | None, titled: str) -> bool:
        label = row.pasted.label
        if row.numbers_columns and (self.in_head or row.figures[0].bracket):
            # Beneath 37 and 45, (2) and (3) are errors.
            starts_again = list(map(str, row.figures[:2])) == ["(1)", "(2)"] and row.after
            return bool(above is None or starts_again)
        if not self.in_head:
            return bool(titled and row.words and not row.figures and not label)
        numbers = [f.numbers[0] for f in row.figures if f.tag.lower() != "n"]
        if row.looks_estimated or not (row.words or row.figures):
            return False
        if all(re.fullmatch(YEAR, number) for number in numbers):
            return not (numbers and named_in(label).statistics)
        # A heading may be any number, such as a bandwidth, where more of the head shows it to be.
        after = row.after
        is_in_head = row.words or (after and after.numbers_columns and not after.has_estimates)
        return not label and bool(is_in_head or not (row.has_decimals or titled))

    def _take_heading(self, row: ScannedRow) -> None:
        part, self.title = self.parts[-1], ""
        if any(sizes := row.sample_sizes):
            part.sizes = RowGroup(["N"], row.pasted.line, [sizes], row.pasted.aligned)
        self._take_head_line(row)
        if row.pasted.aligned:
            own = _spread(row.pasted)
            self.head = [*(_widened(upper, own) for upper in self.head[-HEAD_ROWS:]), own]
            columns = itertools.zip_longest(*self.head, fillvalue="")
            part.headings = [" ".join(filter(None, column)) for column in columns]

    def _take_figures(
        self, row: ScannedRow, cells: Cells, above: RowGroup | None, titled: str
    ) -> None:
        labels, pasted = row.labels, row.pasted
        # A long label runs on beside the standard errors.
        awaits_errors = above and len(above.rows) == 1 and any(f.is_bare for f in above.figures)
        is_beside_errors = awaits_errors and row.figures and not row.has_estimates
        runs_on = labels and is_beside_errors and not named_in(labels[0]).statistics
        if above and (runs_on or not labels) and not row.may_be_page_number:
            if labels:
                # Weight is not the label of Weight squared, though it may be of Weight (lb).
                whole = [f"{start} {labels[0]}" for start in above.labels]
                above.labels = whole + (above.labels if labels[0].startswith("(") else [])
            above.rows.append(cells)
            self.above = above
            return
        whole = [" ".join([titled, *labels[:1]])] if titled else []
        labels = whole if titled.endswith(("×", " x", "#")) else labels + whole
        self.above = RowGroup(labels or [""], pasted.line, [cells], pasted.aligned, self.title)
        self.in_note = False
        self.parts[-1].groups.append(self.above)
        self.parts[-1].sheet = pasted.table if isinstance(pasted.table, str) else ""


def _widened(upper: list[str], lower: list[str]) -> list[str]:
    """Repeat headings that stand only over the first of their columns, as in CSV. Those columns
    are known by the `lower` headings, which come again under each.
    """
    starts = [at for at, text in enumerate(upper) if text]
    runs = {tuple(lower[at : at + starts[1] - starts[0]]) for at in starts if starts[1:]}
    run = runs.pop() if len(runs) == 1 else ()
    if not run or not all(run) or set(run) & set(lower[: starts[0]]):
        return upper
    wide = {at + step: upper[at] for at in starts for step in range(len(run))}
    return [wide.get(at, "") for at in range(max(len(upper), len(lower)))]


def _spread(row: PastedRow) -> list[str]:
    """Repeat each heading over the columns that it spans."""
    headings = [""]
    for cell in row.cells[1:]:
        headings.append(headings[-1] if cell is None else cell)
    return headings[1:]
