"""Grids: the specification curve over its panel of choices."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator

from asprinted.records import GridRow
from asprinted.report.blocks import Block, Curve, Figures, Heading, Notes, Paragraph
from asprinted.report.results import Results
from asprinted.wording import counted, format_number, percent

MOST_DRAWN = 600
MOST_CHOICES = 36
AXES = {
    "outcome": "Outcome",
    "term": "Treatment",
    "controls": "Control",
    "fixed_effects": "Effects",
    "subset": "Sample",
    "weights": "Weights",
    "estimator": "Estimator",
    "se": "Errors",
}


def grid_blocks(results: Results) -> Iterator[Block]:
    for name, every in results.grids.items():
        grid = results.study.grids[name]
        rows = [row for row in every if grid.vary.se or row.se == results.headline_se(grid.like)]
        fitted = sorted((r for r in rows if not math.isnan(r.estimate)), key=lambda r: r.estimate)
        yield Heading(f"Specification curve: {name}")
        if fitted:
            yield Paragraph(_sentence(results, grid.like, fitted))
            yield Figures((_curve(results, name, fitted),))
        notes = [
            f"{counted(count, 'specification')}{'' if fits else ' could not be fitted'}: {note}"
            for (note, fits), count in Counter(
                (row.note, not math.isnan(row.estimate)) for row in rows if row.note
            ).most_common(5)
        ]
        if len({(row.outcome, row.term, row.estimator) for row in fitted}) > 1:
            notes.append(
                "Outcomes, treatments or estimators vary, so sizes may be in different units."
            )
        yield Notes((*notes, f"Every specification is in results/{results.name}/grids/{name}.csv."))


def _sentence(results: Results, model: str, rows: list[GridRow]) -> str:
    alpha, estimates = 1 - results.study.level, [row.estimate for row in rows]
    above, below = (
        sum(row.p_value < alpha and row.estimate * sign > 0 for row in rows) for sign in (1, -1)
    )
    return (
        f"Across {counted(len(rows), 'variant')} of the model {model}, the coefficient runs from"
        f" {format_number(estimates[0])} to {format_number(estimates[-1])}, with median"
        f" {format_number(statistics.median(estimates))}. At the {percent(alpha)} level it"
        " is positive in"
        f" {above:,}, negative in {below:,}, and cannot be told from zero in"
        f" {len(rows) - above - below:,}."
    )


def options(row: GridRow, axis: str) -> list[str]:
    """The row's choices on an axis. Each control is a choice of its own."""
    chosen: str = getattr(row, axis)
    return list(filter(None, chosen.split(" + "))) if axis == "controls" else [chosen or "none"]


def _curve(results: Results, name: str, fitted: list[GridRow]) -> Curve:
    count = min(len(fitted), MOST_DRAWN)
    rows = [fitted[index * (len(fitted) - 1) // max(count - 1, 1)] for index in range(count)]
    choices: dict[str, dict[str, tuple[int, ...]]] = {}
    for axis, heading in AXES.items():
        places: dict[str, list[int]] = {}
        for place, row in enumerate(rows):
            for option in options(row, axis):
                places.setdefault(results.label(option), []).append(place)
        room = MOST_CHOICES - sum(map(len, choices.values()))
        varying = [(option, tuple(at)) for option, at in sorted(places.items()) if len(at) < count]
        choices |= {heading: dict(varying[:room])} if varying[:room] else {}
    model = results.study.grids[name].like
    term = results.models[model].treatment[0]
    thinned = f"; {count} evenly spaced of {len(fitted):,} are drawn" if count < len(fitted) else ""
    return Curve(
        name=f"curve-{name}",
        caption=f"Specification curve, with {percent(results.study.level)} intervals{thinned}",
        y_label="Coefficient of the treatment",
        estimates=tuple(row.estimate for row in rows),
        low=tuple(row.conf_low for row in rows),
        high=tuple(row.conf_high for row in rows),
        choices=choices,
        declared=results.number(model, "coef", results.headline_se(model), term, "estimate"),
    )
