"""Rows that were copied as text, in which nothing marks an empty cell or the end of a label."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from asprinted.verdicts.read.outline import RowGroup, TablePart
from asprinted.verdicts.read.scanned import Cells

UNALIGNED = (
    "The row's figures are not as many as the columns that have such a number. Mark its empty"
    " cells with a dash"
)


def label_readings(group: RowGroup) -> Iterator[RowGroup]:
    """Yield the group, and then the group with ever more of its first figures in its label."""
    yield group
    first, *others = group.rows
    for count in range(1, 0 if group.aligned else len(first)):
        words = " ".join(str(figure) for cell in first[:count] for figure in cell)
        own = f"{group.labels[0]} {words}".strip()
        labels = [label.replace(group.labels[0], own, 1) for label in group.labels]
        yield replace(group, labels=labels, rows=[first[count:], *others])


def joined(cells: Cells, are_apart: bool) -> Cells:
    """Join each estimate in a line with the brackets beside it, unless they `are_apart`."""
    found: Cells = []
    for cell in cells:
        follows_estimate = found and found[-1] and found[-1][0].is_bare
        if follows_estimate and cell and not cell[0].is_bare and not are_apart:
            found[-1] = found[-1] + cell
        else:
            found.append(cell)
    return found


def text_width(part: TablePart, are_apart: bool) -> int:
    """Count a part's columns by its fullest row. Whole numbers before decimals may end a label."""

    def width(cells: Cells) -> int:
        is_whole = [bool(cell) and cell[0].numbers[0].isdecimal() for cell in cells]
        return len(cells) - (0 if all(is_whole) else is_whole.index(False))

    return max(width(joined(group.rows[0], are_apart)) for group in part.groups)


def lined_up(cells: Cells, width: int, candidates: Sequence[Sequence[int]]) -> Cells | None:
    """Spread a line's cells over `width` columns. If it has fewer, its figures go to the first of
    the `candidates`, each a list of columns, that is as long. Give None if there is none.
    """
    if len(cells) >= width and not any(cells[width:]):
        return cells[:width]
    filled = [cell for cell in cells if cell]
    for columns in candidates:
        if len(columns) == len(filled):
            by_column = dict(zip(columns, filled, strict=True))
            return [by_column.get(column, []) for column in range(width)]
    return None
