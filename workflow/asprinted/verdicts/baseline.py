"""The numbers that have moved since an earlier run."""

import csv
import io
import math

from asprinted.errors import UserError
from asprinted.numbers import Address, Numbers, numbers_from_csv
from asprinted.verdicts.verdict import Moved

# Far above the rounding that differs between machines, and far below any printed digit.
TOLERANCE = 1e-7
NOISE = 1e-12


def moved_since(text: str, file: str, numbers: Numbers) -> tuple[Moved, ...]:
    """A number that has gone has moved. One that is new has not."""
    header = next(csv.reader(io.StringIO(text)), [])
    try:
        earlier = numbers_from_csv(text) if header == [*Address._fields, "value"] else {}
    except (ValueError, TypeError, IndexError):
        earlier = {}
    if not earlier:
        advice = "Copy results/STUDY/numbers.csv as it is, without saving it from a spreadsheet."
        raise UserError("this is not a numbers.csv", advice, file=file)
    return tuple(
        Moved(address=at, before=before, now=numbers.get(at, math.nan))
        for at, before in earlier.items()
        if not _same(before, numbers.get(at, math.nan))
    )


def _same(before: float, now: float) -> bool:
    if math.isnan(before) or math.isnan(now):
        return math.isnan(before) and math.isnan(now)
    return math.isclose(before, now, rel_tol=TOLERANCE, abs_tol=NOISE * (before == 0 or now == 0))
