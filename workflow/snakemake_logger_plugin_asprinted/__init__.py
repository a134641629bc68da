"""Snakemake's output cut down to progress, the verdict, and errors that a user can act on."""

import logging
import shutil
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

BAR = 24
ROUTINE = (
    "At least one job did not complete",
    "Exiting because a job execution failed",
    "Job failed, going on",
    "Restored previous version",
    "Cannot restore",
    "Shutting down",
)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = True
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self.terminal = sys.stderr.isatty()
        self.rules: dict[int, str] = {}
        self.last = ""

    def emit(self, record: logging.LogRecord) -> None:
        event, fields = getattr(record, "event", None), vars(record)
        if self.common_settings.dryrun or self.common_settings.verbose:
            self._line(self.format(record))
        elif event == LogEvent.JOB_INFO:
            self.rules[fields["jobid"]] = fields["rule_name"]
        elif event == LogEvent.JOB_FINISHED:
            self.last = self.rules.get(fields["job_id"], "")
        elif event == LogEvent.PROGRESS:
            self._progress(fields["done"], fields["total"])
        elif _is_for_users(record):
            self._line(self.format(record))

    def _progress(self, done: int, total: int) -> None:
        if not self.terminal:
            self._line(f"[{done}/{total}] {self.last}")
            return
        filled = BAR * done // max(total, 1)
        line = f"{'█' * filled}{'░' * (BAR - filled)} {done}/{total} {self.last}"
        shown = line[: shutil.get_terminal_size().columns - 1] if done < total else ""
        print(f"\r\033[K{shown}", end="", file=sys.stderr, flush=True)

    def _line(self, text: str) -> None:
        if text and text != "None":
            print(("\r\033[K" if self.terminal else "") + text, file=sys.stderr, flush=True)


def _is_for_users(record: logging.LogRecord) -> bool:
    """Our own jobs say what went wrong themselves, when the run ends."""
    message = record.getMessage()
    if hasattr(record, "asprinted") or message.startswith("Nothing to be done"):
        return True
    ours = "-m asprinted.pipeline" in f"{message} {getattr(record, 'shellcmd', '')}"
    routine = any(phrase in message for phrase in ROUTINE)
    return record.levelno >= logging.WARNING and not ours and not routine
