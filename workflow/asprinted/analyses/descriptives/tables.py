"""A table of descriptive statistics: its rows chosen, and each number put at its term."""

import itertools
from collections.abc import Iterator

import numpy as np

from asprinted.analyses.descriptives.moments import Weighted, compare_means, independence
from asprinted.arrays import Array
from asprinted.columns.values import Values, group_by, is_missing, is_text
from asprinted.columns.weighted import check_weights
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.formula.evaluate import Scope, evaluate, evaluate_condition, evaluate_numbers
from asprinted.formula.expression_parser import parse_expression
from asprinted.formula.formula_parser import parse_term
from asprinted.formula.terms import Part
from asprinted.formula.tree import Name
from asprinted.records import Description, Statistics, in_group
from asprinted.study.descriptives import Descriptive
from asprinted.wording import counted, named

MOST_LEVELS = 60
NO_CHI_SQUARED = "Pearson's χ² holds only without weights or with frequencies, so it is left out."
Numbers = Iterator[tuple[str, Statistics]]


def describe(data: Dataset, keys: Descriptive) -> Description:
    """Compute a summary table, a cross-table, or a matrix of correlations or covariances."""
    rows, weights, notes = _rows(data, keys)
    kind = keys.weights.kind if keys.weights else "frequency"
    scope = data.scope(rows=rows, weights=weights, is_frequency=kind == "frequency")
    everyone = Weighted(np.ones(len(rows)) if weights is None else weights, kind)
    groups = _levels(scope.column(keys.by), keys.by) if keys.by else {}
    parts = [parse_term(text).parts[0] for text in keys.of]
    numbers: dict[str, Statistics] = {}
    variables: dict[str, tuple[str, ...]] = {part.name: () for part in parts}
    with np.errstate(all="ignore"):
        if keys.is_matrix:
            numbers.update(_pairs(scope, parts, everyone, groups, keys))
        for part in () if keys.is_matrix else parts:
            values = evaluate(part.node, scope)
            if part.categorical or is_text(values) or keys.type == "crosstab":
                levels = _levels(values, part.name)
                variables[part.name] = tuple(levels)
                numbers.update(_categories(part.name, levels, everyone, groups, keys))
                if _is_tested(groups, keys) and kind != "frequency":
                    notes.append(NO_CHI_SQUARED)
            else:
                numbers.update(_quantity(part.name, values, everyone, groups, keys))
    return Description(
        numbers=numbers,
        variables=variables,
        groups=tuple(groups),
        notes=tuple(dict.fromkeys(notes)),
    )


def _rows(data: Dataset, keys: Descriptive) -> tuple[Array, Array | None, list[str]]:
    """The rows in use, their weights, and a note on each loss."""
    scope, notes, weights = data.scope(), [], None
    kept = np.ones(scope.length, bool)
    if keys.subset:
        kept = np.nan_to_num(evaluate_condition(parse_expression(keys.subset), scope)) != 0
    losses = {named(keys.by): is_missing(scope.column(keys.by))} if keys.by else {}
    if keys.weights:
        column = keys.weights.column
        weights = evaluate_numbers(Name(column), scope)
        check_weights(column, weights[kept], keys.weights.kind == "frequency")
        losses["a positive weight"] = ~(weights > 0)
    for what, lost in losses.items():
        if count := int((kept & lost).sum()):
            notes.append(f"Left out for want of {what}: {counted(count, 'row')}.")
        kept &= ~lost
    if not kept.any():
        raise UserError("no rows are left", "Check `subset`, `by` and `weights`.")
    return np.flatnonzero(kept), None if weights is None else weights[kept], notes


def _levels(values: Values, name: str) -> dict[str, Array]:
    """Which rows have each level."""
    groups = group_by(values)
    if not 0 < groups.count <= MOST_LEVELS:
        cause = f"'{name}' has {groups.count:,} levels, and a table takes 1 to {MOST_LEVELS}"
        raise UserError(cause, "Group them first, as with cut().", about=name)
    return {level: groups.codes == code for code, level in enumerate(groups.names(values))}


def _is_tested(groups: dict[str, Array], keys: Descriptive) -> bool:
    return len(groups) > 1 and keys.test != "none"


def _quantity(
    name: str, values: Array, everyone: Weighted, groups: dict[str, Array], keys: Descriptive
) -> Numbers:
    rule = keys.percentiles
    each = {level: everyone.at(rows).summary(values[rows], rule) for level, rows in groups.items()}
    test: Statistics = {}
    if _is_tested(groups, keys):
        present = [rows & ~np.isnan(values) for rows in groups.values()]
        samples = [(everyone.at(rows), values[rows]) for rows in present if rows.any()]
        test = compare_means(samples, keys.test, len(groups) == 2)
    yield name, everyone.summary(values, rule) | test
    yield from ((in_group(name, keys.by, level), found) for level, found in each.items())


def _categories(
    name: str,
    levels: dict[str, Array],
    everyone: Weighted,
    groups: dict[str, Array],
    keys: Descriptive,
) -> Numbers:
    """A count is of observations; shares are weighted."""
    present = np.logical_or.reduce(list(levels.values()))
    mass = everyone.weights
    for group, rows in [(None, np.ones(len(present), bool)), *groups.items()]:
        found = {"nobs": everyone.at(rows & present).n, "missing": everyone.at(rows & ~present).n}
        if group is None and _is_tested(groups, keys) and everyone.kind == "frequency":
            table = [[mass[a & b].sum() for b in groups.values()] for a in levels.values()]
            found |= independence(np.array(table))
        yield in_group(name, keys.by, group), found
        for level, own in levels.items():
            cell = mass[rows & own].sum()
            found = {"count": everyone.at(rows & own).n, "share": cell / mass[rows & present].sum()}
            found |= {"row_share": cell / mass[own].sum()} if groups else {}
            yield in_group(f"{name}[{level}]", keys.by, group), found


def _pairs(
    scope: Scope, parts: list[Part], everyone: Weighted, groups: dict[str, Array], keys: Descriptive
) -> Numbers:
    columns = {part.name: evaluate_numbers(part.node, scope) for part in parts}
    present = {name: ~np.isnan(values) for name, values in columns.items()}
    complete = np.logical_and.reduce(list(present.values()))
    for group, chosen in [(None, np.ones(scope.length, bool)), *groups.items()]:
        for a, b in itertools.combinations_with_replacement(columns, 2):
            rows = (present[a] & present[b] if keys.pairwise else complete) & chosen
            found = everyone.at(rows).association(columns[a][rows], columns[b][rows])
            yield in_group(f"{a}:{b}", keys.by, group), found
