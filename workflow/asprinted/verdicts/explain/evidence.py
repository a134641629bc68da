"""How much it means that a cause gives some printed digits. Two fit many causes by chance."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from asprinted.numbers import Numbers
from asprinted.verdicts.read.printed import Entry

# A cause may leave this share of a column's mismatches to misprints.
LEFT_OVER = 0.25
MISPRINT_ODDS = 0.05
# A wrong number is taken to be off by at least this share, as typing errors are.
USUAL_GAP = 0.05


class Evidence(NamedTuple):
    """What speaks for a cause in one printed column.

    It `gives` some of the mismatched cells. It changes the value of `moved` cells, of which
    `matched_before` already matched. `chance` is the result of `chance_of`.
    """

    gives: tuple[Entry, ...]
    moved: int
    matched_before: int
    chance: float


def chance_of(gives: Sequence[Entry], missed: int, kept: int, numbers: Numbers) -> float:
    """Give the log of the chance that random errors would hit just these cells and digits.

    `missed` mismatches stay wrong under the cause, and `kept` matching cells move and still match.
    """
    digits = sum(math.log(_hit(entry, numbers[entry.address])) for entry in gives)
    which = -math.log(math.comb(len(gives) + kept, len(gives)))
    excuses = math.log(math.comb(len(gives) + missed, missed)) - missed * math.log(MISPRINT_ODDS)
    return digits + which + excuses


def _hit(entry: Entry, ours: float) -> float:
    printed = entry.printed
    if printed.bound or math.isnan(ours):
        return 0.5
    reach = max(abs(printed.value - ours), USUAL_GAP * abs(ours), printed.unit)
    return printed.unit / (2 * reach)
