"""Numbers looked up by address and set as cells, with their verdicts."""

import math
from collections.abc import Iterable

from asprinted.numbers import Address
from asprinted.report.blocks import Cell
from asprinted.report.results import Results
from asprinted.verdicts.verdict import Verdict
from asprinted.wording import figure, fixed, probability

COUNTS = {"nobs", "clusters", "missing", "ndistinct", "df"}
SEVERITY = ("match", "explained", "differs")
STATISTIC_NAMES = {
    "estimate": "estimate",
    "std_error": "standard error",
    "p_value": "p-value",
    "conf_low": "lower limit",
    "conf_high": "upper limit",
    "nobs": "N",
    "r2": "R²",
    "adj_r2": "adjusted R²",
    "f": "F",
    "pseudo_r2": "pseudo-R²",
    "loglik": "log-likelihood",
    "ratio": "ratio",
    "ratio_std_error": "standard error of the ratio",
}


def shown(value: float, statistic: str) -> str:
    if math.isnan(value):
        return ""
    if statistic in COUNTS and float(value).is_integer():
        return fixed(value, 0)
    if statistic in ("min", "median", "max") and float(value).is_integer():
        return fixed(value, 0).replace(",", "" if abs(value) < 1e4 else ",")
    if statistic == "loglik":
        return fixed(value, 2)
    if statistic.endswith("r2"):
        return fixed(value, 3)
    return probability(value) if statistic == "p_value" else figure(value)


def mark(results: Results, address: Address) -> str:
    """The worst verdict on a number that is printed in several places."""
    found = results.verdicts_at.get(address, [])
    return max((verdict.verdict for verdict in found), key=SEVERITY.index, default="")


def number_cell(results: Results, address: Address) -> Cell:
    text = shown(results.number(*address), address.statistic)
    return Cell(text, numeric=True, mark=mark(results, address))


def subject(results: Results, address: Address) -> str:
    """An address in words, without its model."""
    analysis = "" if address.analysis in ("coef", "fit") else address.analysis
    other_se = address.se if address.se and address.se != results.headline_se(address.model) else ""
    statistic = STATISTIC_NAMES.get(address.statistic, address.statistic)
    return ", ".join(filter(None, [analysis, results.label(address.term), statistic, other_se]))


def mismatch(results: Results, verdict: Verdict) -> str:
    where = f" ({verdict.where})" if verdict.where else ""
    printed = verdict.printed.replace("-", "\u2212")
    return (
        f"{subject(results, verdict.address)}: printed {printed}{where},"
        f" ours {figure(verdict.value, 4)}. {verdict.account}"
    )


def mismatches(results: Results, models: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """What does not match among the models' coefficients and fits, each under its given name."""
    return tuple(
        f"{name}, {mismatch(results, verdict)}"
        for model, name in models
        for verdict in results.verdicts.items
        if verdict.verdict != "match"
        and verdict.address.model == model
        and verdict.address.analysis in ("coef", "fit")
    )
