"""The account of one file's figures: each is placed at an address, or listed as not placed."""

import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from asprinted.errors import UserError
from asprinted.numbers import Address, Numbers
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.outline import Outline, RowGroup, TablePart
from asprinted.verdicts.read.printed import Entry, Printed, parse_printed
from asprinted.verdicts.read.stata_log import MEAN_SQUARES
from asprinted.verdicts.verdict import Unplaced

PERCENT = re.compile(r"(?<!\d)(?<!\d )%|\(percent\)", re.I)
# write.csv prints 15 digits, and two programs' arithmetic differs in the last of them.
FINEST = 1e-10
EITHER_MARK = re.compile(r"-?[1-9]\d{0,2},\d{3}")
COMMA = "Its comma may be a decimal mark, which too few figures show. Write it with a point."
STRAY = "It is the log's `other output`, and no coefficient or statistic of an estimation."
TWICE = (
    "The file has different figures for this one number, on lines {}. If they are of different"
    " models, {}."
)


class CellPlace(NamedTuple):
    """Where figures stand in their file: a row's label, a column's heading, a sheet, the
    title above them, and the column's number, as in (2).
    """

    label: str
    heading: str = ""
    sheet: str = ""
    title: str = ""
    column_number: str = ""

    @classmethod
    def of(cls, part: TablePart, group: RowGroup, column: int | None = None) -> "CellPlace":
        """Name a group's row, and one of its columns."""
        heading, number = ("", "") if column is None else part.column_names(column)
        return cls(group.labels[0], heading, part.sheet, group.title or part.title, number)


@dataclass
class Ledger:
    """The figures of `file`. `accept` has reasons, by label, heading, sheet, title or line, for
    those that cannot be placed.
    """

    file: str
    accept: Mapping[str, str]
    numbers: Numbers
    placed: list[tuple[Entry, int, CellPlace]] = field(default_factory=list)
    unplaced: list[tuple[int, Unplaced]] = field(default_factory=list)

    def place(
        self,
        number: str,
        line: int,
        at: CellPlace,
        address: Address,
        scale: float = 1,
        beneath: str = "",
        doubt: str = "",
    ) -> None:
        """Set a number at its address. Times `scale`, it is in the units and sign of ours.

        With a `doubt` that the address is its own, a number that differs is listed and not placed.
        """
        try:
            printed = parse_printed(number)
        except UserError:
            self._list(
                number, line, at, "It cannot be read as a number. Write it as the others are."
            )
            return
        unit = max(printed.unit, abs(printed.value) * FINEST)
        printed = replace(printed, value=printed.value * scale, unit=unit * abs(scale))
        if EITHER_MARK.fullmatch(number):
            as_decimal = parse_printed(number.replace(",", "."))
            doubt = COMMA if as_decimal.matches(self.numbers[address]) else doubt
        if doubt and not printed.matches(self.numbers[address]):
            self._list(number, line, at, doubt)
            return
        self.placed.append((Entry(address, printed, self._where(line, at), "", beneath), line, at))

    def percent_scale(self, number: str, at: CellPlace, address: Address) -> float:
        """Give 0.01 where ours is a fraction, and the words about a figure make it a percentage."""
        ours, is_said = self.numbers[address], any(map(PERCENT.search, at))
        try:
            is_percent = is_said and "%" not in number and not parse_printed(number).matches(ours)
        except UserError:
            return 1
        return 0.01 if is_percent and abs(ours) <= 1 else 1

    def leave(
        self, figures: Iterable[PrintedFigure], at: CellPlace, reason: str, accept: str = ""
    ) -> None:
        """List figures as not placed."""
        for figure in figures:
            for number in figure.numbers:
                self._list(number, figure.line, at, reason, accept)

    def leave_strays(self, outline: Outline) -> None:
        """List the figures of a log that stand in no estimation."""
        for group in outline.strays:
            accept = "It follows from them." if group.labels == [MEAN_SQUARES] else ""
            self.leave(
                group.figures, CellPlace(group.labels[0], title="other output"), STRAY, accept
            )

    def acceptance(self, *names: str) -> str:
        """Give the study's reason for accepting what has one of these names, if it has one."""
        for pattern, reason in self.accept.items():
            form = ".*".join(map(re.escape, " ".join(pattern.split()).split("*")))
            if any(re.fullmatch(form, name, re.I) for name in names if name):
                return reason
        return ""

    def closed(self) -> tuple[list[Entry], list[Unplaced]]:
        """Give what was placed and what was not. Two figures that claim one number and disagree
        cannot both be its own, so neither is held against the paper.
        """
        claims: dict[Address, dict[Printed, tuple[int, str]]] = {}
        for entry, line, at in self.placed:
            claims.setdefault(entry.address, {}).setdefault(entry.printed, (line, at.sheet))
        entries = []
        for entry, line, at in self.placed:
            rivals, own = claims[entry.address], entry.printed
            if all(own.matches(p.value) or p.matches(own.value) or p == own for p in rivals):
                entries.append(entry)
                continue
            first = list(itertools.islice(rivals.values(), 6))
            lines = ", ".join(dict.fromkeys(str(line) for line, _ in first))
            is_one_sheet = len({sheet for _, sheet in first}) == 1
            advice = "list each panel's models under `panels`"
            advice = advice if is_one_sheet else "name the table's own sheet under `sheet`"
            self._list(own.text, line, at, TWICE.format(lines, advice))
        in_order = sorted(self.unplaced, key=lambda pair: pair[0])
        return entries, [item for _, item in in_order]

    def _list(self, text: str, line: int, at: CellPlace, reason: str, accept: str = "") -> None:
        accept = accept or self.acceptance(*at, f"line {line}")
        where = self._where(line, at)
        item = Unplaced(where=where, label=at.label, printed=text, reason=reason, accept=accept)
        self.unplaced.append((line, item))

    def _where(self, line: int, at: CellPlace) -> str:
        return f"{self.file}, {at.sheet}, row {line}" if at.sheet else f"{self.file}, line {line}"
