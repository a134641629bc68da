"""A pasted table of summary statistics, correlations or counts."""

import re
from dataclasses import dataclass
from functools import cached_property

from asprinted.labels import Labels
from asprinted.numbers import Address, Numbers
from asprinted.records import Description, in_group
from asprinted.study.descriptives import Descriptive
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.outline import Outline, RowGroup, TablePart, column_number, words_of
from asprinted.verdicts.read.placing.labelled_rows import stacked
from asprinted.verdicts.read.placing.ledger import CellPlace, Ledger
from asprinted.verdicts.read.placing.variables import Said, Variables
from asprinted.verdicts.read.vocabulary import Note, statistic_called

OF_A_VARIABLE = {"se": "std_error", "p": "p_value", "estimate": "difference", "percent": "mean"}
OF_A_LEVEL = {"nobs": "count", "mean": "share", "percent": "share"}
OF_A_TEST = ("difference", "p_value", "t", "f", "chi2")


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

    @cached_property
    def _variables(self) -> Variables:
        return Variables(self.found, str(self.keys.by), self.label)

    def place(self, outline: Outline) -> None:
        """Enter every figure of the file in the ledger."""
        for part in outline.parts:
            title, groups = None, stacked(part, ["percent"], self._is_row_of_its_own).groups
            for group in filter(None, [part.sizes, *groups]):
                if group.title != title:
                    title = group.title
                    titles = [self._variables.in_row(t) or Said() for t in (part.title, title)]
                self._place_group(part, group, titles[::-1])

    def _is_row_of_its_own(self, label: str) -> bool:
        return statistic_called(label) != "percent" or bool(self._variables.term_called(label))

    def _place_group(self, part: TablePart, group: RowGroup, titles: list[Said]) -> None:
        labels = [re.sub(r"^\(\d+\) ", "", label) for label in group.labels]
        row, stacks = next(filter(None, map(self._variables.in_row, labels)), None), group.stacks
        for index, (place, figures) in enumerate(stacks.items()):
            at, column = (
                CellPlace.of(part, group, place),
                self._column(part, place, index, len(stacks)),
            )
            if row is None or column is None:
                reason = self._variables.unknown(labels[0] if row is None else at.heading)
                self.ledger.leave(figures, at, reason)
            else:
                nearest_first = [row, column] if group is part.sizes else [column, row]
                self._place_cell([*nearest_first, *titles], figures, at)

    def _column(self, part: TablePart, place: int, index: int, count: int) -> Said | None:
        """Without headings, the columns are those that the study's keys give."""
        heading, variables = part.heading(place), list(self.found.variables)
        if self.keys.is_matrix and not words_of(heading).strip("0123456789"):
            number = column_number(heading) or int(heading or index + 1)
            return Said(variables[number - 1]) if 0 < number <= len(variables) else None
        if any(words_of(text) for text in part.headings):
            return next(filter(None, map(self._variables.in_heading, part.endings(place))), None)
        statistics = self.keys.statistics or ()
        declared = [
            Said(None, g, (name,)) for g in self.found.groups or [""] for name in statistics
        ]
        return declared[index] if len(declared) == count else None

    def _place_cell(self, said: list[Said], figures: list[PrintedFigure], at: CellPlace) -> None:
        """`said` has what the cell's column and row say, and then its titles."""
        terms = [one.term for one in said[:2] if one.term]
        group = next((one.group for one in said if one.group), None)
        term = terms[0] if terms else self._variables.last
        # Under No. (%), a 0/1 variable's row counts its ones.
        nearest = next(filter(None, (one.statistics for one in [said[1], said[0], *said[2:]])), ())
        if nearest == ("nobs", "percent") and terms and term in self.found.variables:
            term = f"{term}[1]"
        is_level = bool(term) and term not in self.found.variables
        names = self._statistics([one.statistics for one in said], figures, is_level)
        if not terms and names[0] == "nobs" and self.keys.type != "crosstab":
            term = self._counted(group, figures[0])
        elif self.keys.is_matrix and not is_level:
            term = ":".join(sorted(terms, key=list(self.found.variables).index))
        for figure, name in zip(figures, names, strict=True):
            statistic = (OF_A_LEVEL if is_level else OF_A_VARIABLE).get(name, name)
            statistic = (
                "row_share" if (statistic, self.keys.shares) == ("share", "row") else statistic
            )
            address = self._address(term, None if statistic in OF_A_TEST else group, statistic)
            if address in self.numbers and len(figure.numbers) == 1:
                (number,) = figure.numbers
                scale = 0.01 if name == "percent" and "%" not in number else 1
                self.ledger.place(number, figure.line, at, address, scale)
            else:
                what = f"{statistic} of '{term}'" if statistic and term else "number for this cell"
                advice = " For its counts, write it as C(x) under `of`." if is_level else ""
                self.ledger.leave(
                    [figure], at, f"The table '{self.name}' has no one {what}.{advice}"
                )

    def _address(self, term: str, group: str | None, statistic: str) -> Address:
        return Address(
            self.name, self.keys.type, "", in_group(term, self.keys.by, group), statistic
        )

    def _counted(self, group: str | None, figure: PrintedFigure) -> str:
        """Find whose count a figure is that names no variable. Where the variables have different
        counts and it is none of them, it may be of their common rows, and is nobody's.
        """
        terms = (f"{v}:{v}" if self.keys.is_matrix else v for v in self.found.variables)
        counts = {self.numbers.get(self._address(term, group, "nobs"), 0): term for term in terms}
        printed = figure.numbers[0].replace(",", "")
        own = (
            term for count, term in counts.items() if len(counts) == 1 or f"{count:.0f}" == printed
        )
        return next(own, "")

    def _statistics(
        self, said: list[tuple[str, ...]], figures: list[PrintedFigure], is_level: bool
    ) -> list[str]:
        """Name each figure of a cell. Under Mean (SD), a level's row still has No. (%)."""
        if is_level:
            said = sorted(said, key=lambda names: "percent" not in names)
        named = next(filter(None, said), ())
        if self.keys.is_matrix:
            usual: tuple[str, ...] = (self.keys.type,)
        elif self.keys.type == "crosstab" or (is_level and len(figures) > 1):
            usual = ("nobs", "percent")
        else:
            in_note = self.note.brackets.get(figures[-1].bracket, [])
            usual = ("mean", "se" if "se" in in_note and "sd" not in in_note else "sd")
        names = iter((*named, *usual[len(named) :]) if named[:1] in ((), usual[:1]) else named)
        return [statistic_called(figure.tag) or next(names, "") for figure in figures]
