"""The variables, levels and groups of a descriptive table, by the words that a paper gives them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from asprinted.labels import Labels
from asprinted.records import Description
from asprinted.verdicts.read.spellings import abbreviated, likely_names, normal
from asprinted.verdicts.read.vocabulary import named_in

EVERYONE = ("all", "total", "overall", "fullsample", "pooled", "everyone")
# Levels such as <37 and >37 differ only in their signs.
SIGNS = str.maketrans({"<": "under", ">": "over", "≥": "from", "≤": "to", ":": ""})


class Said(NamedTuple):
    """What a label, heading or title says of its cells. A `group` of "" is that of all rows."""

    term: str | None = None
    group: str | None = None
    statistics: tuple[str, ...] = ()


@dataclass
class Variables:
    """This reads a table's words in order. `last` is the variable that a row or title
    last named.
    """

    found: Description
    by: str
    label: Labels
    last: str = ""

    def in_row(self, text: str) -> Said | None:
        """Read a row's label or a title, which is likelier a variable than a group."""
        for words, statistics in _splits(text):
            term, group = self.term_called(words), self._groups.get(_key(words))
            self.last = term if term and term in self.found.variables else self.last
            if term or group is not None or not words:
                return Said(term, None if term else group, statistics)
        return None

    def in_heading(self, text: str) -> Said | None:
        """Read a column's heading, which is likelier a group than a variable."""
        for words, statistics in _splits(text):
            group = self._groups.get(_key(words))
            term = self.term_called(words) if group is None else None
            if term or group is not None or not words:
                return Said(term, group, statistics)
        return None

    def is_name(self, text: str) -> bool:
        """Tell whether the whole text names a group or a variable."""
        return _key(text) in self._groups or bool(self.term_called(text))

    def term_called(self, text: str) -> str | None:
        """Find a variable or a level. A level is sought first in the variable last named."""
        variables, key = self.found.variables, _key(text)
        for level in variables.get(self.last, ()):
            if _key(self.label.level(self.last, level)) == key:
                return f"{self.last}[{level}]"
        terms = [*variables, *(f"{v}[{level}]" for v in variables for level in variables[v])]
        spellings: list[Callable[[str], str]] = [self.label, str, self._level_alone]
        for spelling in spellings if key else ():
            if len(fitting := [term for term in terms if _key(spelling(term)) == key]) == 1:
                return fitting[0]
        return abbreviated(text, variables)

    def unknown(self, text: str) -> str:
        """Say that a label or heading names nothing, and what to do."""
        if not text:
            return "The column has no heading. Give it one, or list the columns under `statistics`."
        groups = (self.label.level(self.by, level) for level in self.found.groups)
        known = [*map(self.label, self.found.variables), *groups]
        return (
            f"No variable, group or statistic is called '{text}';"
            f" {likely_names(text, known)}. Give it that label under `labels`."
        )

    def _level_alone(self, term: str) -> str:
        return self.label(term).rpartition(": ")[2]

    @cached_property
    def _groups(self) -> dict[str, str]:
        found = dict.fromkeys(EVERYONE, "")
        for level in self.found.groups:
            names = {level, self.label.level(self.by, level)}
            names |= {f"{by} {name}" for by in (self.by, self.label(self.by)) for name in names}
            found |= {_key(name + ending): level for name in names for ending in ("", " group")}
        return found


def _splits(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the text whole, and then without statistics that end it or begin it."""
    yield text, ()
    yield named_in(text)[:2]
    for space in re.finditer(" ", text):
        before, statistics, _ = named_in(text[: space.start()])
        if statistics and not before:
            yield text[space.end() :], statistics


def _key(text: str) -> str:
    return normal(text.translate(SIGNS))
