"""What keeps Snakemake and the operating system from damaging a result."""

import os
import threading
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

SCHEDULER = "ASPRINTED_SCHEDULER"


def leave_outputs_alone(persistence: Any, outputs: Collection[str]) -> None:
    """Snakemake copies an `update` file aside, and after a failure deletes it and copies it back.

    A kill or a full disk at that moment would lose it. Ours are replaced whole or not at all, so
    they need neither copy. A user's own rules keep both.
    """
    ours = set(map(Path, outputs))
    back_up, restore = persistence.backup_output, persistence.restore_output
    persistence.backup_output = lambda path: path in ours or back_up(path)
    persistence.restore_output = lambda path: path in ours or restore(path)


def announce_scheduler() -> None:
    os.environ[SCHEDULER] = str(os.getpid())


def end_with_scheduler() -> None:
    """A job that outlived a killed run could overwrite what the next run makes."""

    def watch(scheduler: int) -> None:
        while _is_alive(scheduler):
            time.sleep(0.05)
        os._exit(1)

    if SCHEDULER in os.environ:
        threading.Thread(target=watch, args=[int(os.environ[SCHEDULER])], daemon=True).start()


def _is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
