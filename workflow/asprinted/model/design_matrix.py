"""Terms as columns of numbers."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from asprinted.arrays import Array
from asprinted.columns.values import Values, as_numbers, is_text
from asprinted.errors import UserError, listing
from asprinted.formula.terms import Part, Term
from asprinted.formula.tree import Node, level_name, plain
from asprinted.model.sample import Sample

Level: TypeAlias = float | str
MOST_COLUMNS = 3_000


@dataclass(frozen=True)
class Column:
    """One column of a design matrix. It is a product of factors, each of which is an expression's
    value or whether that equals a level.

    `may_be_reference` marks the last level of a category that is coded with all its levels.
    """

    name: str
    factors: tuple[tuple[Node, Level | None], ...]
    term: Term = field(compare=False)
    may_be_reference: bool = field(default=False, compare=False)

    def __hash__(self) -> int:
        return hash(self.name)


INTERCEPT = Column("Intercept", (), Term(()))


def numeric_column(node: Node) -> Column:
    """Make the column that holds an expression's numbers as they are."""
    return Column(plain(node), ((node, None),), Term((Part(node),)))


def outcome_column(node: Node, sample: Sample) -> Column:
    """Make the outcome's column: its numbers, or 1 for "yes" if it holds only yes and no."""

    def build() -> Column:
        if is_text(sample.values(node)):
            words = {str(level).lower(): level for level in levels(node, sample)}
            if words.keys() == {"no", "yes"} and sample.groups(node).count == 2:
                return Column(plain(node), ((node, words["yes"]),), Term((Part(node),)))
        return numeric_column(node)

    return sample.memo(("outcome", node), build)


def levels(node: Node, sample: Sample) -> list[Level]:
    """List the levels that a category has in the sample, in their order."""
    found: list[Level] = np.asarray(sample.values(node)[sample.groups(node).first]).tolist()
    return found


def is_categorical(part: Part, sample: Sample) -> bool:
    """Tell whether a part of a term is coded as dummies, being text or written as C(x)."""
    return part.categorical or sample.memo(
        ("text", part.name), lambda: is_text(sample.values(part.node))
    )


def layout(terms: Sequence[Term], constant: bool, sample: Sample) -> list[Column]:
    """Lay the terms out as columns, without the intercept.

    As in R, a category loses its reference level where earlier terms already span the rest of its
    term; `constant` says that an intercept or absorbed effects do so for a main effect.
    """
    spanned: list[tuple[set[str], set[str]]] = [(set(), set())] if constant else []
    columns: list[Column] = []
    for term in terms:
        names, categories = sample.memo(("parts", term.text), partial(_part_names, term, sample))
        reduced = [
            name
            for name in categories
            if any(numeric <= names - {name} <= every for every, numeric in spanned)
        ]
        key = ("columns", term.text, *reduced)
        columns += sample.memo(key, partial(_columns, term, reduced, sample))
        spanned.append((names, names - categories))
    return columns


def _part_names(term: Term, sample: Sample) -> tuple[set[str], set[str]]:
    """The names of a term's parts, and of those that are categories."""
    categories = {part.name for part in term.parts if is_categorical(part, sample)}
    return {part.name for part in term.parts}, categories


def _columns(term: Term, reduced: list[str], sample: Sample) -> list[Column]:
    options = [_coding(part, part.name in reduced, sample) for part in term.parts]
    if (count := math.prod(map(len, options))) > MOST_COLUMNS:
        raise UserError(
            f"the term {term} makes {count:,} columns; the limit is {MOST_COLUMNS:,}",
            "Absorb it, as in y ~ x | firm. If it should be a number, check its cells for text.",
            about=term.variables[0],
        )
    last_levels = [
        levels[-1] if part.name not in reduced and is_categorical(part, sample) else math.nan
        for part, levels in zip(term.parts, options, strict=True)
    ]
    found = []
    for chosen in itertools.product(*options):
        pairs = list(zip(term.parts, chosen, strict=True))
        names = (p.name if at is None else f"{p.name}[{level_name(at)}]" for p, at in pairs)
        is_last = any(at == last for at, last in zip(chosen, last_levels, strict=True))
        found.append(Column(":".join(names), tuple((p.node, at) for p, at in pairs), term, is_last))
    return found


def _coding(part: Part, reduced: bool, sample: Sample) -> Sequence[Level | None]:
    if not is_categorical(part, sample):
        return [None]
    present = levels(part.node, sample)
    names = [level_name(level) for level in present]
    if part.reference is not None and part.reference not in names:
        raise UserError(
            f"the reference level '{part.reference}' of {part.name} is not in the sample",
            f"Choose from: {listing(names)}.",
            about=part.name,
        )
    if part.reference is None:
        return present[1:] if reduced and len(present) > 1 else present
    reference = present.pop(names.index(part.reference))
    # Kept, it goes last, so that it is the one omitted if the levels prove collinear.
    return present if reduced and present else [*present, reference]


def fill(out: Array, columns: Iterable[Column], values: Callable[[Node], Values]) -> Array:
    """Write the columns into `out` (n, k), taking each expression from `values`."""
    recent: dict[Node, Values] = {}
    for target, column in zip(out.T, columns, strict=True):
        recent = {
            node: recent[node] if node in recent else values(node) for node, _ in column.factors
        }
        factors = [_factor(recent[node], node, level) for node, level in column.factors]
        target[:] = factors[0] if factors else 1.0
        for factor in factors[1:]:
            target *= factor
    return out


def _factor(values: Values, node: Node, level: Level | None) -> Array:
    if level is None:
        return as_numbers(values, node)
    if isinstance(values, pd.Categorical) and level not in values.categories:
        return np.zeros(len(values))
    return np.asarray(values == level)


def matrix(columns: Sequence[Column], sample: Sample) -> Array:
    """Build the design matrix (n, k) of these columns on the sample's rows."""
    return fill(np.empty((len(sample), len(columns)), order="F"), columns, sample.values)
