"""Snakemake's output during a run, cut down to progress, verdicts, and errors to act on."""

import logging
import os
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

BAR = 24
NO_ROOM = "Free some space or mend the permissions, and run the same command again."
OUR_LOGS = "results/.work/"


class LogHandler(LogHandlerBase):
    """Shows a bar in the place of Snakemake's account of each job.

    Records are told apart by their event, never by their words. A dry run, a listing and
    `--verbose` are shown as Snakemake writes them.
    """

    writes_to_stream = True
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        # On a full disk Snakemake's own log file fails too, which must not bury the message.
        logging.raiseExceptions = False
        is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.terminal = is_terminal and not self.common_settings.dryrun
        self.stream = sys.stdout if self.common_settings.dryrun else sys.stderr
        self.is_executing = False
        self.running: dict[int, str] = {}
        self.done = 0
        self.total = 0
        self.last_finished = ""
        # A failed job's own log says why, so Snakemake's words wait until it is known whose it is.
        self.held: list[logging.LogRecord] = []
        self.only_ours_failed: bool | None = None
        self.last_remark = ""

    def emit(self, record: logging.LogRecord) -> None:
        """Show, hold back or drop one record."""
        fields, settings = vars(record), self.common_settings
        event = fields.get("event")
        if (
            settings.dryrun
            or settings.verbose
            or event == LogEvent.SHELLCMD
            or "asprinted" in fields
        ):
            self._line(self.format(record))
        elif event == LogEvent.WORKFLOW_STARTED:
            self.is_executing = True
            self.held = [held for held in self.held if held.levelno >= logging.WARNING]
        elif event == LogEvent.RUN_INFO:
            self.total = fields.get("stats", {}).get("total", 0)
        elif event == LogEvent.JOB_INFO:
            study = fields["wildcards"].get("study", "")
            self.running[fields["jobid"]] = f"{fields['rule_name']} {study}".strip()
        elif event == LogEvent.JOB_FINISHED:
            self.last_finished = self.running.pop(fields["job_id"], "")
        elif event == LogEvent.PROGRESS:
            self._progress(fields["done"], fields["total"])
        elif event == LogEvent.JOB_ERROR:
            self._failed(record)
        elif record.levelno >= logging.WARNING or not self.is_executing:
            self.held.append(record)
        elif not self.total and event is None:
            self.last_remark = self.format(record)
        if event in (LogEvent.JOB_INFO, LogEvent.PROGRESS, LogEvent.JOB_ERROR):
            self._draw()

    def close(self) -> None:
        """Show what was held back, or why no job ran."""
        if not (self.total or self.held or self.common_settings.quiet):
            self._line(self.last_remark)
        self.last_remark = ""
        self._release()
        super().close()

    def _progress(self, done: int, total: int) -> None:
        self.done = done
        self.total = total
        if not self.terminal:
            self._line(f"[{done}/{total}] {self.last_finished}")

    def _failed(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        self.running.pop(fields.get("jobid", -1), "")
        is_ours = any(str(log).startswith(OUR_LOGS) for log in fields.get("log", ()))
        self.only_ours_failed = is_ours and self.only_ours_failed is not False
        if is_ours:
            self.held.clear()
        else:
            self.held.append(record)
            self._release()

    def _release(self) -> None:
        for record in () if self.only_ours_failed else self.held:
            text = self.format(record).strip()
            # Snakemake copies a result aside before it is replaced, which a full disk refuses.
            if vars(record).get("exception") in ("OSError", "PermissionError"):
                text = f"Error: {text.splitlines()[-1]}\n  {NO_ROOM}"
            self._line(text)
        self.held.clear()

    def _draw(self) -> None:
        """Draw the bar and the jobs at work, or wipe it when there are none."""
        if not (self.terminal and self.total):
            return
        filled = BAR * self.done // self.total
        bar = f"{'█' * filled}{'░' * (BAR - filled)} {self.done}/{self.total}"
        line = f"{bar} {', '.join(self.running.values())}" if self.running else ""
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(f"\r\033[K{line[: width - 1]}", end="", file=sys.stderr, flush=True)

    def _line(self, text: str) -> None:
        if text:
            print(("\r\033[K" if self.terminal else "") + text, file=self.stream, flush=True)
