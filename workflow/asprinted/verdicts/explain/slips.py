"""Slips between the program's output and the page, which need no refit to see."""

import math
from collections.abc import Sequence
from fractions import Fraction

from asprinted.collation import collated
from asprinted.numbers import Address, Numbers
from asprinted.verdicts.explain.evidence import (
    LEFT_OVER,
    LEVEL,
    OF_ONE_TEST,
    chance_of_digits,
    log_chance_of_all,
    log_choices,
)
from asprinted.verdicts.explain.explanation import MAY_BE_CHANCE, Explanation, is_sure
from asprinted.verdicts.read.printed import Entry
from asprinted.wording import format_number

TRUNCATION = "Ours, truncated and not rounded, gives the printed digits."
OTHER_UNITS = "the units differ"
POWERS = [10.0**power for power in (1, -1, 2, -2, 3, -3, 4, -4, 6, -6, 9, -9)]
# Months, weeks, days and hours; inches, miles and pounds.
UNITS = [
    size**side
    for size in (12, 4, 52, 7, 365, 24, 60, 2.54, 1.609344, 0.45359237)
    for side in (1, -1)
]
SCALED = ("estimate", "std_error", "conf_low", "conf_high", "mean", "sd", "median", "min", "max")


def slips(wrong: Sequence[Entry], numbers: Numbers) -> dict[Entry, Explanation]:
    """Name the slip that gives each of one column's mismatches, where there is one.

    A slip has to pass the same test as any cause, so a short figure needs company.
    """
    usable = [e for e in wrong if math.isfinite(numbers[e.address]) and not e.printed.bound]
    alike = collated((slip, entry) for entry in usable if (slip := _slip(entry, usable, numbers)))
    found: dict[Entry, Explanation] = {}
    for (words, weight), own in alike.items():
        chance = log_chance_of_all({entry: chance_of_digits(entry, numbers) for entry in own})
        doubt = chance + log_choices(len(wrong), len(own)) - math.log(weight)
        reason = f"{words[0].upper()}{words[1:]}."
        reason = reason if is_sure(doubt) else f"Possibly {words}, {MAY_BE_CHANCE}."
        if doubt < 0:
            restates = words.startswith(OTHER_UNITS)
            said = Explanation(reason=reason, cells=len(own), log_doubt=doubt, restates=restates)
            found |= dict.fromkeys(own, said)
    return found


def truncated(
    wrong: Sequence[Entry], right: Sequence[Entry], numbers: Numbers, among: int = 1
) -> list[Entry]:
    """Find the mismatches that were cut off and not rounded, if these figures as a whole were.

    Truncation would change every figure that rounds up, so it must have changed most of them: not
    all, since tables are often typed by hand. And it must give more of the mismatches than near
    misses would by chance, in any of `among` such sets of figures.
    """
    cut = [entry for entry in wrong if truncates(entry, numbers[entry.address])]
    is_most = len(wrong) - len(cut) <= LEFT_OVER * len(wrong)
    if not is_most or len(cut) <= len(rounded_up(right, numbers)):
        return []
    return cut if among * _chance_of_looking_cut(wrong, set(cut)) <= LEVEL else []


def _chance_of_looking_cut(wrong: Sequence[Entry], cut: set[Entry]) -> Fraction:
    """A figure that is off by one last digit looks truncated one time in four.

    Errors and tests shrink together under many a cause, so they all count as one toss of a coin. A
    figure that neighbouring columns repeat counts once.
    """
    apart = [entry for entry in wrong if entry.address.statistic not in OF_ONE_TEST]
    looks = {(*entry.address[3:], entry.printed.text): entry in cut for entry in apart}
    total = len(looks)
    # In whole numbers, since a paper may have more figures than a float has powers of four.
    counts = range(sum(looks.values()), total + 1)
    ways = sum(math.comb(total, count) * 3 ** (total - count) for count in counts)
    return Fraction(ways, 4**total * (2 if cut.difference(apart) else 1))


def rounded_up(right: Sequence[Entry], numbers: Numbers) -> list[Entry]:
    """Find the matching figures that truncation would have printed otherwise."""
    return [
        entry
        for entry in right
        # The margin is for a figure that is exact, such as a count, but for the last bit.
        if abs(entry.printed.value) - abs(numbers[entry.address]) > 1e-6 * entry.printed.unit
        and not entry.printed.bound
    ]


def truncates(entry: Entry, ours: float) -> bool:
    """Tell whether our number gives the printed digits when it is cut off and not rounded."""
    printed = entry.printed
    return (
        printed.value * ours >= 0
        and 0 <= abs(ours) - abs(printed.value) < printed.unit
        and not printed.bound
    )


def _slip(entry: Entry, column: Sequence[Entry], numbers: Numbers) -> tuple[str, float] | None:
    """The slip that gives a figure, in words, with its weight as a cause."""
    at, printed, ours = entry.address, entry.printed, numbers[entry.address]
    if not printed.value:
        return None
    if printed.matches(-ours):
        return f"a minus sign was {'lost' if ours < 0 else 'added'}", 1
    for factor in POWERS + UNITS:
        if printed.matches(ours * factor):
            times = f"{factor:,.10g}" if factor in POWERS else format_number(factor, 4)
            weight = 1 if factor in POWERS[:4] else 1 / len(POWERS + UNITS)
            if _in_other_units(at, factor, column, numbers):
                return (
                    f"{OTHER_UNITS}: the term's printed figures are {times} times ours",
                    weight,
                )
            if factor in POWERS[:6]:
                words = f"the decimal point has slipped: the printed figure is {times} times ours"
                return words, weight
    return None


def _in_other_units(at: Address, factor: float, column: Sequence[Entry], numbers: Numbers) -> bool:
    """The estimate and its error both carry the factor."""
    scaled = {
        entry.address.statistic: entry.printed.matches(factor * numbers[entry.address])
        for entry in column
        if entry.address[:4] == at[:4] and entry.address.statistic in SCALED
    }
    return at.statistic in SCALED and len(scaled) > 1 and all(scaled.values())
