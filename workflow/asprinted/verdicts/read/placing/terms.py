"""What a label names in a model: a coefficient, or a number that the table takes from
an analysis.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from asprinted.errors import listing, nearest
from asprinted.formula.tree import plain
from asprinted.records import ModelResult
from asprinted.study.tables import Table
from asprinted.table_statistics import TableStatistics
from asprinted.term_names import find_term
from asprinted.verdicts.read.directory import Directory
from asprinted.verdicts.read.spellings import abbreviated, normal, respelt

INTERCEPT = ("constant", "intercept", "cons", "const")


class Subject(NamedTuple):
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
    _names: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def keys(self) -> Table:
        """The table's keys."""
        return self.statistics.keys

    def find(self, model: str, labels: Iterable[str]) -> Subject | None:
        """Find what the first of these labels that fits names in a model."""
        for label in filter(None, labels):
            if found := self._extra_row(model, label) or self._coefficient(model, label):
                return found
        return None

    def model_names(self, model: str) -> list[str]:
        """List what a model's row or column may be called: by its outcome, or by its own name."""
        outcome = plain(self.statistics.study.models[model].parsed.outcome)
        return [self.label(outcome), outcome, model]

    def is_exact(self, model: str, label: str) -> bool:
        """Tell whether a label is, to the letter, the name or the label of a term or extra row."""
        terms = self.directory.terms(model)
        return label in (*terms, *map(self.label, terms), *(row.label for row in self.keys.rows))

    def of_interest(self, model: str) -> list[str]:
        """List the terms that a row of outcomes shows when its heading names none."""
        terms = self.directory.terms(model)
        kept = [term for typed in self.keys.keep if (term := find_term(typed, terms))]
        arms = [term for term in self.results[model].treatment if term in terms]
        jump = ["conventional"] if {"conventional", "robust"} <= set(terms) else []
        return kept or jump or arms or [term for term in terms if term != "Intercept"]

    def nearest(self, models: Iterable[str], label: str) -> str:
        """Name the labels of these models' terms that are most like `label`."""
        known = {self.label(term) for model in models for term in self.directory.terms(model)}
        return listing(nearest(label, known | {"Observations", "R-squared"}, 3) or sorted(known), 5)

    def _extra_row(self, model: str, label: str) -> Subject | None:
        row = next((row for row in self.keys.rows if normal(row.label) == normal(label)), None)
        at = self.statistics.row_address(row, model) if row and row.analysis else None
        return at and Subject(
            model, at.term, at.analysis, "" if at.statistic == "estimate" else at.statistic
        )

    def _coefficient(self, model: str, label: str) -> Subject | None:
        if model not in self._names:
            self._names[model] = self._spellings(model)
        names, keys = self._names[model], [normal(label), *map(normal, respelt(label))]
        reordered = (find_term(key, names) or "" for key in keys if ":" in key)
        term = next(filter(None, map(names.get, [label, *keys, *reordered])), None)
        term = term or abbreviated(label, self.directory.terms(model))
        return Subject(model, term) if term else None

    def _spellings(self, model: str) -> dict[str, str]:
        """Map each way of writing one of a model's terms to the term. The later ways win."""
        terms = self.directory.terms(model)

        def source(term: str) -> str:
            inner = re.findall(r"\(([^\W\d][\w.]*)\)$", term)
            return self.label(inner[0]) if inner else ""

        def level(term: str) -> str:
            return self.label(term).rpartition(": ")[2] if term.endswith("]") else ""

        def in_equation(term: str) -> str:
            equation, _, own = term.partition("/")
            return f"{equation}: {self.label(own)}" if own else ""

        def constant(term: str) -> str:
            return term.replace("/Intercept", "/cons")

        def arithmetic(term: str) -> str:
            return term[1:] if term.startswith("I(") else ""

        found = dict.fromkeys(INTERCEPT if "Intercept" in terms else (), "Intercept")
        for spelling in (source, level, arithmetic, in_equation, constant, str, self.label):
            spelt: dict[str, list[str]] = {}
            for term in terms:
                spelt.setdefault(normal(spelling(term)), []).append(term)
            found |= {name: own[0] for name, own in spelt.items() if name and len(own) == 1}
        return found | {self.label(term): term for term in terms} | {term: term for term in terms}
