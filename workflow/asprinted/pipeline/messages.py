"""What users are told when something fails, and how that is read from a job's log."""

from pathlib import Path

from asprinted.pipeline.files import WORK

STARTED = "Started.\n"
AGAIN = "Run the same command again; finished jobs are kept."
INTERRUPTED = f"Error: the run was interrupted\n  {AGAIN}"
KILLED = (
    "Error: a job was killed from outside, by a person, a cluster, or a system short of memory\n"
    f"  {AGAIN} If it recurs, use fewer --cores."
)
UNLOGGED = f"Error: a job ended before it could write its log; the disk may be full\n  {AGAIN}"


def described(error: BaseException) -> str:
    """The message for an error that is not a bug: its cause, and what to do."""
    if isinstance(error, MemoryError):
        return "Error: the machine ran out of memory\n  Use fewer cores, or fewer rows or terms."
    if isinstance(error, FileNotFoundError) and WORK.as_posix() in str(error.filename):
        return f"Error: a file changed during the run\n  {AGAIN}"
    if isinstance(error, OSError):
        place = f" ({error.filename})" if error.filename else ""
        advice = "Free some space or mend the permissions, and run the same command again."
        return f"Error: {error.strerror or error}{place}\n  {advice}"
    return f"Error: {error}"


def failure_in(log: Path) -> str:
    """Why the job with this log failed. A job that SIGKILL ends has no chance to say."""
    text = log.read_text("utf-8", "replace") if log.is_file() else ""
    if not text:
        return UNLOGGED
    return text.removeprefix(STARTED).strip() or KILLED
