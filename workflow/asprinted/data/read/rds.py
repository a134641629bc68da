"""R's data frames, converted column by column so that one odd column spoils no other."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asprinted.data.read.dates import moments
from asprinted.data.read.numerals import ASSUMED_POINT
from asprinted.data.read.table import RawTable, Wanted, column_labels
from asprinted.data.read.unpack import unpacked
from asprinted.errors import UserError
from asprinted.study.datasets import DataSet

# saveRDS() compresses in any of these ways under the one ending.
PACKINGS = {b"\x1f\x8b": ".gz", b"BZ": ".bz2", b"\xfd7": ".xz", b"\x28\xb5": ".zst"}
MARKS = {1 << 3: "utf-8", 1 << 2: "latin-1"}
ATOMIC = ("LGL", "INT", "REAL", "STR")


class RVector:
    """This is one vector of a parsed R file, with its attributes by name."""

    def __init__(self, parsed: Any, encoding: str) -> None:
        self.parsed, self.encoding = parsed, encoding
        self.attributes: dict[str, RVector] = {}
        pair = parsed.attributes
        while pair is not None and pair.info.type.name == "LIST":
            name = (pair.tag.referenced_object or pair.tag).value.value.decode(errors="replace")
            value, pair = pair.value
            self.attributes[name] = RVector(value, encoding)

    def cells(self) -> pa.Array:
        """Give the values as they are stored, with R's NA as null."""
        kind, values = self.parsed.info.type.name, self.parsed.value
        if kind == "STR":
            return pa.array(map(self._decoded, values), pa.large_string())
        if kind not in ATOMIC:
            return pa.array([])
        stored = np.ma.getdata(values)
        return pa.array(stored, mask=np.ma.getmaskarray(values) | np.isnan(stored))

    def _decoded(self, word: Any) -> str | None:
        """R marks a text as UTF-8 or Latin-1, or leaves it in the encoding of its session."""
        encoding = MARKS.get(word.info.gp & sum(MARKS), self.encoding)
        return None if word.value is None else str(word.value, encoding, "replace")

    def get(self, attribute: str) -> list[Any]:
        """List the values of an attribute, which are none if it is absent."""
        found = self.attributes.get(attribute)
        return [] if found is None else list(found.cells().to_pylist())


def read_rds(path: Path, keys: DataSet, wanted: Wanted) -> RawTable:
    """Read the wanted columns of a data frame, tibble or data.table saved by `saveRDS`."""
    from rdata.parser import parse_data

    with path.open("rb") as stream:
        packing = PACKINGS.get(stream.read(2), "")
    parsed = parse_data(unpacked(path, packing), extension=".rds")
    session = parsed.extra.encoding or ""  # Windows names its code page here.
    frame = RVector(
        parsed.object, keys.encoding or (session if session.startswith("CP") else "utf-8")
    )
    vectors, rows = _columns(frame)
    labels, columns, unreadable = dict[str, str](), {}, {}
    for name, vector in vectors:
        codes = vector.attributes.get("labels")
        values = (
            dict(zip(codes.cells().to_pylist(), codes.get("names"), strict=False)) if codes else {}
        )
        labels |= column_labels(name, str(next(iter(vector.get("label")), "") or ""), values)
        if vector.parsed.info.type.name not in ATOMIC or len(vector.parsed.value) != rows:
            unreadable[name] = "a list, a matrix or the like"
        elif wanted(name):
            try:
                columns[name] = pa.chunked_array([_meant(vector)])
            except pa.ArrowException:
                unreadable[name] = f"an odd kind of {'/'.join(vector.get('class'))}"
    names = [name for name, _ in vectors]
    return RawTable(names, rows, columns, labels, mark=ASSUMED_POINT, unreadable=unreadable)


def _columns(frame: RVector) -> tuple[list[tuple[str, RVector]], int]:
    """The named columns, and the number of rows. A list of equally long vectors will do."""
    names = [name or "" for name in frame.get("names")]
    if frame.parsed.info.type.name == "VEC" and names:
        vectors = [RVector(column, frame.encoding) for column in frame.parsed.value]
        lengths = {len(v.parsed.value) for v in vectors if v.parsed.info.type.name in ATOMIC}
        if "row.names" in frame.attributes:
            # Plain row numbers are stored as NA and their count.
            marks = frame.attributes["row.names"].cells()
            lengths = {
                abs(marks[1].as_py()) if marks.null_count and len(marks) == 2 else len(marks)
            }
        if len(lengths) == 1:
            return list(zip(names, vectors, strict=True)), lengths.pop()
    raise UserError("this is not a data frame", "Save one with saveRDS(as.data.frame(x)).")


def _meant(vector: RVector) -> pa.Array:
    """The values that the vector's class makes of those stored."""
    classes, cells = vector.get("class"), vector.cells()
    if "factor" in classes:
        levels = vector.attributes["levels"].cells()
        return pa.DictionaryArray.from_arrays(
            pc.subtract(cells, 1), levels, ordered="ordered" in classes
        )
    if "integer64" in classes:
        whole = np.array(vector.parsed.value, np.float64).view(np.int64)
        return pa.array(whole, mask=whole == np.iinfo(np.int64).min)
    if "Date" in classes:
        return moments(np.floor(np.asarray(cells, float)) * 86_400, "1970-01-01")
    if "POSIXct" in classes:
        zone = next(iter(vector.get("tzone")), "") or "UTC"
        instants = moments(np.asarray(cells, float), "1970-01-01")
        return pc.local_timestamp(instants.cast(pa.timestamp("ms")).cast(pa.timestamp("ms", zone)))
    # haven keeps SPSS's declared missing codes among the values.
    if codes := vector.get("na_values"):
        comparable = cells if isinstance(codes[0], str) else cells.cast(pa.float64())
        cells = pc.if_else(pc.is_in(comparable, pa.array(codes, comparable.type)), None, cells)
    if ends := vector.get("na_range"):
        inside = pc.and_(pc.greater_equal(cells, ends[0]), pc.less_equal(cells, ends[1]))
        cells = pc.if_else(inside, None, cells)
    return cells
