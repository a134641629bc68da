"""The one kind of error that users see."""

import difflib
from collections.abc import Collection, Iterable


class UserError(ValueError):
    """A mistake in a study or its data: the cause, and what to do about it.

    Code far from the study file gives `about`, the word at fault; `StudyFile.blame` finds its line.
    `cells` shows data. It is printed for the user, and kept out of `cause`, which reports quote.
    """

    def __init__(
        self,
        cause: str,
        advice: str = "",
        *,
        about: str = "",
        file: str = "",
        line: int | None = None,
        cells: str = "",
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.advice = advice
        self.about = about
        self.file = file
        self.line = line
        self.cells = cells

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        head = f"{place}: {self.cause}" if place else self.cause
        return "\n  ".join(filter(None, [head, *self.cells.splitlines(), self.advice]))

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows in place of a traceback."""
        return f"Error: {self}".splitlines()


def quoted(cell: str) -> str:
    """Quote a cell of data for a message, cut short and with nothing that a terminal
    would act on.
    """
    return repr(str(cell) if len(cell) <= 60 else cell[:60] + "…")


def nearest(word: str, known: Iterable[str], count: int = 1) -> list[str]:
    """Find the known words that are most like `word`, whatever their case."""
    by_lower = {name.lower(): name for name in known}
    return [by_lower[name] for name in difflib.get_close_matches(word.lower(), by_lower, count)]


def listing(names: Iterable[str], most: int = 12) -> str:
    """Join the first `most` names with commas, and count the rest."""
    items = list(names)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def unknown(kind: str, word: str, known: Iterable[str]) -> UserError:
    """Make the error for a name that is not among `known`, suggesting the nearest that is."""
    names = list(known)
    if close := nearest(word, names):
        advice = f"Did you mean '{close[0]}'?"
    else:
        advice = f"Choose from: {listing(names, 30)}." if names else "None is defined."
    line = getattr(word, "line", None)
    return UserError(f"there is no {kind} '{word}'", advice, about=str(word), line=line)


def check_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first of `names` that is not among `known`."""
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)
