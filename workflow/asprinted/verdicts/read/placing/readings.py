"""What each figure of a cell is: an estimate, its error under some name, a p-value, and so on."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from asprinted.study.tables import Stack, Table
from asprinted.table_statistics import ADJUSTED, OF_TEST, TableStatistics
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.placing.columns import ESTIMATES, ColumnRole
from asprinted.verdicts.read.placing.terms import CellSubject
from asprinted.verdicts.read.vocabulary import Note, named_in

NO_SUCH_ERROR = "?"


class Reading(NamedTuple):
    """What a figure is taken for: a statistic, under the model's standard error of that name."""

    statistic: str
    error: str = ""


def declared_stacks(role: ColumnRole, keys: Table) -> list[Stack]:
    """List the stacks that the study gives to a column's model."""
    return keys.stacks(list(keys.columns)[role.position] if keys.columns else None)


def top_of(role: ColumnRole, keys: Table) -> str:
    """Name the statistic at the top of a column: as its heading says, or else as the study does."""
    first, *others = declared_stacks(role, keys)
    return first[0] if role.top == "estimate" and not others else role.top


@dataclass(frozen=True)
class CellReader:
    """This reads the figures of one cell.

    A figure's own tag or form speaks first, then its column's heading, then the table's note, and
    last the study's keys.
    """

    statistics: TableStatistics
    note: Note
    subject: CellSubject
    role: ColumnRole

    @property
    def keys(self) -> Table:
        """The table's keys."""
        return self.statistics.keys

    @cached_property
    def top(self) -> str:
        """The statistic at the top of the cell."""
        return self._settled(top_of(self.role, self.keys))

    @cached_property
    def errors(self) -> list[str]:
        """The names of the standard errors that may stand in the cell, in their order."""
        if self.subject.analysis != "coef":
            return [""]
        own = [se.label for se in self.statistics.study.models[self.subject.model].se]
        return [name for name in self.keys.errors if name != "all"] or own

    def read(self, figures: Sequence[PrintedFigure]) -> list[Reading]:
        """Read each figure. Those that nothing names take the study's slots that are left."""
        turns, said = Counter[str](), list[Reading | None]()
        for index, figure in enumerate(figures):
            name, words = self._said(figure, figures[:index])
            named = [error for error in self.errors if error in words.split(" or ")]
            later = self.errors[turns[name] if name in OF_TEST else 0 :]
            said.append(Reading(name, next(iter(named or later), NO_SUCH_ERROR)) if name else None)
            turns[name] += 1
        free = [slot for slot in self._slots() if slot not in said and slot.statistic != "interval"]
        if len(free) > said.count(None):
            free.sort(key=self._is_empty)
        slots = iter(free)
        return [reading or next(slots, Reading("")) for reading in said]

    def _said(self, figure: PrintedFigure, above: Sequence[PrintedFigure]) -> tuple[str, str]:
        """Give the statistic that the file says a figure is, and words that may name its error."""
        before, names, aside = named_in(figure.tag)
        if figure.tag == "b":
            return "bias_bandwidth", ""
        if names:
            return self._settled(names[0]), aside or before
        # ±11 or −12/+11, beneath a discontinuity's estimate and interval.
        is_sided = figure.bracket == "±" or figure.numbers[-1].startswith("+")
        if is_sided and self.subject.term == "conventional" and len(above) > 1:
            return "bandwidth", ""
        if not above and (self.top not in ESTIMATES or figure.is_bare):
            return self.top, self.role.error
        if len(figure.numbers) == 2:
            return "interval", ""
        in_note = set(self.note.brackets.get(figure.bracket, ())) - {"sd", "interval", "mean"}
        is_again = any(other.bracket == figure.bracket for other in above) and self.keys.beneath
        if len(in_note) != 1 or is_again or self.top not in ESTIMATES or self.role.statistics[1:]:
            return "", ""
        (name,) = in_note
        # A note's p-values are the study's adjusted ones, if it shows no others.
        is_adjusted = name == "p" and "p" not in self.keys.in_cells
        adjusted = self._settled("adjusted")
        return adjusted if is_adjusted and adjusted in ADJUSTED else self._settled(name), ""

    def _settled(self, name: str) -> str:
        """Choose the study's own statistic for a name that fits several, as Mean does."""
        if name not in ("mean", "sd", "adjusted"):
            return name
        in_column = [own for stack in declared_stacks(self.role, self.keys) for own in stack]
        for asked in (in_column, [*self.keys.in_cells, *(self.keys.statistics or ())]):
            if name == "adjusted":
                fitting = set(asked) & set(ADJUSTED)
            else:
                fitting = {own for own in asked if own.endswith(f"_{name}")}
            if len(fitting) == 1:
                return fitting.pop()
        return name

    def _slots(self) -> list[Reading]:
        """List what may stand beneath the top figure: as its heading says, or else the study."""
        declared = {stack[0]: stack[1:] for stack in declared_stacks(self.role, self.keys)}
        names = [
            *self.role.statistics[1:],
            *declared.get(self.top.replace("ratio", "estimate"), ()),
        ]
        if self.top in ("outcome_mean", "control_mean", "treated_mean"):
            own_sd = self.top.replace("_mean", "_sd")
            may_be_error = "se" in self.note.brackets.get("(", ())
            usual = [own_sd] if self.note.mentions_deviations or not may_be_error else []
            names = [own_sd if name == "sd" else name for name in names] or usual
        names = list(dict.fromkeys(map(self._settled, names)))
        tests = [name for name in names if name in OF_TEST]
        first, *others = self.errors
        slots = [Reading(name, first) for name in names]
        # The errors that a table asks for stand together, and a model's other ones come last.
        end = names.index(tests[-1]) + 1 if tests and self.keys.errors else len(names)
        slots[end:end] = (Reading(name, error) for error in others for name in tests)
        return slots

    def _is_empty(self, slot: Reading) -> bool:
        model, term, analysis, _ = self.subject
        found = self.statistics.addresses(slot.statistic, model, term, slot.error, analysis)
        return not found or math.isnan(self.statistics.numbers[found[0]])
