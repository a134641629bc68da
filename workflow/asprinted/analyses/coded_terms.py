"""How a model's terms became coefficients, so that a table need not read it from their names."""

import itertools
from collections.abc import Iterator, Sequence

from asprinted.formula.tree import level_name
from asprinted.model.design_matrix import Column, levels
from asprinted.model.fit import Fit
from asprinted.records import CodedTerm
from asprinted.wording import some_of


def coded_terms(fit: Fit) -> tuple[CodedTerm, ...]:
    """Describe each term of each of the fit's equations, with its levels and reference levels."""
    known = {*fit.terms, *fit.omitted}
    found = []
    for prefix, columns, is_variance in _equations(fit):
        for term, run in itertools.groupby(columns, lambda column: column.term):
            own = [column for column in run if prefix + column.name in known]
            coefficients = {
                prefix + column.name: tuple(
                    None if level is None else level_name(level) for _, level in column.factors
                )
                for column in own
            }
            if coefficients and term.parts:
                found.append(
                    CodedTerm(
                        equation=prefix.removesuffix("/"),
                        is_variance=is_variance,
                        parts=tuple(part.name for part in term.parts),
                        columns=tuple(term.variables),
                        coefficients=coefficients,
                        references=dict(_references(fit, own)),
                    )
                )
    return tuple(found)


def _equations(fit: Fit) -> Iterator[tuple[str, Sequence[Column], bool]]:
    """Each equation's prefix and columns, and whether it is that of the error's variance."""
    for prefix in fit.equations:
        yield prefix, fit.problem.regressors, False
    further = {index.start: index.columns for each in fit.responses for index in each.indices[1:]}
    for start, columns in further.items():
        prefix = fit.terms[start].removesuffix(columns[0].name) if columns else ""
        if prefix and prefix not in fit.equations:
            yield prefix, columns, True


def _references(fit: Fit, columns: Sequence[Column]) -> Iterator[tuple[str, str]]:
    """For each category in a term, the level from which the term's coefficients are measured.

    That is the level without a column, or several where a selection left some out. If every level
    in the sample has one, as when the first level's rows were dropped for predicting perfectly, it
    is the level omitted as collinear.
    """
    parts, sample = columns[0].term.parts, fit.sample.origin or fit.sample
    for place, (node, first) in enumerate(columns[0].factors):
        if first is None:
            continue
        present = levels(node, sample)
        coded = {column.factors[place][1]: column for column in columns}
        bases = [level for level in present if level not in coded]
        if not bases and len(parts) == 1:
            bases = [at for at in present if fit.equations[0] + coded[at].name in fit.omitted]
        if 0 < len(bases) < len(present):
            yield parts[place].name, some_of(map(level_name, bases))
