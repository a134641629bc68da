"""Slips between the program's output and the page, which need no refit to see."""

import math
from collections import Counter
from collections.abc import Sequence

from asprinted.numbers import Address, Numbers
from asprinted.verdicts.read.printed import Entry
from asprinted.wording import format_number

TRUNCATION = "Ours, truncated and not rounded, gives the printed digits."
# A figure that is off by one last digit looks truncated one time in four. So many of them may do
# so by chance only once in this many tables.
ONE_IN = 100
POWERS = [10.0**power for power in (1, -1, 2, -2, 3, -3, 4, -4, 6, -6, 9, -9)]
# Months, weeks, days and hours; inches, miles and pounds.
UNITS = [
    size**side
    for size in (12, 4, 52, 7, 365, 24, 60, 2.54, 1.609344, 0.45359237)
    for side in (1, -1)
]
SCALED = ("estimate", "std_error", "conf_low", "conf_high")
SWAPS = {
    "std_error": {"statistic": "t statistic", "p_value": "p-value"},
    "statistic": {"std_error": "standard error", "p_value": "p-value"},
}


def slips(wrong: Sequence[Entry], numbers: Numbers) -> dict[Entry, str]:
    """Name the slip that gives each of one column's mismatches, where there is one.

    Few digits agree by chance, so a short number needs the same slip elsewhere in its column.
    """
    wrong = [e for e in wrong if math.isfinite(numbers[e.address]) and not e.printed.bound]
    found = {entry: _slip(entry, wrong, numbers) for entry in wrong}
    seen = Counter(found.values())
    return {e: why for e, why in found.items() if why and (e.printed.digits > 1 or seen[why] > 1)}


def truncated(wrong: Sequence[Entry], right: Sequence[Entry], numbers: Numbers) -> list[Entry]:
    """Find the mismatches that were cut off and not rounded, if these figures as a whole were.

    Truncation would change every figure that rounds up, so it must have changed most of them: not
    all, since tables are often typed by hand. And it must give more of the mismatches than near
    misses would by chance.
    """
    cut = [entry for entry in wrong if truncates(entry, numbers[entry.address])]
    if 2 * len(cut) < len(wrong) or len(cut) <= len(rounded_up(right, numbers)):
        return []
    counts = range(len(cut), len(wrong) + 1)
    # In whole numbers, since a paper may have more figures than a float has powers of four.
    ways = sum(math.comb(len(wrong), count) * 3 ** (len(wrong) - count) for count in counts)
    return cut if ways * ONE_IN <= 4 ** len(wrong) else []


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


def _slip(entry: Entry, column: Sequence[Entry], numbers: Numbers) -> str:
    at, printed, ours = entry.address, entry.printed, numbers[entry.address]
    for statistic, name in SWAPS.get(at.statistic, {}).items():
        other = numbers.get(at._replace(statistic=statistic), math.nan)
        if printed.matches(other) or printed.matches(abs(other)):
            return f"The printed figure is the {name}."
    if not printed.value:
        return ""
    if printed.matches(-ours):
        return "A minus sign was lost." if ours < 0 else "A minus sign was added."
    for factor in POWERS + UNITS:
        if printed.matches(ours * factor):
            times = (
                f"{factor:,.10g} times ours"
                if factor in POWERS
                else f"{format_number(factor, 4)} times ours"
            )
            if _in_other_units(at, factor, column, numbers):
                return f"The units differ: the term's printed figures are {times}."
            if factor in POWERS[:6]:
                return f"The decimal point has slipped: the printed figure is {times}."
    return ""


def _in_other_units(at: Address, factor: float, column: Sequence[Entry], numbers: Numbers) -> bool:
    """The estimate and its error both carry the factor."""
    scaled = {
        entry.address.statistic: entry.printed.matches(factor * numbers[entry.address])
        for entry in column
        if entry.address[:4] == at[:4] and entry.address.statistic in SCALED
    }
    return at.statistic in SCALED and len(scaled) > 1 and all(scaled.values())
