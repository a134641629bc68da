"""Which columns are constant within a data set's groups, so that one fixed effect spans another."""

from collections.abc import Iterator, Sequence

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups, aligned, group_by, is_text
from asprinted.data.dataset import Dataset
from asprinted.formula.terms import Formula
from asprinted.formula.tree import Name, Node, plain, variables
from asprinted.records import Grouping

# Most columns that vary within groups show it in this many rows.
FIRST_ROWS = 2_000


def groupings(data: Dataset, right_sides: Sequence[Formula]) -> tuple[Grouping, ...]:
    """Describe each grouping by columns that one of the formulas has effects for.

    There is nothing to compare, and nothing is computed, if all the models have the same effects.
    """
    by_model = [dict.fromkeys(_effects(data, formula)) for formula in right_sides]
    if all(own.keys() == by_model[0].keys() for own in by_model):
        return ()
    used = variables(*(node for formula in right_sides for node in formula.nodes))
    values = {name: aligned(data.columns([name]))[0][0] for name in used if name in data.frame}
    found = []
    for by in dict.fromkeys(by for own in by_model for by in own):
        groups = group_by(*data.columns(by))
        constant = (name for name in values if name in by or _is_constant(values[name], groups))
        found.append(Grouping(by=by, levels=groups.count, constant=tuple(constant)))
    return tuple(found)


def _effects(data: Dataset, formula: Formula) -> Iterator[tuple[str, ...]]:
    """The columns of each absorbed effect, and the categories among the parts of each term."""

    def is_column(node: Node) -> bool:
        return isinstance(node, Name) and plain(node) in data.frame

    candidates = [list(effect.groups) for effect in formula.fixed_effects]
    for term in formula.regressors:
        candidates.append(
            [
                part.node
                for part in term.parts
                if part.categorical
                or (is_column(part.node) and is_text(*data.columns([part.name])))
            ]
        )
    for nodes in candidates:
        if nodes and all(map(is_column, nodes)):
            yield tuple(sorted(map(plain, nodes)))


def _is_constant(values: Array, groups: Groups) -> bool:
    """Whether each group has one value, leaving out the rows that lack a value or a group."""
    for rows in (slice(FIRST_ROWS), slice(None)):
        known = (groups.codes[rows] >= 0) & ~np.isnan(values[rows])
        codes, own = groups.codes[rows][known], values[rows][known]
        one = np.empty(groups.count)
        one[codes] = own
        if (one[codes] != own).any():
            return False
    return True
