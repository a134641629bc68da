"""A table of models, as a journal sets it."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from asprinted.language.tree import plain
from asprinted.numbers import Address
from asprinted.report.blocks import Cell, Row, Table
from asprinted.report.cells import mark, mismatches, number_cell
from asprinted.report.results import Results
from asprinted.wording import decimals_for, fixed, in_words

STARS = ((0.01, "***"), (0.05, "**"), (0.1, "*"))
FOOT = {"nobs": "Observations", "clusters": "Clusters", "r2": "R²", "f": "F"}
WEIGHTS = {"frequency": "Frequency", "inverse_variance": "Inverse-variance", "sampling": "Sampling"}


def regression_table(results: Results, name: str, title: str, models: Sequence[str]) -> Table:
    terms = list(dict.fromkeys(term for model in models for term in results.models[model].terms))
    terms.sort(key=lambda term: term == "Intercept")
    numbered = [(model, f"({index})") for index, model in enumerate(models, 1)]
    notes = [
        f"Column {column}: {results.text(note)}"
        for model, column in numbered
        for note in results.models[model].notes
    ]
    return Table(
        head=[_outcomes(results, models), [Cell(), *(Cell(column) for _, column in numbered)]],
        body=[
            [row for term in terms for row in _term_rows(results, models, term)],
            _foot(results, models),
        ],
        title=title,
        note=_note(results, numbered),
        remarks=(*mismatches(results, [(m, f"Column {c}") for m, c in numbered]), *notes),
        name=name,
    )


def _outcomes(results: Results, models: Sequence[str]) -> Row:
    names = (results.label(plain(results.study.models[model].parsed.outcome)) for model in models)
    return [Cell(), *(Cell(name, span=len(list(run))) for name, run in itertools.groupby(names))]


def _term_rows(results: Results, models: Sequence[str], term: str) -> list[Row]:
    estimates, errors = [Cell(results.label(term))], [Cell()]
    for model in models:
        at = Address(model, "coef", results.headline_se(model), term, "estimate")
        error_at = at._replace(statistic="std_error")
        estimate, error = results.number(*at), results.number(*error_at)
        if math.isnan(estimate):
            estimates.append(Cell("omitted" if term in results.models[model].omitted else ""))
            errors.append(Cell())
            continue
        decimals = max(decimals_for(estimate), decimals_for(error, 2))
        p_value = results.number(*at._replace(statistic="p_value"))
        stars = next((stars for level, stars in STARS if p_value < level), "")
        estimates.append(Cell(fixed(estimate, decimals), True, stars, mark(results, at)))
        beneath = "" if math.isnan(error) else f"({fixed(error, decimals)})"
        errors.append(Cell(beneath, True, mark=mark(results, error_at)))
    return [estimates, errors]


def _foot(results: Results, models: Sequence[str]) -> list[Row]:
    rows = []
    for statistic, heading in FOOT.items():
        cells = [number_cell(results, Address(model, "fit", "", "", statistic)) for model in models]
        if any(cell.mark if statistic == "f" else cell.text for cell in cells):
            rows.append([Cell(heading), *(replace(cell, numeric=False) for cell in cells)])
    return rows


def _note(results: Results, numbered: Sequence[tuple[str, str]]) -> str:
    def by_column(texts: Iterable[str]) -> str:
        columns: dict[str, list[str]] = {}
        for text, (_, column) in zip(texts, numbered, strict=True):
            columns.setdefault(text, []).append(column)
        alike = len(columns) == 1
        return "; ".join(t if alike else f"in {in_words(c)}, {t}" for t, c in columns.items() if t)

    keys = [results.study.models[model] for model, _ in numbered]
    errors = (results.models[model].errors[results.headline_se(model)] for model, _ in numbered)
    weights = (
        f"{results.label(k.weights.column)}, as {WEIGHTS[k.weights.kind].lower()} weights"
        if k.weights
        else ""
        for k in keys
    )
    parts = {
        "Standard errors in parentheses": results.text(by_column(errors)),
        "Weights": by_column(weights),
        "Sample": by_column(k.subset or "" for k in keys),
        "Models": in_words(model for model, _ in numbered),
    }
    stars = ", ".join(f"{stars} p < {level}" for level, stars in reversed(STARS))
    return " ".join(f"{name}: {text}." for name, text in parts.items() if text) + f" {stars}."
