"""Numbers as people type them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from asprinted.arrays import Array

# The mark of a file that shows none, but whose kind makes 1.234 a fraction. 1,234 stays in doubt.
ASSUMED_POINT = "assumed"
# The point of a number that a workbook stores as one. It is a decimal point under either mark.
STORED_POINT = "\u2396"
GAPS = " '\u2019\u00a0\u202f\u2009"
CURRENCIES = "$€£¥₹"
FORMS = {
    mark: rf"[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{other}{GAPS}][0-9]{{3}})+)"
    rf"(?:[{mark}{STORED_POINT}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    for mark, other in (".,", ",.")
}
INFINITY = r"(?i)[-+]?inf(?:inity)?"
UNIT = rf"[-+]?[0-9][0-9.,{GAPS}]*?\s*(%|[^\W\d][^\d]{{0,11}})"


def tidied(cells: pd.Series) -> pd.Series:
    """Write a true minus and accountants' negatives plainly, and drop one currency's sign."""
    signs = [sign for sign in CURRENCIES if cells.str.contains(sign, regex=False).any()]
    if len(signs) == 1:
        cells = cells.str.replace(rf"\s*[{signs[0]}]\s*", "", regex=True)
    cells = cells.str.replace("^[\u2212\u2013]", "-", regex=True)
    return cells.str.replace(r"^\(([0-9.,]+)\)$|^([0-9.,]+)-$", r"-\1\2", regex=True)


def fits(cells: pd.Series, mark: str) -> Array:
    """Mark the cells that are numbers when `mark` is the decimal mark."""
    return np.asarray(cells.str.fullmatch(FORMS[mark]) | cells.str.fullmatch(INFINITY))


def parsed(cells: pd.Series, mark: str) -> Array:
    """Read as numbers cells that all fit the decimal mark."""
    bare = cells.str.replace(f"[{'.' if mark == ',' else ','}{GAPS}]", "", regex=True)
    return np.asarray(
        pa.array(bare.str.replace(f"[,{STORED_POINT}]", ".", regex=True)).cast(pa.float64())
    )


def mark_shown(cells: Iterable[str]) -> str | None:
    """Find the decimal mark that some cells need, provided that no cell needs the other."""
    distinct = tidied(pd.Series(list(set(cells)), dtype="str").str.strip())
    point, comma = fits(distinct, "."), fits(distinct, ",")
    shown = [mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


def common_unit(cells: pd.Series) -> str | None:
    """Find the unit, such as `kg`, if every cell is a number followed by the same one."""
    found = re.fullmatch(UNIT, cells.iloc[0]) if len(cells) else None
    if not found or not cells.str.endswith(found[1]).all():
        return None
    bare = cells.str.removesuffix(found[1]).str.strip()
    return found[1] if (fits(bare, ".") | fits(bare, ",")).all() else None


def would_lose_identity(cells: pd.Series) -> bool:
    """Tell whether these whole numbers are codes: padded with zeros, or too long for float64.

    Months and hours are padded too, so two digits make no code unless 1 and 01 both occur.
    """
    if not cells.str.fullmatch("-?[0-9]+").all():
        return False
    padded = cells[cells.str.fullmatch("0[0-9]+")]
    if (padded.str.len() > 2).any() or padded.str.slice(1).isin(cells).any():
        return True
    long = cells[cells.str.len() > 15]
    return any(len(cell) > 300 or int(float(cell)) != int(cell) for cell in long)
