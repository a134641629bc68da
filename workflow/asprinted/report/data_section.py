"""Summary statistics, and the account of N from the file's rows to each estimation sample."""

from collections.abc import Iterator

from asprinted.collation import collated
from asprinted.numbers import Address
from asprinted.records import Count
from asprinted.report.blocks import Block, Cell, Heading, Notes, Row, TypesetTable
from asprinted.report.results import Results
from asprinted.report.tables.descriptive import HEADINGS, summary_cell
from asprinted.wording import MINUS, fixed, some_of

COLUMNS = ("nobs", "missing", "mean", "sd", "min", "median", "max", "ndistinct")
MOST_VARIABLES = 40


def _summary(results: Results, name: str) -> TypesetTable:
    numbers = results.data[name].numbers
    columns = [s for s in COLUMNS if any(s in found for found in numbers.values())]
    rows = []
    for variable in list(numbers)[:MOST_VARIABLES]:
        addresses = (Address(name, "summary", "", variable, statistic) for statistic in columns)
        cells = (summary_cell(results, at, variable) for at in addresses)
        rows.append([Cell(results.label(variable)), *cells])
    head = [Cell(), *(Cell(HEADINGS[statistic]) for statistic in columns)]
    title, note = f"The models' variables in {name}", "Over all its rows, unweighted."
    if len(numbers) > len(rows):
        note += f" {len(numbers) - len(rows):,} more are in numbers.csv."
    return TypesetTable([head], [rows], title, note, name=f"{name}-summary")


def data_blocks(results: Results) -> Iterator[Block]:
    """Yield the Data section: each data set's summary statistics, account of N and notes."""
    said = set[str]()  # A data set inherits the notes of those that it is made from.
    for name, summary in results.data.items():
        yield Heading(f"The data set {name}")
        if summary.numbers:
            yield _summary(results, name)
        yield _account(results, name)
        if notes := [note for note in summary.facts.notes if note not in said]:
            said.update(notes)
            yield Notes(tuple(map(results.text, notes)))


def _account(results: Results, dataset: str) -> TypesetTable:
    """Models that lose the same rows for the same causes share an entry."""
    steps = results.data[dataset].facts.account
    own = (name for name in results.models if results.study.models[name].data == dataset)
    samples = collated((results.models[name].account, name) for name in own)
    body = [_lines(steps, None)]
    for account, names in samples.items():
        total = Count(f"Sample of {some_of(names)}", (steps + account)[-1].rows)
        body.append(_lines((*account, total), steps[-1].rows))
    head = [Cell(), Cell("Change"), Cell("Rows")]
    if not any(change.text for group in body for _, change, _ in group):
        head, body = head[::2], [[row[::2] for row in group] for group in body]
    return TypesetTable([head], body, f"The account of N in {dataset}", name=f"{dataset}-account")


def _lines(counts: tuple[Count, ...], before: int | None) -> list[Row]:
    rows = []
    for event, left in counts:
        change = "" if before in (None, left) else f"{left - (before or 0):+,}".replace("-", MINUS)
        rows.append([Cell(event), Cell(change, True), Cell(fixed(left, 0), True)])
        before = left
    return rows
