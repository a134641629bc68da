"""Each printed number judged against ours."""

import math
from collections.abc import Sequence

from asprinted.numbers import Numbers
from asprinted.verdicts.entries import Entry
from asprinted.verdicts.verdict import Verdict
from asprinted.wording import figure, percent


def judge(entries: Sequence[Entry], numbers: Numbers, level: float) -> list[Verdict]:
    printed = {entry.address: entry.printed.value for entry in entries}
    return [_verdict(entry, numbers, printed, level) for entry in entries]


def _verdict(entry: Entry, numbers: Numbers, printed: Numbers, level: float) -> Verdict:
    ours = numbers[entry.address]
    matches = entry.printed.matches(ours)
    changes = [] if matches else _changes(entry, numbers, printed, level)
    return Verdict(
        address=entry.address,
        where=entry.where,
        printed=entry.printed.text,
        value=ours,
        verdict="match" if matches else "differs",
        reason="" if matches else _gap(entry, ours, changes),
        accept="" if matches else entry.accept,
        material=bool(changes),
    )


def _gap(entry: Entry, ours: float, changes: list[str]) -> str:
    if math.isnan(ours):
        return "Ours could not be computed; the model's notes say why."
    gap = ours - entry.printed.value
    share = f" ({percent(abs(gap / entry.printed.value))} of it)" if entry.printed.value else ""
    effect = (
        f"This changes the {' and the '.join(changes)}."
        if changes
        else "Sign and significance hold."
    )
    return (
        f"Ours is {figure(abs(gap))} {'above' if gap > 0 else 'below'} the printed{share}. {effect}"
    )


def _changes(entry: Entry, numbers: Numbers, printed: Numbers, level: float) -> list[str]:
    """Whether the paper's number tells another story than ours."""
    address, theirs = entry.address, entry.printed.value
    signed = address.statistic in ("estimate", "statistic") and theirs * numbers[address] < 0

    def ours(statistic: str) -> float:
        return numbers.get(address._replace(statistic=statistic), math.nan)

    def paper(statistic: str) -> float:
        other = address._replace(statistic=statistic)
        return theirs if other == address else printed.get(other, ours(statistic))

    critical = (ours("conf_high") - ours("conf_low")) / 2 / (ours("std_error") or math.nan)
    match address.statistic:
        case "p_value":
            significant = theirs < 1 - level or (entry.printed.bound == "<" and theirs <= 0.051)
        case "estimate" | "std_error" if math.isfinite(critical):
            significant = abs(paper("estimate")) > critical * abs(paper("std_error"))
        case "statistic" if math.isfinite(critical):
            significant = abs(theirs) > critical
        case "conf_low" | "conf_high":
            significant = paper("conf_low") * paper("conf_high") > 0
        case _:
            return ["sign"] * signed
    flips = not math.isnan(ours("p_value")) and significant != (ours("p_value") < 1 - level)
    return ["sign"] * signed + ["significance"] * flips
