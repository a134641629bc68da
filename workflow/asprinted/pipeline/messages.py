"""Errors that jobs leave behind, so that a run ends by saying each of them once."""

import shutil
import sys
from pathlib import Path

from asprinted.pipeline.files import WORK, read, write

FOLDER = WORK / ".errors"


def described(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Error: the machine ran out of memory\n  Use fewer cores, or fewer rows or terms."
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        advice = "Free some space or mend the permissions, and run the same command again."
        return f"Error: {error.strerror or error}{place}\n  {advice}"
    return f"Error: {error}"


def leave_error(root: Path, job: str, error: BaseException) -> None:
    try:
        write(root / FOLDER / job, described(error))
    except OSError:
        print(described(error), file=sys.stderr)


def clear_errors(root: Path) -> None:
    shutil.rmtree(root / FOLDER, ignore_errors=True)


def errors_left(root: Path) -> list[str]:
    return list(dict.fromkeys(read(path) for path in sorted((root / FOLDER).glob("[!.]*"))))
