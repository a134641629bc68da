"""Summary statistics, and the account of N from the file's rows to each estimation sample."""

from collections.abc import Iterator

from asprinted.numbers import Address
from asprinted.records import Count
from asprinted.report.blocks import Block, Cell, Heading, Notes, Row, Table
from asprinted.report.cells import number_cell
from asprinted.report.results import Results
from asprinted.wording import counted, fixed, in_words

COLUMNS = {
    "nobs": "N",
    "missing": "Missing",
    "mean": "Mean",
    "sd": "SD",
    "min": "Min",
    "median": "Median",
    "max": "Max",
    "ndistinct": "Levels",
}


def data_blocks(results: Results) -> Iterator[Block]:
    for name, summary in results.data.items():
        yield Heading(f"The data set {name}")
        columns = [s for s in COLUMNS if any(s in found for found in summary.numbers.values())]
        rows = [
            [
                Cell(results.label(variable)),
                *(number_cell(results, Address(name, "summary", "", variable, s)) for s in columns),
            ]
            for variable in summary.numbers
        ]
        head = [Cell(), *(Cell(COLUMNS[statistic]) for statistic in columns)]
        yield Table([head], [rows], "Summary statistics", "Over all its rows, unweighted.")
        yield _account(results, name)
        if summary.facts.notes:
            yield Notes(tuple(map(results.text, summary.facts.notes)))


def _account(results: Results, dataset: str) -> Table:
    """Models that lose the same rows for the same causes share an entry."""
    steps = results.data[dataset].facts.account
    samples: dict[tuple[Count, ...], list[str]] = {}
    for name, model in results.models.items():
        if results.study.models[name].data == dataset:
            samples.setdefault(model.account, []).append(name)
    body = [_lines(steps, None)]
    for account, names in samples.items():
        shown = names[:8] + [counted(len(names) - 8, "other")] * (len(names) > 8)
        total = Count(f"Sample of {in_words(shown)}", (steps + account)[-1].rows)
        body.append(_lines((*account, total), steps[-1].rows))
    return Table([[Cell(), Cell("Change"), Cell("Rows")]], body, "The account of N")


def _lines(counts: tuple[Count, ...], before: int | None) -> list[Row]:
    rows = []
    for event, left in counts:
        change = (
            "" if before in (None, left) else f"{left - (before or 0):+,}".replace("-", "\u2212")
        )
        rows.append([Cell(event), Cell(change, True), Cell(fixed(left, 0), True)])
        before = left
    return rows
