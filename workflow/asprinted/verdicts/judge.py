"""Each printed number judged against ours."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence

from asprinted.numbers import Numbers
from asprinted.records import Count
from asprinted.study.study import Study
from asprinted.verdicts.explain.slips import TRUNCATION, slips, truncates
from asprinted.verdicts.read.entries import Entry
from asprinted.verdicts.simulation import simulation_margin
from asprinted.verdicts.verdict import Explanation, Verdict
from asprinted.wording import format_number, percent

Search = Callable[[Sequence[Entry], Sequence[Entry]], Mapping[Entry, Explanation]]


def judge(
    study: Study,
    entries: Sequence[Entry],
    numbers: Numbers,
    accounts: Mapping[str, Sequence[Count]],
    search: Search,
) -> list[Verdict]:
    """Give each printed number its verdict and reason. `search` looks for causes by refitting,
    given the entries that are wrong and those that are right.
    """
    matches = {
        entry: why for entry in entries if (why := _match(study, entry, numbers)) is not None
    }
    reasons = _reasons(study, entries, matches, numbers, search)
    printed = {entry.address: entry.printed.value for entry in entries}
    found = []
    for entry in entries:
        at, ours, matched = entry.address, numbers[entry.address], entry in matches
        changes = [] if matched else _changes(entry, numbers, printed, study.level)
        if matched:
            reason = matches[entry]
        elif entry in reasons:
            reason = reasons[entry]
            if changes:
                reason += f" It changes the {' and the '.join(changes)}."
        else:
            reason = _gap(entry, ours, changes)
            if at.analysis == "fit" and at.statistic == "nobs" and at.model in accounts:
                reason += _against_account(entry, accounts[at.model])
        found.append(
            Verdict(
                address=at,
                where=entry.where,
                printed=entry.printed.text,
                value=ours,
                verdict="match" if matched else "explained" if entry in reasons else "differs",
                reason=reason,
                accept="" if matched else entry.accept,
                material=bool(changes),
            )
        )
    return found


def _match(study: Study, entry: Entry, numbers: Numbers) -> str | None:
    """None for a mismatch; otherwise what need be said of the match."""
    ours, printed = numbers[entry.address], entry.printed
    if printed.matches(ours):
        return ""
    margin = simulation_margin(study, numbers, entry.address)
    if margin and printed.matches(min(max(printed.value, ours - margin), ours + margin)):
        return f"Within the simulation error of the draws, ±{format_number(margin, 2)}."
    return None


def _reasons(
    study: Study,
    entries: Sequence[Entry],
    matches: Mapping[Entry, str],
    numbers: Numbers,
    search: Search,
) -> dict[Entry, str]:
    """A gross slip speaks for itself. Truncation and a refit may both fit: the wider one leads."""
    wrong = [entry for entry in dict.fromkeys(entries) if entry not in matches]
    wrong.sort(key=lambda entry: entry.address.model)
    found: dict[Entry, str] = {}
    for _, column in itertools.groupby(wrong, key=lambda entry: entry.address.model):
        found |= slips(list(column), numbers)
    cut = [entry for entry, reason in found.items() if reason == TRUNCATION]
    open_ = [e for e in wrong if (e not in found or e in cut) and e.address.model in study.models]
    for entry, refit in (search(open_, list(matches)) if open_ else {}).items():
        if entry in cut and len(cut) > refit.cells:
            found[entry] = f"{TRUNCATION} {refit.reason}"
        elif truncates(entry, numbers[entry.address]):
            found[entry] = f"{refit.reason} Truncating ours gives this one too."
        else:
            found[entry] = refit.reason
    return found


def _against_account(entry: Entry, account: Sequence[Count]) -> str:
    printed = entry.printed.value
    for before, after in reversed(list(itertools.pairwise(account))):
        if before.rows == printed != after.rows:
            return f" The printed N is our count before this step: {after.event}."
    losses = [
        (before.rows - after.rows, after.event) for before, after in itertools.pairwise(account)
    ]
    for lost, event in losses:
        if lost and account[-1].rows + lost == printed:
            return f" The gap is the number of rows lost at this step: {event}."
    steps = "; ".join(f"{event}, {-lost:+,}" for lost, event in losses if lost)
    return f" Our account of N starts from {account[0].rows:,} rows" + (
        f": {steps}." if steps else " and loses none."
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
        f"Ours is {format_number(abs(gap))} {'above' if gap > 0 else 'below'} the"
        f" printed{share}. {effect}"
    )


def _changes(entry: Entry, numbers: Numbers, printed: Numbers, level: float) -> list[str]:
    """Whether the paper's number tells another story than ours."""
    address, theirs = entry.address, entry.printed.value
    is_signed = address.statistic in ("estimate", "statistic")
    changes = ["sign"] if is_signed and theirs * numbers[address] < 0 else []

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
            return changes
    if not math.isnan(ours("p_value")) and significant != (ours("p_value") < 1 - level):
        changes.append("significance")
    return changes
