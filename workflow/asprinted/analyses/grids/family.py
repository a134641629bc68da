"""A family of tests: p-values adjusted as by Holm, Benjamini-Hochberg and Romano-Wolf."""

import math
from collections.abc import Iterable

import numpy as np

from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.grids.joint import Units, normal_score, null_draws, tail_share
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.records import Finding, NumberTable, Statistics
from asprinted.study.families import Family
from asprinted.wording import counted, named, percent

COLUMNS = {
    "estimate": "Estimate",
    "p_value": "p",
    "holm": "Holm",
    "benjamini_hochberg": "Benjamini-Hochberg",
    "romano_wolf": "Romano-Wolf",
}


def run_family(
    models: Iterable[tuple[str, FittedModel]], family: Family, one_data_set: bool
) -> Finding:
    """`models` may be fitted one by one: none is kept."""
    numbers: dict[str, Statistics] = {}
    rows, loadings, units, clusters = {}, [], None, None
    obstacle = "" if one_data_set else "the models use different data sets"
    for name, model in models:
        term, alpha, seed = family.term or model.treatment, model.alpha, model.spec.seed
        row = model.row(term)
        numbers[name] = {key: row[key] for key in ("estimate", "p_value")}
        rows[name] = f"{name}: {named(term)}"
        if math.isnan(numbers[name]["p_value"]):
            raise UserError(f"the model '{name}' has no p-value", "Take it out.", about=name)
        if units and model.clusters != clusters:
            obstacle = obstacle or "the models are not clustered alike"
        try:
            if not obstacle:
                units, clusters = units or Units.of(model), model.clusters
                loadings.append(units.loading(model, term))
        except UserError as error:
            obstacle = error.cause
    raw = np.array([row["p_value"] for row in numbers.values()])
    adjusted = {"holm": holm(raw), "benjamini_hochberg": benjamini_hochberg(raw)}
    note, best, method = f"Romano-Wolf is left out: {obstacle}.", "holm", "Holm's"
    if units and not obstacle:
        adjusted["romano_wolf"] = romano_wolf(
            raw, null_draws(np.array(loadings), family.reps, seed)
        )
        note = f"Romano-Wolf uses {family.reps:,} multiplier draws over {units.words}."
        best, method = "romano_wolf", "Romano and Wolf's"
    for index, row in enumerate(numbers.values()):
        row |= {key: float(values[index]) for key, values in adjusted.items()}
    before, after = (int((values < alpha).sum()) for values in (raw, adjusted[best]))
    columns = {key: COLUMNS[key] for key in ("estimate", "p_value", *adjusted)}
    return Finding(
        title="Families of tests",
        sentence=f"Of {counted(len(raw), 'test')} at the {percent(alpha)} level, {before} reject"
        f"{'s' * (before == 1)} when taken alone, and {after} after {method} adjustment.",
        numbers=numbers,
        needs_look=after < before,
        tables=(NumberTable(rows=rows, columns=columns, p_values=tuple(adjusted), note=note),),
        section="robustness",
    )


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    return np.asarray(np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)])


def benjamini_hochberg(p_values: Array) -> Array:
    order = np.argsort(-p_values)
    scaled = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    return np.asarray(np.minimum.accumulate(scaled)[np.argsort(order)])


def romano_wolf(p_values: Array, draws: Array) -> Array:
    """Step down: each test against the largest null statistic of it and of all that are weaker."""
    order, found = np.argsort(p_values), np.empty(len(p_values))
    largest = np.maximum.accumulate(abs(draws[:, order[::-1]]), axis=1)[:, ::-1]
    ranked = p_values[order]
    shares = [tail_share(*pair) for pair in zip(largest.T, normal_score(ranked), strict=True)]
    # The exact value lies between the test's own p and Holm's, so simulation noise is cut there.
    held = np.clip(shares, ranked, ranked * np.arange(len(ranked), 0, -1))
    found[order] = np.maximum.accumulate(held)
    return found
