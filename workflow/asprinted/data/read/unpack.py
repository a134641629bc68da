"""Compressed files, unpacked within a limit so that a small file cannot exhaust the memory."""

import io
import lzma
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

from asprinted.errors import UserError, listing
from asprinted.study.limits import MOST_GROWTH, MOST_UNPACKED

BLOCK = 2**22


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if len(members) != 1:
            cause = f"the archive holds {len(members)} files ({listing(members, 3)})"
            raise UserError(cause, "Unpack it, and name the one that is meant.")
        return archive.open(members[0])


def _by_arrow(path: Path, compression: str) -> Any:
    import pyarrow as pa  # The job that reads printed tables uses this module, and needs no Arrow.

    return pa.input_stream(path, compression=compression)


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": partial(_by_arrow, compression="gzip"),
    ".bz2": partial(_by_arrow, compression="bz2"),
    ".zst": partial(_by_arrow, compression="zstd"),
    ".xz": lzma.open,
    ".zip": _only_member,
}


def unpacked(path: Path, ending: str) -> bytes:
    """Give the content of a file, unpacked if `ending` is that of a compressed one."""
    if ending not in OPENERS:
        return path.read_bytes()
    content = io.BytesIO()
    with OPENERS[ending](path) as stream:
        while block := stream.read(BLOCK):
            content.write(block)
            check_unpacked_size(path, content.tell())
    return content.getvalue()


def check_unpacked_size(path: Path, size: int) -> None:
    """Refuse a file that unpacks to far more than any table of its size does."""
    if size > MOST_UNPACKED and size > MOST_GROWTH * path.stat().st_size:
        raise UserError(
            f"this unpacks to more than {MOST_UNPACKED // 10**6:,} MB, and to more than"
            f" {MOST_GROWTH} times its size",
            "If it really is a table, save it without compression, and name that file.",
        )
