"""Zip files that have the same bytes whenever and wherever they are written."""

import io
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO


def write_zip(stream: IO[bytes], files: Mapping[str, bytes | Path]) -> None:
    """Write the files in the order given, with no dates and with fixed permissions."""
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.external_attr = 0o100644 << 16
            entry.file_size = len(content) if isinstance(content, bytes) else content.stat().st_size
            source = io.BytesIO(content) if isinstance(content, bytes) else content.open("rb")
            with source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Give the bytes of the zip file that `write_zip` would write."""
    stream = io.BytesIO()
    write_zip(stream, files)
    return stream.getvalue()


def unzipped(content: bytes) -> dict[str, bytes]:
    """Give the files in a zip file by name, in their order."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
