"""The analyses' findings, grouped by kind so that many models do not repeat a page."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from asprinted.numbers import Address
from asprinted.records import Chart, Finding, NumberTable
from asprinted.report.blocks import Block, Cell, Figures, Heading, Notes, Paragraph, Table
from asprinted.report.cells import number_cell
from asprinted.report.results import Results
from asprinted.wording import fixed, in_words, percent, probability

MOST_IN_FULL = 2


def anchor(results: Results, model: str, analysis: str) -> str:
    """Made of positions, since names are the user's text."""
    models, analyses = list(results.findings), list(results.findings[model].found)
    return f"finding-{models.index(model) + 1}-{analyses.index(analysis) + 1}"


def finding_blocks(results: Results, section: str) -> Iterator[Block]:
    """Every model gets its sentence; the first, and those that need a look, their exhibits too."""
    by_title: dict[str, list[tuple[str, str, Finding]]] = {}
    # What a grid says comes first, so that it follows its curve.
    for model in sorted(results.findings, key=lambda name: name not in results.grids):
        for name, finding in results.findings[model].found.items():
            if finding.section == section:
                by_title.setdefault(finding.title, []).append((model, name, finding))
    for title, items in by_title.items():
        yield Heading(title)
        in_full = [items[0], *sorted(items[1:], key=lambda item: not item[2].needs_look)]
        for item in items:
            model, name, finding = item
            alone = sum(other == model for other, _, _ in items) == 1
            lead, place = model if alone else f"{model}, {name}", anchor(results, model, name)
            yield Paragraph(results.text(finding.sentence), lead, place, finding.needs_look)
            if section == "effects" or item in in_full[:MOST_IN_FULL]:
                yield from _exhibits(results, model, name, finding)
        if notes := tuple(_notes(results, items)):
            yield Notes(notes)


def _notes(results: Results, items: list[tuple[str, str, Finding]]) -> Iterator[str]:
    """Each once, with its models unless it holds for all."""
    owners: dict[str, list[str]] = {}
    for model, _, finding in items:
        for note in dict.fromkeys(finding.notes):
            owners.setdefault(results.text(note), []).append(model)
    for note, models in owners.items():
        yield note if len(models) == len(items) else f"{in_words(dict.fromkeys(models))}: {note}"


def _exhibits(results: Results, model: str, name: str, finding: Finding) -> Iterator[Block]:
    for table in finding.tables:
        yield _table(results, model, name, table)
    if finding.charts:
        yield Figures(
            tuple(labelled(results, c, f"{model}-{name}-{c.name}") for c in finding.charts)
        )


def _table(results: Results, model: str, analysis: str, table: NumberTable) -> Table:
    def cell(term: str, statistic: str) -> Cell:
        address = Address(model, analysis, "", term, statistic)
        found, value = number_cell(results, address), results.number(*address)
        forms: dict[str, Callable[[float], str]] = {
            **dict.fromkeys(table.counts, partial(fixed, decimals=0)),
            **dict.fromkeys(table.shares, percent),
            **dict.fromkeys(table.p_values, probability),
        }
        return (
            replace(found, text=forms[statistic](value))
            if found.text and statistic in forms
            else found
        )

    down, across = (table.columns, table.rows) if table.turned else (table.rows, table.columns)
    rows = [
        [
            Cell(results.text(heading)),
            *(cell(other, key) if table.turned else cell(key, other) for other in across),
        ]
        for key, heading in down.items()
    ]
    head = [Cell(), *(Cell(results.text(heading)) for heading in across.values())]
    return Table([head], [rows], note=results.text(table.note))


def labelled(results: Results, chart: Chart, name: str) -> Chart:
    text = results.text
    layers = tuple(
        layer.model_copy(
            update={"series": text(layer.series), "text": tuple(map(text, layer.text))}
        )
        for layer in chart.layers
    )
    words = {key: text(getattr(chart, key)) for key in ("caption", "x_label", "y_label")}
    rows = tuple(map(text, chart.rows))
    return chart.model_copy(update={**words, "name": name, "layers": layers, "rows": rows})
