"""A pasted table of summary statistics, correlations or counts."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from asprinted.errors import listing, nearest
from asprinted.labels import Labels
from asprinted.numbers import Address, Numbers
from asprinted.records import Description, in_group
from asprinted.study.descriptives import Descriptive
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.outline import Outline, Part, RowGroup
from asprinted.verdicts.read.placing.columns import column_number, words_of
from asprinted.verdicts.read.placing.labelled_rows import stacked
from asprinted.verdicts.read.placing.ledger import CellPlace, Ledger
from asprinted.verdicts.read.spellings import abbreviated, normal
from asprinted.verdicts.read.vocabulary import Note, named_in, statistic_called

IN_NUMBERS = {"se": "std_error", "p": "p_value", "estimate": "difference"}
OF_A_LEVEL = {"nobs": "count", "mean": "share", "percent": "share"}
OF_A_TEST = ("difference", "p_value", "t", "f", "chi2")
EVERYONE = ("all", "total", "overall", "fullsample", "pooled", "everyone")


class Said(NamedTuple):
    """What a label, heading or title says of its cells. A `group` of "" is that of all rows."""

    term: str | None = None
    group: str | None = None
    statistics: tuple[str, ...] = ()


@dataclass
class DescriptiveTable:
    """This places the figures of a file at the numbers of the descriptive table `name`.

    A variable, a group and a statistic may each be named by a row, a column or a title.
    """

    name: str
    keys: Descriptive
    found: Description
    numbers: Numbers
    label: Labels
    note: Note
    ledger: Ledger
    variable: str = ""
    last: Said = field(default_factory=Said)

    def place(self, outline: Outline) -> None:
        """Enter every figure of the file in the ledger."""
        for part in outline.parts:
            groups = stacked(part, ["percent"], self._is_not_share).groups
            for group in filter(None, [part.sizes, *groups]):
                self._place_group(part, group)

    def _is_not_share(self, label: str) -> bool:
        return statistic_called(label) != "percent" or bool(self._term_called(label))

    @cached_property
    def _groups(self) -> dict[str, str]:
        by, found = str(self.keys.by), dict.fromkeys(EVERYONE, "")
        for level in self.found.groups:
            own = self.label.level(by, level)
            names = [
                level,
                own,
                f"{own} group",
                *(f"{n} {v}" for n in (by, self.label(by)) for v in (level, own)),
            ]
            found |= {_key(name): level for name in names}
        return found

    def _term_called(self, text: str) -> str | None:
        """A level's label is sought first in the variable that was named last."""
        variables, key = self.found.variables, _key(text)
        own = [self.variable] if self.variable else []
        levels = (
            (f"{v}[{level}]", self.label.level(v, level)) for v in own for level in variables[v]
        )
        for term, name in levels:
            if _key(name) == key:
                return term
        terms = [*variables, *(f"{v}[{level}]" for v in variables for level in variables[v])]
        spellings: list[Callable[[str], str]] = [
            self.label,
            str,
            lambda t: self.label(t).rpartition(": ")[2],
        ]
        for spelling in spellings:
            if len(fitting := [term for term in terms if _key(spelling(term)) == key]) == 1:
                return fitting[0]
        return abbreviated(text, variables)

    def _said(self, text: str, prefers_group: bool) -> Said | None:
        """Read words as a variable or a group, with statistics after or before them."""
        text = re.sub(r"\^[a-z]$", "", text)
        before, statistics, _ = named_in(text)
        readings = [(text, ()), (before, statistics)]
        for space in re.finditer(" ", text):
            lead = named_in(text[: space.start()])
            readings += (
                [(text[space.end() :], lead.statistics)]
                if lead.statistics and not lead.before
                else []
            )
        for words, named in readings:
            term, group = self._term_called(words), self._groups.get(_key(words))
            if group is not None and (prefers_group or term is None):
                return Said(None, group, named)
            if term or not words:
                return Said(term if words else None, None, named)
        return None

    def _place_group(self, part: Part, group: RowGroup) -> None:
        titles = [self._said(title, False) or Said() for title in (group.title, part.title)]
        if titles[0].term in self.found.variables and titles[0] != self.last:
            self.variable, self.last = str(titles[0].term), titles[0]
        labels = [re.sub(r"^\(\d+\) ", "", label) for label in group.labels]
        row = next(filter(None, (self._said(label, False) for label in labels)), None)
        if row and row.term in self.found.variables:
            self.variable = str(row.term)
        is_headed = any(words_of(part.heading(place)) for place in part.columns)
        stacks = _stacks(group, part.columns)
        for index, (place, figures) in enumerate(stacks.items()):
            at = CellPlace.of(part, group, place)
            column = self._column(part, place, index, len(stacks), is_headed)
            if row is None or column is None:
                self.ledger.leave(
                    figures, at, self._unknown(labels[0] if row is None else at.heading)
                )
            else:
                self._place_cell([row, column, *titles], figures, at, group is part.sizes)

    def _column(
        self, part: Part, place: int, index: int, count: int, is_headed: bool
    ) -> Said | None:
        """Without headings, the columns are those that the study's keys give."""
        heading, variables = part.heading(place), list(self.found.variables)
        if self.keys.is_matrix and not words_of(heading).strip("0123456789"):
            number = column_number(heading) or int(heading or index + 1)
            return Said(variables[number - 1]) if 0 < number <= len(variables) else None
        if is_headed:
            return self._said(words_of(heading), True)
        groups: Iterable[str] = self.found.groups or [""]
        declared = [Said(None, g, (s,)) for g in groups for s in self.keys.statistics or ()]
        return declared[index] if len(declared) == count else None

    def _unknown(self, text: str) -> str:
        if not text:
            return "The column has no heading. Give it one, or list the columns under `statistics`."
        known = [
            *map(self.label, self.found.variables),
            *(self.label.level(str(self.keys.by), g) for g in self.found.groups),
        ]
        close = listing(nearest(text, known, 3) or known, 5)
        return (
            f"No variable, group or statistic is called '{text}'; the nearest are {close}. Give it"
            " that label under `labels`."
        )

    def _place_cell(
        self, said: list[Said], figures: list[PrintedFigure], at: CellPlace, is_size: bool
    ) -> None:
        terms = [one.term for one in said[:2] if one.term] or [said[2].term or self.variable]
        group = next((one.group for one in said if one.group), None)
        order = (said[:1] if is_size else []) + [said[1], said[0], *said[2:]]
        term, is_level = terms[0], terms[0] not in self.found.variables
        named = max(
            (
                one.statistics
                for one in order
                if not is_level or one.statistics[:1] in (("nobs",), ("percent",), ("mean",))
            ),
            key=bool,
            default=(),
        )
        if is_level and (own := [one.statistics for one in order if "percent" in one.statistics]):
            named = own[0]
        if self.keys.is_matrix:
            order_ = list(self.found.variables)
            term = ":".join(sorted(terms, key=order_.index)) if not is_level else ""
        names = self._statistics(named, figures, is_level and bool(term))
        if (
            not said[0].term
            and not said[1].term
            and names[:1] == ["nobs"]
            and self.keys.type != "crosstab"
        ):
            term = self._with_usual_count(group)
        for figure, name in zip(figures, names, strict=True):
            address = Address(
                self.name,
                self.keys.type,
                "",
                in_group(term, self.keys.by, None if name in OF_A_TEST else group),
                name.removesuffix("%"),
            )
            if address not in self.numbers or len(figure.numbers) > 1:
                what = (
                    f"no {name.replace('_', ' ')} of '{term}'"
                    if name and term
                    else "no one number for this cell"
                )
                self.ledger.leave([figure], at, f"The table '{self.name}' has {what}.")
            else:
                is_scaled = name.endswith("%") and "%" not in figure.numbers[0]
                self.ledger.place(
                    figure.numbers[0], figure.line, at, address, 0.01 if is_scaled else 1
                )

    def _with_usual_count(self, group: str | None) -> str:
        """A row of counts beneath all variables is of the one with the fewest gaps."""
        names = (f"{v}:{v}" if self.keys.is_matrix else v for v in self.found.variables)
        return max(
            names,
            key=lambda term: self.numbers.get(
                Address(self.name, self.keys.type, "", in_group(term, self.keys.by, group), "nobs"),
                0,
            ),
        )

    def _statistics(
        self, named: tuple[str, ...], figures: list[PrintedFigure], is_level: bool
    ) -> list[str]:
        """Name each figure of a cell. A % after a name says that it is printed as a percentage."""
        if self.keys.is_matrix:
            usual: list[str] = [self.keys.type]
        elif self.keys.type == "crosstab" or (is_level and len(figures) > 1):
            usual = ["nobs", "percent"]
        else:
            said = self.note.brackets.get(figures[-1].bracket, [])
            usual = ["mean", "se" if "se" in said and "sd" not in said else "sd"]
        if named[:1] != tuple(usual[:1]) and named:
            usual = []
        names = [*named, *usual[len(named) :], *[""] * len(figures)]
        found = []
        for figure, name in zip(figures, names, strict=False):
            name = statistic_called(figure.tag) or name
            is_percent = name == "percent"
            name = (
                OF_A_LEVEL.get(name, name)
                if is_level
                else "mean"
                if is_percent
                else IN_NUMBERS.get(name, name)
            )
            name = "row_share" if name == "share" and self.keys.shares == "row" else name
            found.append(f"{name}%" if is_percent else name)
        return found


def _key(text: str) -> str:
    """Levels such as <37 and >37 differ only in their signs."""
    return normal(text.replace("<", "under").replace(">", "over").replace("≥", "from")).replace(
        ":", ""
    )


def _stacks(group: RowGroup, columns: list[int]) -> dict[int, list[PrintedFigure]]:
    found: dict[int, list[PrintedFigure]] = {}
    for cells in group.rows:
        for place, cell in enumerate(cells):
            if cell:
                found.setdefault(place, []).extend(cell)
    return dict(sorted(found.items()))
