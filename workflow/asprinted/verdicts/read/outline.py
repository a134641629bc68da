"""The outline of a pasted table: its headings, titles and notes, and its figures by row.

It needs no study. Each figure of the file ends in a `RowGroup`, even one that cannot be read.
"""

import re
from dataclasses import dataclass, field

from asprinted.collation import collated
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.scanned import SAMPLE_SIZE, Cells

COLUMN_NUMBER = re.compile(r"(?:^|(?<= ))(?:Column |Model )?[(\[](\d{1,3})[)\]](?= |$)")


@dataclass
class RowGroup:
    """A labelled row of figures, with the rows that stand beneath it.

    labels  the ways in which its label may be read, the likeliest first
    rows    the figures in each cell, row by row
    title   the last row of words alone above it, such as a category's name
    """

    labels: list[str]
    line: int
    rows: list[Cells]
    aligned: bool = True
    title: str = ""

    @property
    def figures(self) -> list[PrintedFigure]:
        """All its figures, in reading order."""
        return [figure for cells in self.rows for cell in cells for figure in cell]

    @property
    def stacks(self) -> dict[int, list[PrintedFigure]]:
        """The figures in each column that has any, from the top."""
        cells = ((place, cell) for cells in self.rows for place, cell in enumerate(cells))
        return dict(sorted(collated((place, f) for place, cell in cells for f in cell).items()))


@dataclass
class TablePart:
    """A panel, or a table without panels, under one set of headings.

    `headings` has the words above each column. `sizes` has figures there, as in (N = 371).
    `head_lines` are the lines of words above a text's figures, in which nothing parts the columns.
    """

    title: str
    headings: list[str]
    sheet: str = ""
    groups: list[RowGroup] = field(default_factory=list)
    sizes: RowGroup | None = None
    head_lines: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[int]:
        """The places of the columns that hold figures."""
        rows = (cells for group in self.groups if group.aligned for cells in group.rows)
        return sorted({place for cells in rows for place, cell in enumerate(cells) if cell})

    def heading(self, place: int) -> str:
        """Give the words above a column."""
        return self.headings[place] if place < len(self.headings) else ""

    def column_names(self, place: int) -> tuple[str, str]:
        """Give a column's words and its number in brackets. Either may be empty."""
        number = column_number(self.heading(place))
        return words_of(self.heading(place)), f"({number})" if number else ""

    def endings(self, place: int) -> list[str]:
        """List a column's heading, and then the heading without ever more of the first words that
        it shares with another, since those may be of a wider heading.
        """
        text = words_of(self.heading(place))
        others = [words_of(own) for at, own in enumerate(self.headings) if at != place]
        starts = (found.end() for found in re.finditer(" ", text))
        shared = (at for at in starts if any(f"{own} ".startswith(text[:at]) for own in others))
        return [text[at:] for at in (0, *shared)]


@dataclass
class Outline:
    """A file's parts, and the text of its titles and notes. `strays` stand in no table
    of models.
    """

    parts: list[TablePart]
    notes: str = ""
    strays: list[RowGroup] = field(default_factory=list)
    is_log: bool = False

    @property
    def brackets(self) -> set[str]:
        """The kinds of bracket that its figures stand in."""
        return {f.bracket for part in self.parts for group in part.groups for f in group.figures}


def column_number(heading: str) -> int | None:
    """Give the number of a column headed as (3)."""
    return int(found[1]) if (found := COLUMN_NUMBER.search(heading)) else None


def words_of(heading: str) -> str:
    """Give a heading without its column's number and its sample's size."""
    return " ".join(SAMPLE_SIZE.sub("", COLUMN_NUMBER.sub("", heading)).split())
