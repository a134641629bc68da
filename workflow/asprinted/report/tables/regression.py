"""A table of models, as a journal sets it."""

from collections.abc import Sequence

from asprinted.errors import UserError
from asprinted.report.blocks import TypesetTable
from asprinted.report.results import Results
from asprinted.report.tables.arrangement import arranged
from asprinted.report.tables.lines import Lines
from asprinted.report.tables.notes import cautions, table_note, table_remarks
from asprinted.study.tables import Table


def regression_table(
    results: Results, name: str, title: str, models: Sequence[str]
) -> TypesetTable:
    """Set the study's table of that name, or else a plain table of `models`."""
    keys = results.study.tables.get(name) or Table(models=tuple(models))
    lines = Lines(results.relabelled(keys.labels), name, keys)
    try:
        table = arranged(lines)
        note, remarks = table_note(lines, table), table_remarks(lines, table)
        said = cautions(lines, table)
    except UserError as error:
        raise results.study.origin.blame(error, "tables", name, subject=f"table '{name}'") from None
    return TypesetTable(table.head, table.body, title, note, remarks, name, cautions=said)
