"""A family of tests: p-values adjusted as by Holm, Benjamini-Hochberg and Romano-Wolf."""

import math
from collections.abc import Iterable

import numpy as np

from asprinted.analyses.arms import of_arm
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.grids.joint import Units, normal_score, null_draws
from asprinted.analyses.statistics import tail_share
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.records import Finding, NumberTable, Statistics
from asprinted.study.families import Family
from asprinted.term_names import find_term
from asprinted.wording import counted, named, percent

TITLE = "Families of tests"
COLUMNS = {
    "estimate": "Estimate",
    "p_value": "p",
    "holm": "Holm",
    "benjamini_hochberg": "Benjamini-Hochberg",
    "romano_wolf": "Romano-Wolf",
}


def tests_of(name: str, model: FittedModel, family: Family) -> dict[str, FittedModel]:
    """Give the model following each effect that the family tests, by its term in numbers.csv."""
    if family.term:
        term = find_term(family.term, model.fit.terms + model.fit.omitted) or family.term
        if term not in model.fit.omitted:
            model.fit.index(term)  # An unknown term is a mistake, and not a test without a number.
        return {name: model.of_coefficient(term)}
    try:
        arms = list(model.estimands)
    except UserError:
        return {name: model}  # Reading its effect gives the same cause.
    return {of_arm(name, arm) if len(arms) > 1 else name: model.following(arm) for arm in arms}


def run_family(
    models: Iterable[tuple[str, FittedModel]], family: Family, one_data_set: bool
) -> Finding:
    """All arms of all models are one set of tests. `models` may be fitted one by one."""
    numbers: dict[str, Statistics] = {}
    rows, notes, loadings, units, clusters = {}, [], [], None, None
    obstacle = "" if one_data_set else "the models use different data sets"
    tests = ((name, *test) for name, one in models for test in tests_of(name, one, family).items())
    for name, key, model in tests:
        alpha, seed = model.alpha, model.spec.seed
        rows[key] = f"{name}: {named(model.arm or model.treatment_term.name)}"
        numbers[key], cause = _tested(model)
        if cause:
            notes.append(f"{rows[key]} has no test, and is not counted: {cause}.")
            continue
        if units and _clustering(model) != clusters:
            obstacle = obstacle or "the models are not clustered alike"
        try:
            if not obstacle:
                units, clusters = units or Units.of(model), _clustering(model)
                loadings.append(units.loading(model, model.influence()))
        except UserError as error:
            obstacle = error.cause
    tested = [row for row in numbers.values() if not math.isnan(row["p_value"])]
    if not tested:
        sentence = "No model of the family has a test."
        return Finding(
            title=TITLE,
            sentence=sentence,
            numbers=numbers,
            notes=tuple(notes),
            section="robustness",
        )
    raw = np.array([row["p_value"] for row in tested])
    adjusted = {"holm": holm(raw), "benjamini_hochberg": benjamini_hochberg(raw)}
    note, best, method = f"Romano-Wolf is left out: {obstacle}.", "holm", "Holm's"
    if units and not obstacle:
        adjusted["romano_wolf"] = romano_wolf(
            raw, null_draws(np.array(loadings), family.reps, seed)
        )
        note = f"Romano-Wolf uses {family.reps:,} multiplier draws over {units.words}."
        best, method = "romano_wolf", "Romano and Wolf's"
    for index, row in enumerate(tested):
        row |= {key: float(values[index]) for key, values in adjusted.items()}
    before, after = (int((values < alpha).sum()) for values in (raw, adjusted[best]))
    columns = {key: COLUMNS[key] for key in ("estimate", "p_value", *adjusted)}
    return Finding(
        title=TITLE,
        sentence=f"Of {counted(len(raw), 'test')} at the {percent(alpha)} level, {before} reject"
        f"{'s' * (before == 1)} when taken alone, and {after} after {method} adjustment.",
        numbers=numbers,
        needs_look=after < before,
        tables=(NumberTable(rows=rows, columns=columns, p_values=tuple(adjusted), note=note),),
        notes=tuple(notes),
        section="robustness",
    )


def _tested(model: FittedModel) -> tuple[Statistics, str]:
    """Give the effect with its p-value and, where there is no p-value, the cause."""
    try:
        row, inference = model.inferred_effect()
    except UserError as error:
        return {"estimate": math.nan, "p_value": math.nan}, error.cause
    cause = " ".join(inference.notes).removesuffix(".") or "its errors give no p-value"
    found = {key: row[key] for key in ("estimate", "p_value")}
    return found, cause if math.isnan(row["p_value"]) else ""


def _clustering(model: FittedModel) -> list[tuple[str, ...]] | None:
    return None if model.clusters is None else sorted(map(model.cluster_keys, model.clusters))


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
