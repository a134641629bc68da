"""Errors that jobs leave behind, so that a run ends by saying each of them once."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from asprinted.pipeline.files import WORK, read

FOLDER = WORK / ".errors"
KILLED = (
    "Error: a job was killed, which the system does when memory runs out\n"
    "  Run the same command again, with fewer --cores if it recurs. Finished work is kept."
)


def described(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Error: the machine ran out of memory\n  Use fewer cores, or fewer rows or terms."
    if isinstance(error, FileNotFoundError) and WORK.as_posix() in str(error.filename):
        return "Error: a file changed during the run\n  Run the same command again."
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        advice = "Free some space or mend the permissions, and run the same command again."
        return f"Error: {error.strerror or error}{place}\n  {advice}"
    return f"Error: {error}"


def leave_error(root: Path, job: str, error: BaseException) -> None:
    try:
        (root / FOLDER / job).write_text(described(error), encoding="utf-8")
    except OSError:
        with suppress(OSError):
            (root / FOLDER / job).unlink()
        print(described(error), file=sys.stderr)


@contextmanager
def last_words(root: Path, job: str) -> Iterator[None]:
    """A killed job cannot speak, so its message is left beforehand and taken back if it lives."""
    (root / FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        (root / FOLDER / job).write_text(KILLED, encoding="utf-8")
        yield
    finally:
        (root / FOLDER / job).unlink(missing_ok=True)


def clear_errors(root: Path) -> None:
    shutil.rmtree(root / FOLDER, ignore_errors=True)


def errors_left(root: Path) -> list[str]:
    return list(dict.fromkeys(read(path) for path in sorted((root / FOLDER).glob("[!.]*"))))
