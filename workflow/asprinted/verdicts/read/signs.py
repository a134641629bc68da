"""What the signs of a table's figures tell, since a standard error is never negative."""

from dataclasses import replace

from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.outline import Outline, RowGroup


def brackets_of_t(outline: Outline) -> set[str]:
    """Find the kinds of bracket whose figures all have their estimates' signs, some a minus."""
    signed, others = set[str](), set[str]()
    for group in _groups(outline):
        figures = [figure for figure in group.figures if len(figure.numbers) == 1]
        estimates = [_is_negative(figure) for figure in figures if figure.is_bare]
        for kind in {figure.bracket for figure in figures} - {""}:
            signs = [_is_negative(f) for f in figures if f.bracket == kind and not f.tag]
            if len(signs) == len(estimates) and any(signs + estimates):
                (signed if signs == estimates else others).add(kind)
    return signed - others


def with_brackets_restored(outline: Outline) -> Outline:
    """Undo what a spreadsheet does on opening a CSV, where it takes (0.63) for -0.63. That shows
    when all that stands beneath the estimates is negative, and some of them are not.
    """
    groups = [group for group in _groups(outline) if group.rows[1:]]
    beneath = [figure for group in groups for cell in group.rows[1] for figure in cell]
    is_mangled = beneath[1:] and all(f.is_bare and _is_negative(f) for f in beneath)
    if not is_mangled or all(_is_negative(f) for group in groups for f in group.figures):
        return outline

    def restored(group: RowGroup) -> RowGroup:
        rows = [
            [[f._replace(numbers=(f.numbers[0][1:],), bracket="(") for f in cell] for cell in row]
            for row in group.rows[1:2]
        ]
        return replace(group, rows=[group.rows[0], *rows, *group.rows[2:]])

    parts = [replace(part, groups=list(map(restored, part.groups))) for part in outline.parts]
    return replace(outline, parts=parts)


def _groups(outline: Outline) -> list[RowGroup]:
    return [group for part in outline.parts for group in part.groups]


def _is_negative(figure: PrintedFigure) -> bool:
    return figure.numbers[0].startswith("-")
