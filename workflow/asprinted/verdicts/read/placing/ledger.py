"""The account of one file's figures: each is placed at an address, or listed as not placed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from asprinted.errors import UserError
from asprinted.numbers import Address
from asprinted.verdicts.read.notation import PrintedFigure
from asprinted.verdicts.read.outline import Outline, RowGroup, TablePart, words_of
from asprinted.verdicts.read.printed import Entry, Printed, parse_printed
from asprinted.verdicts.verdict import Unplaced

TWICE = (
    "The file has different figures for this one number, on lines {}. If they are of different"
    " models, list each panel's models under `panels`."
)


class CellPlace(NamedTuple):
    """Where figures stand in their file: a row's label, a column's heading, and a sheet."""

    label: str
    heading: str = ""
    sheet: str = ""

    @classmethod
    def of(cls, part: TablePart, group: RowGroup, column: int | None = None) -> "CellPlace":
        """Name a group's row, and one of its columns."""
        return cls(
            group.labels[0], "" if column is None else words_of(part.heading(column)), part.sheet
        )


@dataclass
class Ledger:
    """The figures of `file`. `accept` has reasons, by label, heading, sheet or line, for those that
    cannot be placed.
    """

    file: str
    accept: Mapping[str, str]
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
    ) -> None:
        """Set a number at its address. Times `scale`, it is in the units and sign of ours."""
        try:
            printed = parse_printed(number)
        except UserError:
            self._list(
                number, line, at, "It cannot be read as a number. Write it as the others are."
            )
            return
        printed = replace(printed, value=printed.value * scale, unit=printed.unit * abs(scale))
        self.placed.append((Entry(address, printed, self._where(line, at), "", beneath), line, at))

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
            reason = "It is not among the coefficients or statistics of an estimation."
            self.leave(group.figures, CellPlace(group.labels[0]), reason)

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
        claims: dict[Address, list[tuple[Printed, int]]] = {}
        for entry, line, _ in self.placed:
            claims.setdefault(entry.address, []).append((entry.printed, line))
        entries = []
        for entry, line, at in self.placed:
            rivals, own = claims[entry.address], entry.printed
            if all(own.matches(p.value) or p.matches(own.value) or p == own for p, _ in rivals):
                entries.append(entry)
            else:
                lines = dict.fromkeys(str(line) for _, line in rivals[:6])
                self._list(own.text, line, at, TWICE.format(", ".join(lines)))
        in_order = sorted(self.unplaced, key=lambda pair: pair[0])
        return entries, [item for _, item in in_order]

    def _list(self, text: str, line: int, at: CellPlace, reason: str, accept: str = "") -> None:
        accept = accept or self.acceptance(*at, f"line {line}")
        where = self._where(line, at)
        item = Unplaced(where=where, label=at.label, printed=text, reason=reason, accept=accept)
        self.unplaced.append((line, item))

    def _where(self, line: int, at: CellPlace) -> str:
        return f"{self.file}, {at.sheet}, row {line}" if at.sheet else f"{self.file}, line {line}"
