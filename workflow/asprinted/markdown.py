"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

# An underscore within a word is no emphasis, and is left alone so that names stay readable.
SPECIAL = re.compile(r"[\\`*\[\]<>|&~$#@^]|(?<![^\W_])_|_(?![^\W_])")


def escaped(text: str) -> str:
    """Escape text so that Markdown shows it as it is, on one line."""
    return SPECIAL.sub(r"\\\g<0>", re.sub(r"[ \t\r\n]+", " ", text).strip(" "))


def grid(header: Sequence[str], rows: Iterable[Sequence[str]], centred: bool = False) -> str:
    """Write a table of cells that are Markdown already. `centred` spares the first column."""
    rule = [":--", *(":-:" if centred else ":--" for _ in header[1:])]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *rows))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Write a table of plain text."""
    return grid(list(map(escaped, header)), (list(map(escaped, row)) for row in rows))
