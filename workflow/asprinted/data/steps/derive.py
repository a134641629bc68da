"""The steps that filter, derive and aggregate."""

import numpy as np
import pandas as pd

from asprinted.columns.values import Values, is_missing
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.formula.evaluate import Scope, evaluate, evaluate_numbers, summarise
from asprinted.formula.expression_parser import parse_expression
from asprinted.formula.signatures import SUMMARIES
from asprinted.formula.tree import Call, Name, Node, rewrite, variables
from asprinted.study.datasets import Aggregate, Derive, Filter
from asprinted.wording import counted, in_words


def filter_rows(data: Dataset, step: Filter) -> Dataset:
    test = evaluate_numbers(parse_expression(step.filter), data.scope())
    unknown = np.isnan(test)
    doubt = f" (unknown for {counted(unknown.sum(), 'row')})" if unknown.any() else ""
    return data.after(f"Keep {step.filter}{doubt}", data.frame[(test != 0) & ~unknown])


def derive(data: Dataset, step: Derive) -> Dataset:
    frame = data.frame.copy(deep=False)
    made = []
    for name, source in step.derive.items():
        scope = Scope(frame, data.facts.unread, by=step.by, unit=step.by, time=step.time)
        frame[name] = values = evaluate(parse_expression(source), scope)
        gaps = is_missing(values).sum()
        made.append(f"{name} ({gaps:,} missing)" if gaps else name)
    labels = data.labels_under(lambda name: None if name in step.derive else name)
    return data.after(f"Derive {in_words(made)}", frame, labels=labels)


def aggregate(data: Dataset, step: Aggregate) -> Dataset:
    weights = None
    if step.weights:
        weights = evaluate_numbers(Name(step.weights), data.scope())
        if (weights < 0).any():
            cause = f"the weight '{step.weights}' is negative in some rows"
            raise UserError(cause, "Filter them out, or mend the column.", about=step.weights)
    scope = data.scope(by=step.by, weights=weights)
    columns = {name: scope.column(name)[scope.groups.first] for name in step.by}
    for name, source in step.aggregate.items():
        if name in step.by:
            raise UserError(
                f"'{name}' is also in `by`", "Give the summary another name.", about=name
            )
        columns[name] = _per_group(parse_expression(source), scope)
    event = f"Aggregate by {in_words(step.by)}" if step.by else "Aggregate"
    if ungrouped := (scope.groups.codes < 0).sum():
        event += f" (leaving out {counted(ungrouped, 'row')} with no group)"
    labels = data.labels_under(lambda name: name if name in step.by else None)
    return data.after(event, pd.DataFrame(columns), unread=(), labels=labels)


def _per_group(node: Node, scope: Scope) -> Values:
    """Summaries are taken first; what surrounds them is evaluated with one row for each group."""
    columns = {name: scope.column(name)[scope.groups.first] for name in scope.by}

    def summarised(part: Node) -> Node | None:
        if not isinstance(part, Call) or part.function not in SUMMARIES:
            return None
        columns[str(part)] = summarise(part, scope)
        return Name(str(part))

    outer = rewrite(node, summarised)
    if bare := [name for name in variables(outer) if name not in columns]:
        advice = f"Write mean({bare[0]}) or first({bare[0]}), or add it to `by`."
        raise UserError(f"'{bare[0]}' has many values in a group", advice, about=bare[0])
    return evaluate(outer, Scope(pd.DataFrame(columns, index=range(scope.groups.count))))
