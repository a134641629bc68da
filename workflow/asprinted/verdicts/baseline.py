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
    """List the numbers of a baseline's text that have moved or gone. A new one has not moved.

    An analysis's term that is no longer anywhere in the results may be a person's or a cluster's
    id, so its place in the baseline is given instead.
    """
    header = next(csv.reader(io.StringIO(text)), [])
    try:
        earlier = numbers_from_csv(text) if header == [*Address._fields, "value"] else {}
    except (ValueError, TypeError, IndexError):
        earlier = {}
    if not earlier:
        advice = "Copy results/STUDY/numbers.csv as it is, without saving it from a spreadsheet."
        raise UserError("this is not a numbers.csv", advice, file=file)
    terms, moved = {at.term for at in numbers}, []
    for row, (at, before) in enumerate(earlier.items(), 2):
        if not _same(before, now := numbers.get(at, math.nan)):
            is_known = at.analysis == "coef" or at.term in terms or not at.term
            shown = at if is_known else at._replace(term=f"the term in row {row} of the baseline")
            moved.append(Moved(address=shown, before=before, now=now))
    return tuple(moved)


def _same(before: float, now: float) -> bool:
    if math.isnan(before) or math.isnan(now):
        return math.isnan(before) and math.isnan(now)
    return math.isclose(before, now, rel_tol=TOLERANCE, abs_tol=NOISE if 0 in (before, now) else 0)
