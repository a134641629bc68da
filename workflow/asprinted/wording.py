"""Numbers and names as they stand in sentences and tables."""

import math
import re
from collections.abc import Callable, Iterable

MINUS = "\u2212"
# Private-use characters around a name, which the report replaces with its label.
OPEN, CLOSE = "\ue000", "\ue001"


def named(name: object) -> str:
    """A variable or term in a text. Labels are applied last, so editing one refits nothing."""
    return f"{OPEN}{name}{CLOSE}"


def with_labels(text: str, label: Callable[[str], str]) -> str:
    return re.sub(f"{OPEN}([^{CLOSE}]*){CLOSE}", lambda found: label(found[1]), text)


def fixed(value: float, decimals: int) -> str:
    return f"{value:,.{decimals}f}".replace("-", MINUS)


def decimals_for(value: float, significant: int = 3) -> int:
    if value == 0 or not math.isfinite(value):
        return 0
    return max(0, significant - 1 - int(f"{value:.{significant - 1}e}".split("e")[1]))


def format_number(value: float, significant: int = 3) -> str:
    """With enough digits that a small number never prints as zero."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else "∞" if value > 0 else f"{MINUS}∞"
    if value and not 1e-6 <= abs(value) < 1e12:
        return f"{value:.{significant - 1}e}".replace("-", MINUS)
    return fixed(value, decimals_for(value, significant))


def probability(value: float) -> str:
    return "n/a" if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def p_is(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {probability(value)}"


def percent(share: float) -> str:
    return re.sub(r"\.0+$|(\.\d*[1-9])0+$", r"\1", format_number(100 * share)) + "%"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def in_words(items: Iterable[str], conjunction: str = "and") -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def some_of(names: Iterable[str], most: int = 8) -> str:
    """The first few, and a count of the rest."""
    items = list(dict.fromkeys(names))
    return in_words(items[:most] + [counted(len(items) - most, "other")] * (len(items) > most))
