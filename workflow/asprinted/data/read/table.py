"""What a reader gives, and how a table is found among the rows of a text file or a sheet."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from asprinted.errors import UserError, quoted
from asprinted.wording import counted

Wanted: TypeAlias = Callable[[str], bool]
SAMPLE_ROWS = 200
TOTAL = re.compile(
    r"((grand |sub)?totals?|totale?|sum|summe|gesamt|insgesamt|average|mean)\W*", re.IGNORECASE
)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


@dataclass(frozen=True)
class Table:
    """`columns` are the wanted ones among `names`.

    `line_of` is given where cells are text as it was typed, and None where the file has types.
    `mark` is the decimal mark that the file as a whole shows, if any.
    """

    names: list[str]
    rows: int
    columns: dict[str, pa.ChunkedArray]
    labels: dict[str, str] = field(default_factory=dict)
    line_of: Callable[[int], int] | None = None
    mark: str | None = None


def find_header(sample: Sequence[Row], skip: int | None) -> int:
    """The place of the first row that is wide enough to be more than a title."""
    if not sample:
        raise UserError("there is no table here", "Check the file, and `skip`.")
    if skip is not None:
        return 0
    widest = max(row.filled for row in sample)
    return next(
        place
        for place, row in enumerate(sample)
        # R and pandas leave the name of the first column empty.
        if 2 * (row.filled + (not row.cells[0].strip() and row.filled == widest - 1)) > widest
    )


def column_names(header: Row) -> list[str]:
    """An empty name stands for a column that is passed over."""
    names = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in header.cells]
    return [names[0] or "column1", *names[1:]]


def chosen(names: Sequence[str], wanted: Wanted) -> dict[str, int]:
    return {name: place for place, name in enumerate(names) if name and wanted(name)}


def check_last_row(last: Row, sample: Iterable[Row]) -> None:
    """A row of totals would pass for one more observation."""
    for place, cell in enumerate(last.cells):
        if TOTAL.fullmatch(cell.strip()) and not any(
            row.cells[place : place + 1] == [cell] and row.cells != last.cells for row in sample
        ):
            raise UserError(
                f"the last row is headed {quoted(cell)}, and may not be an observation",
                "Set footer: 1 beside `file` to leave it out, or footer: 0 to keep it.",
                line=last.line,
            )


def gathered(
    body: Iterable[Row], names: list[str], wanted: Wanted, footer: int | None, mark: str | None
) -> Table:
    """The table from rows of any length, each of which must fit the header."""
    places = chosen(names, wanted)
    width = max(place for place, name in enumerate(names) if name) + 1
    cells: dict[str, list[str]] = {name: [] for name in places}
    lines, held = list[int](), list[Row]()
    for newest in body:
        held.append(newest)
        if len(held) <= (footer or 0):
            continue
        line, row = held.pop(0)
        if len(row) < width or "".join(row[len(names) :]).strip():
            raise UserError(
                f"this row has {counted(len(row), 'cell')}, and the header has {len(names)}",
                "Quote cells that hold the separator. `separator`, `skip` (lines above the header)"
                " and `footer` (rows below the table) go beside `file`.",
                line=line,
            )
        lines.append(line)
        for name, place in places.items():
            cells[name].append(row[place] or None)  # type: ignore[arg-type]
    columns = {name: pa.chunked_array([cells.pop(name)], pa.string()) for name in places}
    return Table(names, len(lines), columns, line_of=lines.__getitem__, mark=mark)
