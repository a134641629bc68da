"""The character that parts the cells of a table in text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable

SEPARATORS = "\t;|,"
QUOTED_WORDS = re.compile(r'"[^"]*"( "[^"]*")+\s*')
NUMBER = re.compile(r"-?[0-9.]+")


def find_separator(lines: Iterable[str]) -> str:
    """Choose the separator that gives the most lines one width, of two cells or more.

    Spaces part the cells only as R's write.table has it: under a header of quoted names, or in
    rows of one width that hold numbers and no other separator.
    """
    head = [line for line in lines if line.strip()]

    def regularity(separator: str) -> float:
        widths = Counter(map(len, csv.reader(head, delimiter=separator, skipinitialspace=True)))
        rows = max((count for width, count in widths.items() if width > 1), default=0)
        return rows / max(widths.total(), 1)

    if head and QUOTED_WORDS.fullmatch(head[0]):
        return " "
    if regularity(best := max(SEPARATORS, key=regularity)):
        return best
    names, *rows = [line.split() for line in head] or [[]]
    is_table = {len(row) - len(names) for row in rows} in ({0}, {1}) and len(names) > 1
    return " " if is_table and any(map(NUMBER.fullmatch, rows[0])) else ","
