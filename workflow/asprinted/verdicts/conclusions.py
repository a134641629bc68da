"""Whether a paper's figure, in place of ours, changes a sign or a significance."""

import math

from asprinted.numbers import Address, Numbers
from asprinted.table_statistics import ADJUSTED
from asprinted.verdicts.read.printed import Entry, Printed

P_VALUES = ("p_value", "chi2_p_value", *ADJUSTED)
# Each statistic that has a sign, and its value where there is no effect.
NO_EFFECT = {"estimate": 0, "statistic": 0, "difference": 0, "t": 0, "correlation": 0, "ratio": 1}
# The ends of an interval, and the value that a significant one leaves out.
INTERVALS = {("conf_low", "conf_high"): 0, ("ratio_low", "ratio_high"): 1}


def conclusions(entry: Entry, numbers: Numbers, printed: Numbers, level: float) -> dict[str, bool]:
    """Tell of the sign and of the significance whether the figure changes it. One that the figure
    does not have, or that its digits leave open, is left out.
    """
    at, changed = entry.address, {}
    # An F or a χ² is a `statistic` too, but has no estimate beside it.
    is_signed = at.statistic != "statistic" or at._replace(statistic="estimate") in numbers
    if at.statistic in NO_EFFECT and is_signed and not entry.printed.bound:
        null = NO_EFFECT[at.statistic]
        if abs(product := (entry.printed.value - null) * (numbers[at] - null)) > 0:
            changed["sign"] = product < 0
    own = at if at.statistic in P_VALUES else at._replace(statistic="p_value")
    p_value = numbers.get(own, math.nan)
    if at.statistic in P_VALUES:
        theirs = _is_below(entry.printed, 1 - level)
    else:
        theirs = _is_significant(entry, numbers, printed)
    if theirs is not None and not math.isnan(p_value):
        changed["significance"] = theirs != (p_value < 1 - level)
    return changed


def _is_below(p_value: Printed, alpha: float) -> bool | None:
    is_at_level = math.isclose(p_value.value, alpha)
    if p_value.bound == "<":
        return True if is_at_level or p_value.value < alpha else None
    if p_value.bound == ">":
        return False if is_at_level or p_value.value > alpha else None
    return None if is_at_level else p_value.value < alpha


def _is_significant(entry: Entry, numbers: Numbers, printed: Numbers) -> bool | None:
    """By the paper's figures where it prints them, and by ours for the rest."""
    at = entry.address

    def beside(statistic: str) -> Address:
        return at._replace(statistic=statistic)

    def ours(statistic: str) -> float:
        return numbers.get(beside(statistic), math.nan)

    def paper(statistic: str) -> float:
        is_own = statistic == at.statistic
        return entry.printed.value if is_own else printed.get(beside(statistic), ours(statistic))

    critical = (ours("conf_high") - ours("conf_low")) / 2 / (ours("std_error") or math.nan)
    margin = math.nan
    if at.statistic in ("estimate", "std_error"):
        margin = abs(paper("estimate")) - critical * abs(paper("std_error"))
    elif at.statistic in ("ratio", "ratio_std_error") and (ratio := paper("ratio")) > 0:
        error = printed.get(beside("ratio_std_error"), ratio * ours("std_error")) / ratio
        margin = abs(math.log(ratio)) - critical * abs(error)
    elif at.statistic == "statistic":
        margin = abs(entry.printed.value) - critical
    for (low, high), null in INTERVALS.items():
        if at.statistic in (low, high):
            margin = (paper(low) - null) * (paper(high) - null)
    return margin > 0 if abs(margin) > 0 else None
