"""The rows of a table of models that show a number from an analysis."""

import math
from collections.abc import Iterator

from asprinted.errors import unknown
from asprinted.numbers import Address
from asprinted.report.results import Results
from asprinted.study.tables import ExtraRow
from asprinted.table_statistics import TableStatistics
from asprinted.term_names import find_term


def row_addresses(
    results: Results, statistics: TableStatistics, row: ExtraRow
) -> dict[str, Address]:
    """Find the row's number in each model that has it.

    A row that no model can fill is a mistake, unless an analysis gave no numbers and says why.
    """
    findings = {model: results.findings[model].found for model in statistics.keys.models}
    having = {m: own[row.analysis].numbers for m, own in findings.items() if row.analysis in own}
    if not having:
        known = dict.fromkeys(name for own in findings.values() for name in own)
        raise unknown("analysis", str(row.analysis), known)
    found = {model: at for model in having if (at := statistics.row_address(row, model))}
    if not found and all(having.values()):
        terms = {term: own for numbers in having.values() for term, own in numbers.items()}
        if row.term is not None and find_term(row.term, terms) is None:
            raise unknown("term", row.term, terms)
        known = dict.fromkeys(name for own in terms.values() for name in own)
        raise unknown("statistic", row.statistic or "estimate", known)
    return found


def why_empty(results: Results, model: str, row: ExtraRow, at: Address | None) -> Iterator[str]:
    """Yield what the row's analysis says of itself, if it leaves a cell of the model empty."""
    finding = results.findings[model].found.get(str(row.analysis))
    if finding is None:
        return
    if not finding.numbers:
        yield finding.sentence
    elif at is None or any(
        math.isnan(finding.numbers[at.term].get(name, 0)) for name in (at.statistic, "p_value")
    ):
        yield from finding.notes
