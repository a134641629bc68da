"""Verdicts, and what they come to for a study."""

import math
from collections import Counter
from typing import Literal

from asprinted.numbers import Address, to_csv
from asprinted.records import Record
from asprinted.wording import counted, format_number

CLASS_RULE = (
    "A replication is full when every number matches; full, with minor issues, when at most a"
    " quarter do not and none changes a sign or a significance; not reproduced when fewer than a"
    " quarter match; and otherwise partial."
)


class Verdict(Record):
    """The verdict on one printed number. A `material` difference changes a sign or a
    significance.
    """

    address: Address
    where: str
    printed: str
    value: float
    verdict: Literal["match", "explained", "differs"]
    reason: str = ""
    accept: str = ""
    material: bool = False

    @property
    def is_open(self) -> bool:
        """Whether the number neither matches nor has been accepted."""
        return self.verdict != "match" and not self.accept

    @property
    def account(self) -> str:
        """The verdict's reason, followed by the study's own for accepting it."""
        return f"{self.reason} Accepted: {self.accept}" if self.accept else self.reason


class Explanation(Record):
    """A cause found by refitting, and how many cells of the table it accounts for."""

    reason: str
    cells: int


class Moved(Record):
    """A number that differs from the baseline's. `now` is NaN if it has gone."""

    address: Address
    before: float
    now: float


class Verdicts(Record):
    """All of a study's verdicts, and the numbers that have `moved` since its baseline."""

    items: tuple[Verdict, ...]
    moved: tuple[Moved, ...] = ()

    @property
    def counts(self) -> Counter[str]:
        """How many printed numbers have each verdict."""
        return Counter(item.verdict for item in self.items)

    @property
    def replication(self) -> str:
        """The class of the replication; empty when nothing printed was given."""
        total, matches = len(self.items), self.counts["match"]
        if matches == total:
            return "full" if total else ""
        if 4 * matches < total:
            return "not reproduced"
        minor = 4 * (total - matches) <= total and not any(item.material for item in self.items)
        return "full, with minor issues" if minor else "partial"

    def in_brief(self) -> str:
        """Sum the verdicts up in one line."""
        counts = self.counts
        words = f"{counts['match']} of {counted(len(self.items), 'printed number')} match"
        if not self.items:
            words = "no printed numbers to check"
        if counts["explained"]:
            words += f", {counts['explained']} explained"
        if counts["differs"]:
            words += f", {counted(counts['differs'], 'differs', 'differ')}"
        if accepted := sum(bool(item.accept) for item in self.items):
            words += f" ({accepted} accepted)"
        if self.moved:
            words += f"; {counted(len(self.moved), 'number')} moved since the baseline"
        return words

    def failures(self) -> list[str]:
        """Write a line for each number that has moved, or is neither matched nor accepted."""
        moved = [
            f"{item.address}: was {item.before:.8g} in the baseline, and is "
            + ("gone." if math.isnan(item.now) else f"now {item.now:.8g}.")
            for item in self.moved
        ]
        return moved + [
            f"{item.address}{f' ({item.where})' if item.where else ''}: printed {item.printed},"
            f" ours {format_number(item.value, 5)}. {item.reason}"
            for item in self.items
            if item.is_open
        ]

    def to_csv(self) -> str:
        """Write the text of verdicts.csv."""
        header = [*Address._fields, "where", "printed", "value", "verdict", "reason"]
        rows = ((*v.address, v.where, v.printed, v.value, v.verdict, v.account) for v in self.items)
        return to_csv(header, rows)
