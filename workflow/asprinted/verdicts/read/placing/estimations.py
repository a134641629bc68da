"""The estimations of a log, where they are not simply the table's models in order."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from asprinted.verdicts.read.outline import TablePart
from asprinted.verdicts.read.placing.columns import ColumnRole
from asprinted.verdicts.read.placing.panels import MatchedPart
from asprinted.verdicts.read.placing.terms import Terms
from asprinted.wording import counted


def match_estimations(parts: Sequence[TablePart], terms: Terms) -> list[MatchedPart]:
    """Give an estimation the model that has its outcome, or else its outcome and its terms, if
    neither fits another.
    """
    models = terms.keys.models

    @cache
    def with_outcome(outcome: str) -> list[str]:
        return [model for model in models if terms.is_called(model, outcome)]

    @cache
    def with_terms(outcome: str, rows: tuple[tuple[str, ...], ...]) -> list[str]:
        return [model for model in with_outcome(outcome) if _has_terms(model, rows, terms)]

    by_outcome = [with_outcome(part.heading(0)) for part in parts]
    by_terms = [with_terms(part.heading(0), _coefficient_labels(part)) for part in parts]
    ways = [(way, Counter(m for own in way for m in own)) for way in (by_outcome, by_terms)]
    found = []
    for index, part in enumerate(parts):
        alone = (way[index] for way, claims in ways if sum(claims[m] for m in way[index]) == 1)
        if own := next(alone, None):
            found.append(MatchedPart(part, roles=[ColumnRole(0)], models=own))
        elif by_outcome[index]:
            problem = (
                f"The log has {counted(len(parts), 'estimation')} and the table"
                f" {counted(len(models), 'model')}, and outcomes and terms do not pair this one"
                " off. List a model for each, or give a copy of the log with only the table's."
            )
            found.append(MatchedPart(part, problem=problem))
        else:
            found.append(MatchedPart(part, problem="Its outcome is of none of the table's models."))
    return found


def _coefficient_labels(part: TablePart) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(group.labels) for group in part.groups if group.figures[0].tag)


def _has_terms(model: str, rows: Sequence[Sequence[str]], terms: Terms) -> bool:
    printed = {subject.term if (subject := terms.find(model, own)) else "" for own in rows}
    return printed | {"Intercept"} == {*terms.directory.terms(model), "Intercept"}
