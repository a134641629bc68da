"""Snakemake's output cut down to progress, the verdict, and errors that a user can act on."""

import logging
import os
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
        self.terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.running: dict[int, str] = {}
        self.done = self.total = 0
        self.last = ""

    def emit(self, record: logging.LogRecord) -> None:
        event, fields = getattr(record, "event", None), vars(record)
        if self.common_settings.dryrun or self.common_settings.verbose:
            self._line(self.format(record))
        elif event == LogEvent.RUN_INFO:
            self.total = fields.get("stats", {}).get("total", 0)
        elif event == LogEvent.JOB_INFO:
            self.running[fields["jobid"]] = fields["rule_name"]
            self._draw()
        elif event == LogEvent.JOB_FINISHED:
            self.last = self.running.pop(fields["job_id"], "")
        elif event == LogEvent.PROGRESS:
            self.done, self.total = fields["done"], fields["total"]
            if not self.terminal:
                self._line(f"[{self.done}/{self.total}] {self.last}")
            self._draw()
        else:
            if event == LogEvent.JOB_ERROR:
                self.running.pop(fields.get("jobid", -1), "")
                self._draw()
            if _is_for_users(record):
                self._line(self.format(record))

    def _draw(self) -> None:
        """The bar and the jobs at work; it is wiped when there are none."""
        if not self.terminal:
            return
        filled = BAR * self.done // max(self.total, 1)
        bar = f"{'█' * filled}{'░' * (BAR - filled)} {self.done}/{self.total}"
        line = f"{bar} {', '.join(self.running.values())}" if self.running else ""
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(f"\r\033[K{line[: width - 1]}", end="", file=sys.stderr, flush=True)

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
