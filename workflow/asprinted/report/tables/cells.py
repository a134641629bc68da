"""Numbers looked up by address and set as cells, with their verdicts."""

import itertools
import math
import re
import statistics
from collections.abc import Iterable

from asprinted.numbers import Address
from asprinted.report.blocks import Cell, Row
from asprinted.report.results import Results
from asprinted.study.models import Weights
from asprinted.verdicts.verdict import Verdict
from asprinted.wording import MINUS, decimals_for, fixed, format_number, probability

COUNTS = {
    "nobs",
    "clusters",
    "units",
    "group_min",
    "group_max",
    "chi2_df",
    "df_model",
    "df_resid",
    "missing",
    "ndistinct",
    "df",
    "count",
    "effective_nobs",
    "nobs_left",
    "nobs_right",
}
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
    "control_mean": "control mean",
    "treated_mean": "treated mean",
    "ratio": "ratio",
    "ratio_std_error": "standard error of the ratio",
}


def shown(value: float, statistic: str) -> str:
    """Write a number with the digits that are usual for its statistic, or nothing for NaN."""
    if math.isnan(value):
        return ""
    if statistic in COUNTS and float(value).is_integer():
        return fixed(value, 0)
    if statistic in ("min", "median", "max", "mode", "range") and float(value).is_integer():
        return fixed(value, 0).replace(",", "" if abs(value) < 1e4 else ",")
    if statistic in ("loglik", "aic", "bic"):
        return fixed(value, 2)
    if statistic.endswith("r2"):
        return rounded(value, 3)
    return probability(value) if statistic.endswith("p_value") else format_number(value)


def mark(results: Results, *addresses: Address) -> str:
    """Give the worst verdict on the numbers at these addresses, or nothing if none is printed."""
    found = (item for address in addresses for item in results.verdicts_at.get(address, []))
    return max((verdict.verdict for verdict in found), key=SEVERITY.index, default="")


def number_cell(results: Results, address: Address) -> Cell:
    """Set the number at an address as a cell, with its verdict."""
    text = shown(results.number(*address), address.statistic)
    return Cell(
        text, numeric=True, mark=mark(results, address), addresses=(address,) if text else ()
    )


def subject(results: Results, address: Address) -> str:
    """Put an address into words, without its model."""
    analysis = "" if address.analysis in ("coef", "fit", "summary") else address.analysis
    other_se = address.se if address.se and address.se != results.headline_se(address.model) else ""
    statistic = STATISTIC_NAMES.get(address.statistic, address.statistic)
    return ", ".join(filter(None, [analysis, results.label(address.term), statistic, other_se]))


def remarks(results: Results, named: Iterable[tuple[str, Verdict]]) -> tuple[str, ...]:
    """Give the printed number and ours for each mismatch. Those with one cause share a remark."""
    cells: dict[str, list[str]] = {}
    for name, item in named:
        if item.verdict != "match":
            where = f" ({item.where})" if item.where else ""
            digits = len(re.sub(r"\D", "", item.printed.lower().partition("e")[0]).lstrip("0"))
            whole = item.address.statistic in COUNTS and float(item.value).is_integer()
            ours = fixed(item.value, 0) if whole else format_number(item.value, max(4, digits + 1))
            cells.setdefault(item.account, []).append(
                f"{name}{subject(results, item.address)}: printed"
                f" {item.printed.replace('-', MINUS)}{where}, ours {ours}"
            )
    return tuple(f"{'. '.join(listed)}. {account}" for account, listed in cells.items())


def usual_decimals(values: Iterable[float]) -> int:
    """Choose a column's decimals: three for small numbers, and fewer as its typical one grows."""
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    return min(3, decimals_for(statistics.median(sizes))) if sizes else 3


def decimals_beside(estimate: float, error: float, usual: int) -> int:
    """Choose decimals that show two digits of an estimate and of its error. Past three decimals,
    one digit of the error will do.
    """
    own = 0 if abs(estimate) < error / 2 else decimals_for(estimate, 2)
    return max(usual, own, decimals_for(error, 1), min(3, decimals_for(error, 2)))


def rounded(value: float, decimals: int) -> str:
    """Write a number with those decimals, or the fewest more at which it does not print as zero."""
    if math.isnan(value):
        return ""
    if value and not 1e-8 <= abs(value) < 1e12:
        return format_number(value, 2)
    decimals = min(decimals, 12)
    return fixed(
        value + 0, decimals if round(value, decimals) else max(decimals, decimals_for(value, 1))
    )


def spanning(names: Iterable[str | None]) -> Row:
    """Make a row of the head, in which neighbours that are the same share a cell."""
    runs = itertools.groupby(name or "" for name in names)
    return [Cell(), *(Cell(name, span=len(list(run))) for name, run in runs)]


def weights_in_words(results: Results, weights: Weights | None) -> str:
    """Name the weights' column and kind, for a table's note."""
    if weights is None:
        return ""
    return f"{results.label(weights.column)}, as {weights.kind.replace('_', '-')} weights"
