"""CSV and its kin. Arrow reads a regular file; any other is read row by row, to name the line."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from asprinted.arrays import Array
from asprinted.data.read.numerals import ASSUMED_POINT, MISSING_WORDS, mark_shown
from asprinted.data.read.table import (
    SAMPLE_ROWS,
    Row,
    Table,
    Wanted,
    check_last_row,
    chosen,
    column_names,
    find_header,
    gathered,
)
from asprinted.errors import UserError, listing
from asprinted.study.datasets import DataSet
from asprinted.study.project import decode

SEPARATORS = "\t;|,"
BLOCK = 2**22
PLAIN = re.compile(r"[-+.eE0-9]+")
FRACTION = re.compile(r"-?[0-9]*\.[0-9]+")


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _unzipped(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if len(members) != 1:
            cause = f"the archive holds {len(members)} files ({listing(members, 3)})"
            raise UserError(cause, "Unpack it, and name the one that is meant.")
        return archive.open(members[0])


UNPACK: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _unzipped,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path, "zstd")),
}


class Survey(NamedTuple):
    """What one quick pass over the bytes shows. `lines` runs to the last that is not empty."""

    lines: int
    last_line: str
    has_quotes: bool
    has_bare_rows: bool


def _survey(stream: IO[bytes]) -> Survey | None:
    """None unless the bytes are UTF-8."""
    passed, lines, last, quotes, bare = 0, 0, b"", False, False
    while block := stream.read(BLOCK) + stream.readline():
        try:
            if not block.isascii():
                block.decode()
        except UnicodeDecodeError:
            return None
        if not passed and b"\0" in block[:4]:
            return None
        breaks = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        passed += len(breaks)
        if ending := block[-(2**16) :].rstrip():
            last = ending.splitlines()[-1]
            lines = (
                passed - block.count(b"\n", len(block) - min(len(block), 2**16) + len(ending)) + 1
            )
        quotes = quotes or b'"' in block
        bare = bare or _has_bare_row(block, breaks)
    return Survey(lines, last.decode(errors="ignore"), quotes, bare)


def _has_bare_row(block: bytes, breaks: Array) -> bool:
    """A row of separators alone, as spreadsheets save an empty one."""
    starts, content = np.append(0, breaks + 1), np.frombuffer(block, np.uint8)
    first, second = (content.take(starts + step, mode="clip") for step in (0, 1))
    # Two bytes of each line rule out nearly every block, far faster than the search.
    if not (np.isin(first, list(b'\t;|, "')) & np.isin(second, list(b'\t;|, "\r\n'))).any():
        return False
    return bool(re.search(rb'\n[\t;|, "]++[\r\n]', b"\n" + block + b"\n"))


@dataclass(frozen=True)
class Text:
    """A delimited file. `opened` gives its bytes, as UTF-8."""

    opened: Callable[[], IO[bytes]]
    keys: DataSet

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.opened(), "utf-8-sig", newline="") as stream:
            yield from stream

    @cached_property
    def _declared(self) -> str | None:
        """Excel's own first line, `sep=;`."""
        found = re.fullmatch(r'"?sep=([ -~\t])"?\s*', next(self.lines(), ""))
        return found[1] if found else None

    @cached_property
    def skipped(self) -> int:
        return self.keys.skip or int(bool(self._declared))

    @cached_property
    def separator(self) -> str:
        """The one that gives the largest share of rows one width."""
        head = [
            line[:BLOCK]
            for line in islice(self.lines(), self.skipped, self.skipped + SAMPLE_ROWS)
            if line.strip()
        ]

        def regularity(separator: str) -> tuple[float, bool]:
            widths = Counter(map(len, csv.reader(head, delimiter=separator, skipinitialspace=True)))
            rows = max((count for width, count in widths.items() if width > 1), default=0)
            return rows / max(widths.total(), 1), not rows and separator == ","

        return self.keys.separator or self._declared or max(SEPARATORS, key=regularity)

    def split(self, lines: Iterable[str], above: int) -> Iterator[Row]:
        """The rows that are not blank, each with the line on which it begins."""
        padding = " \r\n".replace(self.separator, "")
        trimmed = (line.rstrip(padding) + "\n" for line in lines)
        reader = csv.reader(trimmed, delimiter=self.separator, skipinitialspace=True, strict=True)
        line = above + 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield Row(line, cells)
                line = above + reader.line_num + 1
        except csv.Error:
            advice = 'Close it, and write a quote inside a quoted cell as "".'
            raise UserError(
                "a quote in this row is not closed properly", advice, line=line
            ) from None

    def rows(self) -> Iterator[Row]:
        return self.split(islice(self.lines(), self.skipped, None), self.skipped)


def read_delimited(path: Path, keys: DataSet, wanted: Wanted) -> Table:
    csv.field_size_limit(2**31 - 1)
    text, survey = _as_utf8(path, keys)
    sample = list(islice(text.rows(), SAMPLE_ROWS))
    start = find_header(sample, keys.skip) + 1
    names, sample = column_names(sample[start - 1]), sample[start:]
    mark = mark_shown(cell for row in sample for cell in row.cells)
    if keys.footer is None:
        last = next(csv.reader([survey.last_line], delimiter=text.separator), [])
        if survey.has_bare_rows:
            *_, (line, last) = text.rows()
            survey = survey._replace(lines=line)
        check_last_row(Row(survey.lines, last), sample)
    # Where commas part the cells, a point is a decimal point unless the file shows otherwise.
    mark = mark or (ASSUMED_POINT if text.separator == "," else None)
    if sample and not (keys.footer or survey.has_bare_rows):
        columns = _regular(text, survey, sample, names, chosen(names, wanted), mark)
        if columns is not None:
            return Table(
                names,
                len(columns),
                {name: columns[str(place)] for name, place in chosen(names, wanted).items()},
                line_of=lambda row: next(islice(text.rows(), start + row, None)).line,
                mark=mark,
            )
    return gathered(islice(text.rows(), start, None), names, wanted, keys.footer, mark)


def _as_utf8(path: Path, keys: DataSet) -> tuple[Text, Survey]:
    unpack = UNPACK.get(Path(str(keys.file)).suffix.lower(), _opened)
    if keys.encoding in (None, "utf-8"):
        with unpack(path) as stream:
            if survey := _survey(stream):
                return Text(lambda: unpack(path), keys), survey
    with unpack(path) as stream:
        content = decode(stream.read(), str(keys.file), keys.encoding).encode()
    if not (survey := _survey(io.BytesIO(content))):
        raise UserError("this is not a table in text", "Check the file's ending, and `encoding`.")
    return Text(lambda: io.BytesIO(content), keys), survey


def _native(stream: IO[bytes]) -> Any:
    """Arrow's threads read its own kinds of file without waiting for Python."""
    if isinstance(stream, io.BytesIO):
        return pa.BufferReader(stream.getvalue())
    is_plain = isinstance(getattr(stream, "raw", None), io.FileIO)
    return pa.OSFile(str(stream.name)) if is_plain else stream


def _regular(
    text: Text,
    survey: Survey,
    sample: list[Row],
    names: list[str],
    places: dict[str, int],
    mark: str | None,
) -> pa.Table | None:
    """The columns at `places`, or None if the file needs a closer reading."""
    above, keys = sample[0].line - 1, text.keys
    head = list(islice(text.lines(), above + SAMPLE_ROWS))
    padded = re.compile(rf'{re.escape(text.separator)} +"[^{re.escape(text.separator)}\r\n]')
    if any(map(padded.search, head)):
        return None
    if any(len(row.cells) != len(names) for row in sample):
        return None
    # A column with a fraction is no code, so Arrow may parse it and never hold its text.
    fractional = [
        str(place)
        for name, place in places.items()
        if (keys.decimal or mark) in (".", ASSUMED_POINT)
        and name not in keys.text
        and all(
            row.cells[place] in MISSING_WORDS or PLAIN.fullmatch(row.cells[place]) for row in sample
        )
        and any(FRACTION.fullmatch(row.cells[place]) for row in sample)
    ]
    included = [str(place) for place in places.values()] or ["0"]
    for numeric in [fractional, []] if fractional else [[]]:
        types = dict.fromkeys(included, pa.string()) | dict.fromkeys(numeric, pa.float64())
        with text.opened() as stream, suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                _native(stream),
                pyarrow.csv.ReadOptions(
                    skip_rows=above, column_names=list(map(str, range(len(names))))
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=text.separator, newlines_in_values=survey.has_quotes
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=included, null_values=MISSING_WORDS
                ),
            )
            # Arrow lets a quote that is never closed swallow the rows after it.
            return None if survey.has_quotes and above + len(table) != survey.lines else table
    return None
