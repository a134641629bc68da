"""How much it means that a cause gives some printed digits. Two fit many causes by chance.

The question is a test's. Had the figures gone wrong for a reason that is not known, each by about
as much as it did, how often would this cause have given their digits all the same?
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from asprinted.collation import collated
from asprinted.numbers import Address, Numbers
from asprinted.verdicts.explain.columns import PrintedGroup
from asprinted.verdicts.read.printed import Entry

# A cause is named when that chance is below this level times the cause's own weight.
LEVEL = 0.01
# A cause may leave this share of the mismatches to misprints, each at these odds.
LEFT_OVER = 0.25
MISPRINT_ODDS = 0.05
# These follow from an estimate and its error, so together they are one piece of evidence.
OF_ONE_TEST = {
    *("std_error", "statistic", "p_value", "conf_low", "conf_high"),
    *("ratio_std_error", "ratio_low", "ratio_high", "difference_std_error", "t", "f"),
}
# A number under a cause, or None where the cause is not known to change it.
Lookup = Callable[[Address], float | None]


class Evidence(NamedTuple):
    """What speaks for a cause in some figures.

    It `gives` some of the mismatches. It changes the value of `moved` figures, of which
    `matched_before` already matched. `log_chance` is how often it would fit so well by chance.
    """

    gives: tuple[Entry, ...]
    moved: int
    matched_before: int
    log_chance: float


def weigh(
    figures: PrintedGroup, lookup: Lookup, numbers: Numbers, *, is_whole: bool = False
) -> Evidence | None:
    """Weigh a cause against every figure that it changes. It fails if it breaks a match, or leaves
    too many mismatches. With `is_whole` it must also answer for those that it does not change.
    """
    gives, missed = [], 0
    for entry in figures.wrong:
        value = _moved(entry, lookup, numbers)
        if value is not None and entry.printed.matches(value):
            gives.append(entry)
        elif value is not None or is_whole:
            missed += 1
            if missed > LEFT_OVER * len(figures.wrong):
                return None
    if not gives or missed > LEFT_OVER * (len(gives) + missed):
        return None
    if (kept := _kept(figures, lookup, numbers)) is None:
        return None
    chances = {entry: chance_of_digits(entry, numbers) for entry in gives}
    # A match that the opposite change would have broken was as likely to be lost as kept.
    chances |= {
        entry: 0.5
        for entry, value in kept.items()
        if not entry.printed.matches(2 * numbers[entry.address] - value)
    }
    excuses = log_choices(len(gives) + missed, missed) - missed * math.log(MISPRINT_ODDS)
    moved = len(gives) + missed + len(kept)
    return Evidence(tuple(gives), moved, len(kept), log_chance_of_all(chances) + excuses)


def weigh_rounding(figures: PrintedGroup, lookup: Lookup, numbers: Numbers) -> Evidence | None:
    """Weigh a cause that moves every figure a little, and so answers only for those on an edge.

    The evidence is that a wrong figure lies so near to an edge, and that the change is towards it.
    """
    chances = {}
    for entry in figures.wrong:
        value = _moved(entry, lookup, numbers)
        if value is not None and entry.printed.matches(value):
            gap = abs(entry.printed.value - numbers[entry.address]) / entry.printed.unit
            to_edge = 1.0 if entry.printed.bound else min(1.0, gap - 0.5)
            chances[entry] = to_edge * chance_of_digits(entry, numbers)
    if not chances or (kept := _kept(figures, lookup, numbers)) is None:
        return None
    chance = log_chance_of_all(chances) + log_choices(len(figures.wrong), len(chances))
    return Evidence(tuple(chances), len(chances) + len(kept), len(kept), chance)


def _moved(entry: Entry, lookup: Lookup, numbers: Numbers) -> float | None:
    value = lookup(entry.address)
    is_same = value is None or math.isclose(value, numbers[entry.address], rel_tol=1e-11)
    return None if is_same else value


def _kept(figures: PrintedGroup, lookup: Lookup, numbers: Numbers) -> dict[Entry, float] | None:
    """The new value of each match that a cause changes, or None if it breaks one."""
    kept = {}
    for entry in figures.right:
        if (value := _moved(entry, lookup, numbers)) is not None:
            if not entry.printed.matches(value):
                return None
            kept[entry] = value
    return kept


def digits_off(entry: Entry, numbers: Numbers) -> int:
    """Count the units of the last digit between a mismatch and ours."""
    gap = abs(entry.printed.value - numbers[entry.address]) / entry.printed.unit
    return max(1, round(gap)) if math.isfinite(gap) and not entry.printed.bound else 1


def chance_of_digits(entry: Entry, numbers: Numbers) -> float:
    """A figure that is k last digits from ours is one of 2k wrong figures that are no farther.
    A bound such as <0.001 has no digits to hit.
    """
    return 1.0 if entry.printed.bound else 1 / (2 * digits_off(entry, numbers))


def log_chance_of_all(chances: Mapping[Entry, float]) -> float:
    """Multiply figures' chances, in logs. Of figures that decide one another, one counts."""
    groups: Iterable[list[float]] = collated(
        ((at[:4] if (at := entry.address).statistic in OF_ONE_TEST else at), chance)
        for entry, chance in chances.items()
    ).values()
    return sum(math.log(min(group)) for group in groups)


def log_choices(count: int, chosen: int) -> float:
    """Give the log of the number of ways to choose some of `count` things."""
    return math.log(math.comb(count, chosen))
