"""What a label names in a model: a coefficient, or a number that the table takes from
an analysis.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from asprinted.formula.tree import plain
from asprinted.records import ModelResult
from asprinted.study.tables import Table
from asprinted.table_statistics import TableStatistics
from asprinted.term_names import find_term
from asprinted.verdicts.read.directory import Directory
from asprinted.verdicts.read.spellings import Spellings, abbreviated, likely_names, normal


class CellSubject(NamedTuple):
    """What a stack of figures is about. `statistic` is the top one's, where its label says."""

    model: str
    term: str = ""
    analysis: str = "coef"
    statistic: str = ""


@dataclass(frozen=True)
class Terms:
    """This finds the terms of a table's models by the labels that papers and programs give them."""

    statistics: TableStatistics
    directory: Directory
    label: Callable[[str], str]
    results: Mapping[str, ModelResult]
    _by_model: dict[str, Spellings] = field(default_factory=dict)
    _by_terms: dict[tuple[str, ...], Spellings] = field(default_factory=dict)

    @property
    def keys(self) -> Table:
        """The table's keys."""
        return self.statistics.keys

    def find(self, model: str, labels: Iterable[str]) -> CellSubject | None:
        """Find what the first of these labels that fits names in a model."""
        for label in filter(None, labels):
            if found := self._extra_row(model, label):
                return found
            if term := self._spellings(model).term_called(label):
                return CellSubject(model, term)
        return None

    def model_names(self, model: str) -> list[str]:
        """List what a model's row or column may be called: by its outcome, or by its own name."""
        outcome = plain(self.statistics.study.models[model].parsed.outcome)
        return [self.label(outcome), outcome, model]

    def equations(self, model: str) -> list[str]:
        """List the equations of a model whose every term is in one, as a multinomial's are."""
        found = [re.match(r"([^/()]+)/", term) for term in self.directory.terms(model)]
        return list(dict.fromkeys(own[1] for own in found if own)) if all(found) else []

    def is_called(self, model: str, heading: str) -> bool:
        """Tell whether a heading is one of a model's names, perhaps cut short by Stata."""
        names = self.model_names(model)
        return heading in names or bool(abbreviated(heading, names))

    def is_exact(self, model: str, label: str) -> bool:
        """Tell whether a label is, to the letter, the name or the label of a term or extra row."""
        is_extra = any(row.label == label for row in self.keys.rows)
        return is_extra or label in self._spellings(model).exact

    def of_interest(self, model: str) -> list[str]:
        """List the terms that a row of outcomes shows when its heading names none."""
        terms = self.directory.terms(model)
        kept = [term for typed in self.keys.keep if (term := find_term(typed, terms))]
        arms = [term for term in self.results[model].treatment if term in terms]
        jump = ["conventional"] if {"conventional", "robust"} <= set(terms) else []
        return kept or jump or arms or [term for term in terms if term != "Intercept"]

    def nearest(self, models: Iterable[str], label: str) -> str:
        """Say which labels of these models' terms are most like `label`."""
        known = {self.label(term) for model in models for term in self.directory.terms(model)}
        return likely_names(label, [*sorted(known), "Observations", "R-squared"])

    def _extra_row(self, model: str, label: str) -> CellSubject | None:
        row = next((row for row in self.keys.rows if normal(row.label) == normal(label)), None)
        at = self.statistics.row_address(row, model) if row and row.analysis else None
        return at and CellSubject(
            model, at.term, at.analysis, "" if at.statistic == "estimate" else at.statistic
        )

    def _spellings(self, model: str) -> Spellings:
        """Models with the same terms share one, since a table may have hundreds."""
        if model not in self._by_model:
            terms = tuple(self.directory.terms(model))
            if terms not in self._by_terms:
                self._by_terms[terms] = Spellings(terms, self.label)
            self._by_model[model] = self._by_terms[terms]
        return self._by_model[model]
