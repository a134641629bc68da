"""The rows of a table of models that show a number from an analysis."""

import math
from collections.abc import Iterator, Sequence

from asprinted.errors import UserError, unknown
from asprinted.numbers import Address
from asprinted.report.results import Results
from asprinted.study.tables import ExtraRow
from asprinted.term_names import find_term


def row_addresses(results: Results, models: Sequence[str], row: ExtraRow) -> dict[str, Address]:
    """Find the row's number in each model that has it.

    A row that no model can fill is a mistake, unless an analysis gave no numbers and says why.
    """
    findings = {model: results.findings[model].found for model in models}
    having = {m: own[row.analysis].numbers for m, own in findings.items() if row.analysis in own}
    if not having:
        known = dict.fromkeys(name for own in findings.values() for name in own)
        raise unknown("analysis", str(row.analysis), known)
    found = {}
    for model, terms in having.items():
        if row.term is None and len(terms) > 1:
            cause = f"the analysis '{row.analysis}' of '{model}' has several terms"
            raise UserError(cause, f"Give `term`, such as {next(iter(terms))}.", about=row.label)
        term = next(iter(terms), None) if row.term is None else find_term(row.term, terms)
        if term is not None:
            statistic = row.statistic or ("estimate" if "estimate" in terms[term] else "p_value")
            if statistic in terms[term]:
                found[model] = Address(model, str(row.analysis), "", term, statistic)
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
