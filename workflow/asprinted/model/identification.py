"""Which of several collinear columns is omitted, and whether the treatment is identified.

Stata and R omit the later column. That leaves a number on a treatment such as `post` beside
`C(year)`, but the number is a contrast of two arbitrary years. So the treatment goes last here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from asprinted.formula.terms import Term
from asprinted.model.design_matrix import INTERCEPT, Column
from asprinted.model.shared_qr import SharedQR, Span


class Identified(NamedTuple):
    """The independent columns in their own order, and the treatment's that get no estimate.

    Where only a contrast of several arms is identified, some arms are in both.
    """

    span: Span
    unidentified: tuple[Column, ...] = ()


def identify(qr: SharedQR, columns: Sequence[Column], treatment: Term | None) -> Identified:
    """Choose independent columns, omitting the treatment before any term that it duplicates."""
    usual = qr.span(columns)
    if treatment is None or len(usual.columns) == len(columns):
        return Identified(usual)
    own = [column for column in columns if column.term == treatment]
    if not own:
        return Identified(usual)
    spare = _repeats(qr, columns, own) + [c for c in own if c.may_be_reference]
    arms = [column for column in own if column not in spare]
    others = [column for column in columns if column not in own and column not in spare]
    kept = set(qr.span([*others, *arms, *spare]).columns)
    span = usual if kept == set(usual.columns) else qr.span([c for c in columns if c in kept])
    omitted = [column for column in arms if column not in span.columns]
    references = [c for c in own if c.may_be_reference and c not in span.columns]
    measured_from = _standing_in(qr, span, references)
    # A level serves as the reference only if every other level is measured from it.
    if any(column in span.columns and column not in measured_from for column in arms):
        omitted += references
    tied = _standing_in(qr, span, omitted)
    return Identified(span, tuple(c for c in own if c in omitted or c in tied))


def _repeats(qr: SharedQR, columns: Sequence[Column], own: list[Column]) -> list[Column]:
    """The treatment's interactions and powers that only repeat it, as d:male does among men."""
    treatment = own[0].term

    def is_built_on_it(column: Column) -> bool:
        is_power = column.term.variables == [treatment.name] and column.factors[0][1] is None
        return column not in own and (is_power or treatment.key < column.term.key)

    built = filter(is_built_on_it, columns)
    return [c for c in built if c not in qr.span([INTERCEPT, *own, c]).columns]


def _standing_in(qr: SharedQR, span: Span, omitted: list[Column]) -> list[Column]:
    """The kept columns whose coefficients would change if one of `omitted` had an effect."""
    if not omitted or not span.columns:
        return []
    inverse = np.linalg.inv(span.triangle)
    weights = inverse @ span.basis.T @ qr.of(omitted)
    # What would be left of each omitted column if one kept column were taken away.
    left = abs(weights) / np.linalg.norm(inverse, axis=1)[:, None]
    floors = qr.floors[[qr.place[column] for column in omitted]]
    return [span.columns[index] for index in np.flatnonzero((left > floors).any(axis=1))]
