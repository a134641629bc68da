"""The first page: the verdict, the headline estimate, and what needs a look."""

import math
from dataclasses import dataclass

from asprinted.language.tree import plain
from asprinted.report.findings import anchor
from asprinted.report.forest import coefficient_is_effect
from asprinted.report.results import Results
from asprinted.verdicts.verdict import CLASS_RULE
from asprinted.wording import figure, percent

MOST_FLAGS = 6


@dataclass(frozen=True)
class Opening:
    """Each of `flags` is an anchor, a lead and a sentence."""

    replication: str
    rule: str
    counts: dict[str, int]
    accepted: int
    headline: str
    flags: list[tuple[str, str, str]]
    more_flags: int


def opening(results: Results) -> Opening:
    flags = [
        (anchor(results, model, name), f"{finding.title}, {model}", results.text(finding.sentence))
        for model, findings in results.findings.items()
        for name, finding in findings.found.items()
        if finding.needs_look
    ]
    verdicts = results.verdicts
    return Opening(
        replication=verdicts.replication,
        rule=CLASS_RULE,
        counts={name: verdicts.counts[name] for name in ("match", "explained", "differs")},
        accepted=sum(bool(item.accept) for item in verdicts.items),
        headline=headline(results),
        flags=flags[:MOST_FLAGS],
        more_flags=len(flags[MOST_FLAGS:]),
    )


def headline(results: Results) -> str:
    """The treatment's effect in the first model that has one, read in its units."""
    for name, model in results.models.items():
        reading = model.findings.get("effect")
        if reading and reading.numbers:
            return f"{results.text(reading.sentence).removesuffix('.')}, in the model {name}."
        keys = results.study.models[name]
        for term in model.treatment[:1] if coefficient_is_effect(keys) and not reading else ():
            estimate, low, high = (
                results.number(name, "coef", results.headline_se(name), term, statistic)
                for statistic in ("estimate", "conf_low", "conf_high")
            )
            if not math.isnan(estimate):
                outcome = results.label(plain(keys.parsed.outcome))
                interval = (
                    f" ({percent(results.study.level)} interval {figure(low)} to {figure(high)})"
                )
                return (
                    f"In the model {name}, for {outcome}, the coefficient of {results.label(term)}"
                    f" is {figure(estimate)}{'' if math.isnan(low) else interval}."
                )
    return ""
