"""Costly parts of a job, such as its figures, kept until what they are made from changes."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from asprinted.pipeline.files import digest, write


class Cache:
    """A folder of one rule's reusable parts. A forced job makes every part again."""

    def __init__(self, folder: Path, is_forced: bool) -> None:
        self.folder = folder
        self.is_forced = is_forced
        self._used: set[Path] = set()

    def get(self, source: object, make: Callable[[], bytes]) -> bytes:
        """What `make` gives, which must depend on `source` alone."""
        path = self.folder / digest(source)
        self._used.add(path)
        with suppress(FileNotFoundError):
            # The checksum stands first, so that a damaged file is made again.
            checksum, _, content = path.read_bytes().partition(b"\n")
            if checksum == _checksum(content) and not self.is_forced:
                return content
        content = make()
        write(path, _checksum(content) + b"\n" + content)
        return content

    def prune(self) -> None:
        """Remove the parts that this job has not asked for."""
        for path in set(self.folder.glob("*")) - self._used:
            path.unlink()


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
