"""A table of models, as a journal sets it."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from asprinted.language.formula import joined
from asprinted.language.tree import plain
from asprinted.numbers import Address
from asprinted.report.blocks import Cell, Row, Table
from asprinted.report.cells import mark, mismatches, number_cell
from asprinted.report.results import Results
from asprinted.study.estimators.likelihood import RATIOS
from asprinted.wording import decimals_for, fixed, in_words

STARS = ((0.01, "***"), (0.05, "**"), (0.1, "*"))
FOOT = {
    "nobs": "Observations",
    "clusters": "Clusters",
    "r2": "R²",
    "within_r2": "Within R²",
    "pseudo_r2": "Pseudo-R²",
    "loglik": "Log-likelihood",
    "f": "F",
}
ESTIMATORS = {
    **{name: name.upper() for name in ("ols", "liml", "gmm", "fgls", "nls", "ipw", "rd")},
    "firth": "Firth's logit",
    "fama_macbeth": "Fama-MacBeth",
    "prais": "Prais-Winsten",
}
WEIGHTS = {"frequency": "Frequency", "inverse_variance": "Inverse-variance", "sampling": "Sampling"}


def regression_table(results: Results, name: str, title: str, models: Sequence[str]) -> Table:
    terms = list(dict.fromkeys(term for model in models for term in results.models[model].terms))
    terms.sort(key=lambda term: (term.startswith(("cut[", "ln(")), term == "Intercept"))
    ratios = name in results.study.tables and results.study.tables[name].ratios
    numbered = [(model, f"({index})") for index, model in enumerate(models, 1)]
    notes = [
        f"Column {column}: {results.text(note)}"
        for model, column in numbered
        for note in results.models[model].notes
    ]
    return Table(
        head=[
            _outcomes(results, models),
            *_estimators(results, models),
            [Cell(), *(Cell(column) for _, column in numbered)],
        ],
        body=[
            [row for term in terms for row in _term_rows(results, models, term, ratios)],
            _foot(results, models),
        ],
        title=title,
        note=_note(results, numbered, ratios),
        remarks=(*mismatches(results, [(m, f"Column {c}") for m, c in numbered]), *notes),
        name=name,
    )


def _outcomes(results: Results, models: Sequence[str]) -> Row:
    names = (results.label(plain(results.study.models[model].parsed.outcome)) for model in models)
    return _spanning(names)


def _spanning(names: Iterable[str]) -> Row:
    return [Cell(), *(Cell(name, span=len(list(run))) for name, run in itertools.groupby(names))]


def _estimators(results: Results, models: Sequence[str]) -> list[Row]:
    """A row that names them, unless all are ordinary least squares."""
    names = []
    for keys in (results.study.models[model] for model in models):
        kind = keys.estimator.type
        name = ESTIMATORS.get(kind, kind.replace("_", " ").capitalize())
        names.append("2SLS" if kind == "ols" and keys.parsed.endogenous else name)
    return [] if set(names) == {"OLS"} else [_spanning(names)]


def _label(results: Results, models: Sequence[str], term: str) -> str:
    """In a model of several equations, a term may be `equation/term`."""
    kinds = {
        results.study.models[m].estimator.type for m in models if term in results.models[m].terms
    }
    if "multinomial" in kinds or term.startswith("ln(sigma)/"):
        equation, _, own = term.partition("/")
        return f"{equation}: {results.label(own)}"
    return results.label(term)


def _term_rows(results: Results, models: Sequence[str], term: str, ratios: bool) -> list[Row]:
    estimates, errors = [Cell(_label(results, models, term))], [Cell()]
    for model in models:
        at = Address(model, "coef", results.headline_se(model), term, "estimate")
        error_at = at._replace(statistic="std_error")
        if ratios and at._replace(statistic="ratio") in results.numbers:
            at, error_at = (at._replace(statistic=name) for name in ("ratio", "ratio_std_error"))
        estimate, error = results.number(*at), results.number(*error_at)
        if math.isnan(estimate):
            estimates.append(Cell("omitted" if term in results.models[model].omitted else ""))
            errors.append(Cell())
            continue
        # An estimate far below its error keeps one digit, so that it never prints as zero.
        digits = 1 if abs(estimate) < error / 20 else 3
        decimals = max(decimals_for(estimate, digits), decimals_for(error, 2))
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
        likelihood = any("pseudo_r2" in results.models[model].statistics for model in models)
        unusual = statistic == "f" or (statistic == "loglik" and not likelihood)
        if any(cell.mark if unusual else cell.text for cell in cells):
            rows.append([Cell(heading), *(replace(cell, numeric=False) for cell in cells)])
    return rows


def _note(results: Results, numbered: Sequence[tuple[str, str]], ratios: bool) -> str:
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
    shown = (RATIOS.get(k.estimator.type, "coefficients") for k in keys)
    parts = {
        "Shown, with stars for a ratio that differs from one": by_column(shown) if ratios else "",
        "Standard errors in parentheses": results.text(by_column(errors)),
        "Absorbed effects": by_column(joined(k.parsed.effects) for k in keys),
        "Instruments": by_column(joined(k.parsed.instruments) for k in keys),
        "Weights": by_column(weights),
        "Sample": by_column(k.subset or "" for k in keys),
        "Models": in_words(model for model, _ in numbered),
    }
    stars = ", ".join(f"{stars} p < {level}" for level, stars in reversed(STARS))
    return " ".join(f"{name}: {text}." for name, text in parts.items() if text) + f" {stars}."
