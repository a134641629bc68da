"""A row of a pasted table, whatever file it came from."""

from collections.abc import Iterable
from typing import NamedTuple


class PastedRow(NamedTuple):
    """One row of a pasted table, whose first cell is its label.

    cells    their text, with None for each further column that the cell on the left spans
    aligned  whether the cells stand in columns, so that an empty one means something
    table    the row's sheet, or its table's number among those of the file
    """

    line: int
    cells: list[str | None]
    aligned: bool = True
    table: str | int = 0

    @property
    def label(self) -> str:
        """The text of the first cell."""
        return self.cells[0] or ""

    @property
    def body(self) -> list[str]:
        """The text of each cell after the first."""
        return [cell or "" for cell in self.cells[1:]]

    @property
    def text(self) -> str:
        """The whole row as one line of words."""
        return " ".join(filter(None, self.cells))


def spanned(cells: Iterable[tuple[str, int]]) -> list[str | None]:
    """Spread cells, each given with the number of columns that it spans, over those columns."""
    return [part for text, span in cells for part in (text, *[None] * (min(span, 200) - 1))]
