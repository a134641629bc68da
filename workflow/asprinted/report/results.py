"""All that a report is made from."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from asprinted.numbers import Address, Numbers
from asprinted.records import DataSummary, Findings, GridRow, ModelResult
from asprinted.study.study import Study
from asprinted.verdicts.verdict import Verdict, Verdicts
from asprinted.wording import with_labels


@dataclass(frozen=True)
class Results:
    name: str
    study: Study
    numbers: Numbers
    models: dict[str, ModelResult]
    findings: dict[str, Findings]
    grids: dict[str, list[GridRow]]
    data: dict[str, DataSummary]
    verdicts: Verdicts
    checksums: dict[str, str]
    versions: dict[str, str]

    @property
    def title(self) -> str:
        return self.study.title or self.name

    def number(self, *address: str) -> float:
        """NaN where there is none."""
        return self.numbers.get(Address(*address), math.nan)

    def headline_se(self, model: str) -> str:
        return next(iter(self.models[model].errors))

    @cached_property
    def verdicts_at(self) -> dict[Address, list[Verdict]]:
        found: dict[Address, list[Verdict]] = {}
        for verdict in self.verdicts.items:
            found.setdefault(verdict.address, []).append(verdict)
        return found

    @cached_property
    def _labels(self) -> dict[str, str]:
        of_columns = {k: v for k, v in self._in_files.items() if not k.endswith("]")}
        return {"Intercept": "Constant", **of_columns, **self.study.labels}

    @cached_property
    def _in_files(self) -> dict[str, str]:
        """Labels of columns and of values. One on which two data sets disagree is not used."""
        pairs = {pair for data in self.data.values() for pair in data.facts.labels.items()}
        uses = Counter(key for key, _ in pairs)
        return {key: label for key, label in pairs if uses[key] == 1}

    def label(self, term: str) -> str:
        """A term's own label, or one put together from those of its variables."""
        if term in self._labels:
            return self._labels[term]
        parts = re.findall(r"(?:\[[^]]*\]|\([^)]*\)|[^:])+", term)
        if len(parts) > 1:
            return " × ".join(map(self.label, parts))
        if level := re.fullmatch(r"(.+?)\[(.*)\]", term):
            return f"{self.label(level[1])}: {self._in_files.get(term, level[2])}"
        if power := re.fullmatch(r"I\(([\w.]+)\^([23])\)", term):
            return f"{self.label(power[1])}, {'squared' if power[2] == '2' else 'cubed'}"
        if (logged := re.fullmatch(r"log\(([\w.]+)\)", term)) and logged[1] in self._labels:
            return f"{self.label(logged[1])} (log)"
        return term

    def text(self, marked: str) -> str:
        return with_labels(marked, self.label)
