"""Locks that keep two runs apart. The system frees them when a process dies, so none is left."""

import fcntl
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO

from asprinted.errors import UserError
from asprinted.pipeline.files import WORK


def lock_project(root: Path) -> IO[bytes]:
    """Refuse a second run in the project for as long as the returned file is open.

    Jobs can outlive a Snakemake that was killed. This waits for those that write public files,
    which could otherwise overwrite what the new run makes.
    """
    (root / WORK).mkdir(parents=True, exist_ok=True)
    try:
        lock = _locked(root / WORK / ".run.lock", fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError("another run is at work in this project", "Wait for it to end.") from None
    _locked(root / WORK / ".jobs.lock", fcntl.LOCK_EX).close()
    return lock


def publishing(root: Path, has_fixed_outputs: bool) -> AbstractContextManager[object]:
    """The lock that a job holds while it writes files that the next run would write too."""
    return (
        _locked(root / WORK / ".jobs.lock", fcntl.LOCK_SH) if has_fixed_outputs else nullcontext()
    )


def _locked(path: Path, operation: int) -> IO[bytes]:
    file = path.open("a+b")
    try:
        fcntl.flock(file, operation)
    except OSError:
        file.close()
        raise
    return file
