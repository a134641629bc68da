"""What calamine leaves undone, taken from a workbook's own XML."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import TypeAlias
from xml.etree import ElementTree

from asprinted.zips import unzipped, zipped

Place: TypeAlias = tuple[int, int]
# calamine keeps 32 bytes for every cell of a sheet's extent, whether it is filled or not.
SMALL_EXTENT = 2**20
EXTENT = re.compile(rb'dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')
EMPTY_CELL = re.compile(rb"<(?:\w+:)?c [^>]*/>")
ADDRESSES = re.compile(rb'<(?:\w+:)?(?:c\b[^>]*? r|mergeCell ref)="[A-Z0-9:]+"')
ADDRESS = re.compile(rb'([A-Z]+)([0-9]+)(?=(?::[A-Z0-9]+)?"$)')
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
VALUE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


def closed_up(content: bytes) -> tuple[bytes, dict[str, list[int]]]:
    """Take the empty rows and columns out of each .xlsx sheet that is nearly all emptiness.

    One stray cell far from a table would otherwise cost gigabytes. With the workbook comes, for
    each sheet that was changed, the original number of each of its rows.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        changed, lines = {}, {}
        for name, member in _sheets(archive):
            with archive.open(member) as stream:
                declared = EXTENT.search(stream.read(4096))
            size = archive.getinfo(member).file_size
            if not declared or _number(declared[1]) * int(declared[2]) > max(SMALL_EXTENT, size):
                sheet, rows = _without_gaps(archive.read(member))
                if rows:
                    changed[member], lines[name] = sheet, rows
    return zipped(unzipped(content) | changed) if changed else content, lines


def _sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and the member of an .xlsx that holds it."""
    book, links = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if {book, links} <= (members := set(archive.namelist())):
        targets = {
            link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/")
            for link in ElementTree.fromstring(archive.read(links))
        }
        for sheet in ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if targets.get(link) in members:
                yield sheet.get("name", ""), targets[link]


def _without_gaps(sheet: bytes) -> tuple[bytes, list[int]]:
    """The sheet with its filled rows and columns side by side; no rows if it is compact enough."""
    sheet = EMPTY_CELL.sub(b"", sheet)
    cells = [cell for tag in ADDRESSES.findall(sheet) for cell in ADDRESS.findall(tag)]
    columns = sorted({column for column, _ in cells}, key=_number)
    rows = sorted({int(row) for _, row in cells})
    if not cells or _number(columns[-1]) * rows[-1] <= max(SMALL_EXTENT, len(sheet)):
        return sheet, []
    new_column = {column: _letters(place) for place, column in enumerate(columns, 1)}
    new_row = {row: b"%d" % place for place, row in enumerate(rows, 1)}

    def moved(tag: re.Match[bytes]) -> bytes:
        return ADDRESS.sub(lambda cell: new_column[cell[1]] + new_row[int(cell[2])], tag[0])

    return ADDRESSES.sub(moved, EXTENT.sub(b'dimension ref="A1"', sheet)), rows


def _number(letters: bytes) -> int:
    return 26 * _number(letters[:-1]) + letters[-1] - 64 if letters else 0


def _letters(number: int) -> bytes:
    return _letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""


def ods_extras(content: bytes, name: str) -> tuple[list[tuple[Place, Place]], dict[Place, str]]:
    """Find an .ods sheet's ranges of merged cells, and its cells that show an error."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        document = archive.read("content.xml")
    merges: list[tuple[Place, Place]] = []
    errors: dict[Place, str] = {}
    if not re.search(rb'rows-spanned="(?!1")|value-type="error"', document):
        return merges, errors
    tables = ElementTree.fromstring(document).iter(f"{TABLE}table")
    sheet, top = next(table for table in tables if table.get(f"{TABLE}name") == name), 0
    for row in sheet.iter(f"{TABLE}table-row"):
        left = 0
        for cell in row:
            if (span := int(cell.get(f"{TABLE}number-rows-spanned", 1))) > 1:
                merges.append(((top, left), (top + span - 1, left)))
            if cell.get(VALUE_TYPE) == "error":
                errors[top, left] = "".join(cell.itertext()).strip()
            left += int(cell.get(f"{TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{TABLE}number-rows-repeated", 1))
    return merges, errors
