"""Columns whose headings say which model they are of, by its outcome or its equations."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from asprinted.errors import listing
from asprinted.verdicts.read.outline import TablePart, words_of
from asprinted.verdicts.read.placing.columns import ESTIMATES, ColumnRole
from asprinted.verdicts.read.placing.panels import MatchedPart
from asprinted.verdicts.read.placing.terms import Terms


def in_printed_order(terms: Terms, own: MatchedPart) -> MatchedPart:
    """Follow headings that name the models' outcomes in another order than the study's."""
    tops = [role for role in own.roles if role.top in ESTIMATES]
    if own.is_loose or len(tops) != len(own.models):
        return own
    names = {model: terms.model_names(model) for model in own.models}
    outcomes = {name: said[1] for said in names.values() for name in said[:2]}
    printed = [outcomes.get(words_of(own.part.heading(role.place)), "") for role in tops]
    listed = [names[own.models[role.position]][1] for role in tops]
    if printed == listed or sorted(printed) != sorted(listed):
        return own
    if len(set(printed)) < len(printed):
        problem = (
            f"The file's columns are of {listing(printed, 8)}, and the table's models of"
            f" {listing(listed, 8)}. List the models in the file's order."
        )
        return replace(own, problem=problem)
    return replace(own, models=[own.models[listed.index(name)] for name in printed])


def by_equation(terms: Terms, part: TablePart, models: Sequence[str]) -> list[ColumnRole]:
    """Give a model of several equations a column for each, if the headings end in
    their names.
    """
    places, found = iter(part.columns), list[ColumnRole]()
    for position, model in enumerate(models):
        equations = terms.equations(model)
        for place in itertools.islice(places, len(equations) or 1):
            heading = f" {words_of(part.heading(place))}"
            named = [name for name in equations if heading.endswith(f" {name}")]
            if equations and not named:
                return []
            found.append(ColumnRole(place, position, term=max(named, key=len, default="")))
    is_whole = 0 < len(found) == len(part.columns) and found[-1].position + 1 == len(models)
    return found if is_whole and any(role.term for role in found) else []


def by_outcome(terms: Terms, own: MatchedPart, headings: Counter[str]) -> list[str]:
    """Find the models that a part's headings name, if each names one and no other part does."""
    found = []
    for role in (role for role in own.roles if role.top in ESTIMATES):
        heading = words_of(own.part.heading(role.place))
        fitting = [model for model in own.models if terms.is_called(model, heading)]
        if len(fitting) != 1 or headings[heading] > 1:
            return []
        found += fitting
    return found
