"""The analyses' findings, grouped by kind so that many models do not repeat a page."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from asprinted.collation import collated
from asprinted.numbers import Address
from asprinted.records import Chart, Finding, NumberTable
from asprinted.report.blocks import Block, Cell, Figures, Heading, Notes, Paragraph, TypesetTable
from asprinted.report.results import Results
from asprinted.report.tables.cells import decimals_beside, number_cell, rounded
from asprinted.wording import decimals_for, fixed, in_words, percent, probability, some_of

MOST_SENTENCES, MOST_IN_FULL, MOST_DRAWN = 8, 2, 3
MOST_ROWS = 30
IN_UNITS = ("estimate", "std_error", "conf_low", "conf_high")


def anchor(results: Results, model: str, analysis: str) -> str:
    """Give the id of a finding's paragraph. It is made of positions, since names are the user's
    text.
    """
    models, analyses = list(results.findings), list(results.findings[model].found)
    return f"finding-{models.index(model) + 1}-{analyses.index(analysis) + 1}"


def finding_blocks(results: Results, section: str) -> Iterator[Block]:
    """Yield a section's findings, kind by kind. The main model and those that need a look have the
    first claim on sentences and exhibits.
    """
    # What a grid says comes first, so that it follows its curve.
    every = sorted(results.every_finding, key=lambda item: item[0] not in results.grids)
    by_title = collated((item[2].title, item) for item in every if item[2].section == section)
    for title, items in by_title.items():
        yield Heading(title)
        ranked = sorted(items, key=lambda item: (item[0] != results.main, not item[2].needs_look))
        for item in sorted(ranked[:MOST_SENTENCES], key=items.index):
            model, name, finding = item
            alone = sum(other == model for other, _, _ in items) == 1
            lead, place = model if alone else f"{model}, {name}", anchor(results, model, name)
            yield Paragraph(results.text(finding.sentence), lead, place, finding.needs_look)
            rank = ranked.index(item)
            if section == "effects" or rank < MOST_IN_FULL:
                drawn = rank < (MOST_DRAWN if section == "effects" else 1)
                yield from _exhibits(results, model, name, finding, drawn)
        notes = tuple(_notes(results, items)) + tuple(_others(results, ranked[MOST_SENTENCES:]))
        if notes:
            yield Notes(notes)


def _others(results: Results, items: list[tuple[str, str, Finding]]) -> Iterator[str]:
    if flagged := [model for model, _, finding in items if finding.needs_look]:
        yield f"Also worth a look: {in_words(dict.fromkeys(flagged))}."
    if items:
        yield f"{len(items)} more of this kind are in results/{results.name}/numbers.csv."


def every_exhibit(results: Results) -> Iterator[Block]:
    """Yield the tables and figures of every finding, whether the report shows them or not."""
    for model, name, finding in results.every_finding:
        yield from _exhibits(results, model, name, finding, drawn=True)


def _notes(results: Results, items: list[tuple[str, str, Finding]]) -> Iterator[str]:
    """Each once, with its models unless it holds for all."""
    owners = collated(
        (results.text(note), model)
        for model, _, finding in items
        for note in dict.fromkeys(finding.notes)
    )
    for note, models in owners.items():
        yield note if len(models) == len(items) else f"{some_of(models)}: {note}"


def _exhibits(
    results: Results, model: str, name: str, finding: Finding, drawn: bool
) -> Iterator[Block]:
    for index, table in enumerate(finding.tables, 1):
        own, title = f"{model}-{name}", f"{finding.title}: {model}"
        if index > 1:
            own, title = f"{own}-{index}", f"{title}, part {index}"
        yield replace(_table(results, model, name, table), name=own, title=title)
    if finding.charts and drawn:
        yield Figures(
            tuple(labelled(results, c, f"{model}-{name}-{c.name}") for c in finding.charts)
        )


def _table(results: Results, model: str, analysis: str, table: NumberTable) -> TypesetTable:
    def cell(term: str, statistic: str) -> Cell:
        address = Address(model, analysis, "", term, statistic)
        found, value = number_cell(results, address), results.number(*address)
        estimate, error = (results.number(*address[:4], name) for name in IN_UNITS[:2])
        decimals = max(decimals_for(error, 2), decimals_beside(estimate, error, 0))
        alike = IN_UNITS if error > 0 else ()
        forms: dict[str, Callable[[float], str]] = {
            **dict.fromkeys(alike, partial(rounded, decimals=decimals)),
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
        for key, heading in list(down.items())[:MOST_ROWS]
    ]
    head = [Cell(), *(Cell(results.text(heading)) for heading in across.values())]
    note = results.text(table.note)
    if len(down) > len(rows):
        note += f" {len(down) - len(rows):,} more rows are in numbers.csv."
    return TypesetTable([head], [rows], note=note.strip())


def labelled(results: Results, chart: Chart, name: str) -> Chart:
    """Give a chart its file's `name`, and put labels in place of the terms in its text."""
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
