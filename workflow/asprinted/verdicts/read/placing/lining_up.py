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


def unbroken(part: TablePart) -> TablePart:
    """Join the lines into which a copy from a PDF breaks a row: after stars, or at every cell.

    That shows where a row's estimates are on several lines, and each has its brackets.
    """
    mended = [_unbroken(group) if _is_broken(group) else None for group in part.groups]
    if part.columns or not any(rows and rows[1:] for rows in mended):
        return part
    pairs = zip(part.groups, mended, strict=True)
    groups = [replace(group, rows=rows or group.rows) for group, rows in pairs]
    return replace(part, groups=groups)


def _is_broken(group: RowGroup) -> bool:
    return any(figure.is_bare for row in group.rows[1:] for cell in row for figure in cell)


def _unbroken(group: RowGroup) -> list[Cells] | None:
    """Set the figures in full rows, if they come row by row or else cell by cell."""
    figures = group.figures
    width = sum(figure.is_bare for figure in figures)
    depth, spare = divmod(len(figures), width)
    by_row = [figures[at * width : (at + 1) * width] for at in range(depth)]
    for rows in (by_row, [figures[at::depth] for at in range(depth)]):
        if not spare and all(figure.is_bare for figure in rows[0]):
            return [[[figure] for figure in row] for row in rows]
    return None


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
