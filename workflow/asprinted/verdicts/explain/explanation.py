"""Which of the causes that fit is named, how surely, and in what words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from asprinted.records import Record
from asprinted.study.standard_errors import StandardError
from asprinted.verdicts.explain.columns import PrintedGroup
from asprinted.verdicts.explain.evidence import LEVEL, Evidence, log_choices
from asprinted.verdicts.read.printed import Entry
from asprinted.wording import in_words

MOST_NAMED = 8
# Two things done otherwise are rarer than the product of their weights.
PAIR_WEIGHT = 0.1
MAY_BE_CHANCE = "but so few digits may agree by chance"


@dataclass(frozen=True)
class Cause:
    """One thing that a paper may have done otherwise, in `words`, and what to write to `adopt` it.
    `keys` change a specification or a descriptive table, and `se` replaces the error in question.

    `weight` is 1 for the commonest causes. A rarer one has less, and many that are alike share
    theirs, as in Bonferroni's correction. `parts` are the simpler causes that it is made of. One
    that only `restates` our result, as a t does an error, changes no conclusion.
    """

    words: str
    adopt: tuple[str, ...]
    weight: float
    keys: Mapping[str, Any] = field(default_factory=dict, compare=False)
    se: StandardError | None = field(default=None, compare=False)
    parts: tuple["Cause", ...] = field(default=(), compare=False)
    restates: bool = False

    def __and__(self, other: "Cause") -> "Cause":
        return Cause(
            f"{self.words} with {other.words}",
            self.adopt + other.adopt,
            self.weight * other.weight * PAIR_WEIGHT,
            {**self.keys, **other.keys},
            other.se or self.se,
            (self, other),
        )


AS_DECLARED = Cause("", (), 1)
# The causes that fit each column of a table.
Fits = dict[PrintedGroup, dict[Cause, Evidence]]


class Explanation(Record):
    """A cause in a sentence, and how many `cells` it accounts for. `log_doubt` is the log of its
    chance of fitting by accident, over its weight.
    """

    reason: str
    cells: int
    log_doubt: float
    restates: bool = False

    @property
    def is_sure(self) -> bool:
        """Whether the figure counts as explained. Otherwise the cause is only a possibility."""
        return is_sure(self.log_doubt)

    @property
    def merit(self) -> tuple[bool, int, float]:
        """What ranks two explanations of one figure: being sure, wider, and then likelier."""
        return self.is_sure, self.cells, -self.log_doubt


def is_sure(log_doubt: float) -> bool:
    """Tell whether a cause passes the test of its evidence."""
    return log_doubt <= math.log(LEVEL)


def _support(cause: Cause, fits: Fits) -> list[Evidence]:
    return [found[cause] for found in fits.values() if cause in found]


def log_doubt(column: PrintedGroup, cause: Cause, fits: Fits) -> float:
    """Judge a cause on one column's digits, or on those of all that it fits. Either way it pays
    for the other columns in which it might have fitted instead.
    """
    support = _support(cause, fits)
    alone = fits[column][cause].log_chance + math.log(len(fits))
    together = sum(one.log_chance for one in support) + log_choices(len(fits), len(support))
    return min(alone, together) - math.log(cause.weight)


def explanations(fits: Fits) -> dict[Entry, Explanation]:
    """Name the best cause of each column. One that is no better than chance goes unsaid."""
    found: dict[Entry, Explanation] = {}
    for column, own in fits.items():
        doubts = {c: log_doubt(column, c, fits) for c in own if not _adds_nothing(c, own)}
        merits = {
            cause: (
                is_sure(doubt),
                len(own[cause].gives),
                sum(len(one.gives) for one in _support(cause, fits)),
                cause.weight,
            )
            for cause, doubt in doubts.items()
        }
        ranked = sorted(doubts, key=merits.__getitem__, reverse=True)
        if best := next((cause for cause in ranked if doubts[cause] < 0), None):
            gives = set(own[best].gives)
            rivals = [c.words for c in ranked if c != best and set(own[c].gives) >= gives]
            said = _in_words(best, _support(best, fits), column.scope, doubts[best], rivals)
            found |= dict.fromkeys(own[best].gives, said)
    return found


def _adds_nothing(cause: Cause, fitting: Mapping[Cause, Evidence]) -> bool:
    gives = set(fitting[cause].gives)
    return any(part in fitting and gives.issubset(fitting[part].gives) for part in cause.parts)


def _in_words(
    cause: Cause, support: list[Evidence], scope: str, doubt: float, rivals: list[str]
) -> Explanation:
    moved, before = sum(one.moved for one in support), sum(one.matched_before for one in support)
    gives = sum(len(one.gives) for one in support)
    scope = f"{len(support)} columns" if len(support) > 1 else scope
    figures = f"{gives + before:,} of {moved:,} figures that it moves in {scope}"
    figures = f"the one figure that it moves in {scope}" if moved == 1 else figures
    lines = " and ".join(cause.adopt)
    if is_sure(doubt):
        declared = f"; as declared, {before:,} of {moved:,}" if moved > 1 else ""
        reason = f"Using {cause.words} gives {figures}{declared}. To adopt it, write {lines}."
    else:
        reason = (
            f"Possibly {cause.words}: that would give {figures}, {MAY_BE_CHANCE}."
            f" To try it, write {lines}."
        )
    if len(rivals) > MOST_NAMED:
        rivals[MOST_NAMED:] = [f"{len(rivals) - MOST_NAMED} more"]
    if rivals:
        reason += f" These digits cannot tell it from {in_words(rivals, 'or')}."
    return Explanation(reason=reason, cells=gives, log_doubt=doubt, restates=cause.restates)
