"""Whole files or none, and checksums that are not computed twice."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

WORK = Path("results/.work")
ARCHIVE = "dist/replication.zip"
SCRATCH = ".*.[0-9]*.part"
# A file changed more recently than this could change again without its times showing it.
SETTLED_NS = 2 * 10**9


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield scratch
        # Or a power cut could leave the new name on contents that never reached the disk.
        with scratch.open("rb") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(scratch)):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def read(path: Path) -> str:
    return path.read_bytes().decode()


def checksum(path: Path, root: Path) -> str:
    """SHA-256, or nothing for a file that is not there.

    For a large file it is remembered until the inode changes, which setting an old time does too.
    """
    if not path.is_file():
        return ""
    status = path.stat()
    state = digest(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    memo = root / WORK / ".checksums" / digest(path)
    with suppress(FileNotFoundError):
        if (remembered := read(memo)).startswith(state):
            return remembered.removeprefix(state)
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if status.st_size > 2**20 and time.time_ns() - status.st_ctime_ns > SETTLED_NS:
        with suppress(OSError):
            write(memo, state + found)
    return found
