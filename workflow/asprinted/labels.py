"""The names under which terms are shown."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from asprinted.records import DataSummary
from asprinted.term_names import split_outside_brackets, term_key


class Labels:
    """The names under which terms are shown: the study's own labels, and then those that its data
    files give to columns and values.
    """

    def __init__(self, own: Mapping[str, str], datasets: Iterable[DataSummary]) -> None:
        self.own, self.datasets = own, list(datasets)
        pairs = {pair for data in self.datasets for pair in data.facts.labels.items()}
        uses = Counter(key for key, _ in pairs)
        # One on which two data sets disagree is not used.
        self.in_files = {key: label for key, label in pairs if uses[key] == 1}
        of_columns = {key: label for key, label in self.in_files.items() if not key.endswith("]")}
        self.whole = {"Intercept": "Constant", **of_columns, **own}
        self.of_interactions = {term_key(key): label for key, label in own.items() if ":" in key}

    def with_own(self, labels: Mapping[str, str]) -> "Labels":
        """Give these labels with a table's own in place of the study's, under any spelling."""
        replaced = {term_key(term) for term in labels if ":" in term}
        kept = {term: label for term, label in self.own.items() if term_key(term) not in replaced}
        return Labels(kept | dict(labels), self.datasets)

    def given(self, term: str) -> str | None:
        """Give the label of the term as a whole, if it has one under any of its spellings."""
        return self.whole.get(term, self.of_interactions.get(term_key(term)))

    def level(self, column: str, level: str) -> str:
        """Give a level's label, without that of its column."""
        term = f"{column}[{level}]"
        return self.whole.get(term) or self.in_files.get(term, level)

    def __call__(self, term: str) -> str:
        """Give a term's own label, or put one together from those of its variables."""
        if (label := self.given(term)) is not None:
            return label
        parts = split_outside_brackets(term, ":")
        if len(parts) > 1:
            return " × ".join(map(self, parts))
        if level := re.fullmatch(r"(.+?)\[(.*)\]", term):
            return f"{self(level[1])}: {self.in_files.get(term, level[2])}"
        if category := re.fullmatch(r"C\(([\w.]+)(?:, ref=.*)?\)", term):
            return self(category[1])
        if power := re.fullmatch(r"I\(([\w.]+)\^([23])\)", term):
            return f"{self(power[1])}, {'squared' if power[2] == '2' else 'cubed'}"
        if (logged := re.fullmatch(r"log\(([\w.]+)\)", term)) and logged[1] in self.whole:
            return f"{self(logged[1])} (log)"
        return term
