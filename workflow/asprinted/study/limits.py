"""Limits far above real use, so that a small file cannot stand for endless work."""

from asprinted.errors import UserError

MOST_BYTES = 2**20
MOST_LEVELS = 50
MOST_ITEMS = 10_000
MOST_MODELS = 5_000
MOST_DATA_SETS = 1_000
MOST_ANCESTORS = 100
MOST_GRIDS = 200
MOST_CHARACTERS = 10_000_000
# A compressed file may unpack to so many bytes, or to so many times its size if that is more.
MOST_UNPACKED = 500_000_000
MOST_GROWTH = 100
# What one key or value counts for, beside its own characters.
ENTRY = 20


def check(count: int, most: int, what: str, advice: str, line: int | None = None) -> None:
    """Refuse a study that has more than `most` of something."""
    if count > most:
        raise UserError(f"more than {most:,} {what}", advice, line=line)


class Allowance:
    """This counts a study's characters while `cause` is written out, and refuses too many."""

    def __init__(self, cause: str) -> None:
        self.cause, self.spent = cause, 0

    def spend(self, text: str, line: int | None = None) -> None:
        """Count one more key or value."""
        self.spent += len(text) + ENTRY
        if self.spent > MOST_CHARACTERS:
            cause = f"with {self.cause} written out, the study is too large"
            advice = f"The limit is {MOST_CHARACTERS:,} characters. Split it, or use a grid."
            raise UserError(cause, advice, line=line)
