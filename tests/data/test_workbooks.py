"""Workbooks of every kind, most of them written here from their formats' specifications."""

import io
import struct
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from asprinted.data.read.sheet_xml import closed_up
from built import as_lists, built
from support import ROOT, refusal

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(file, content, uses=("x",), **keys):
    return as_lists(built({"d": {"file": file, **keys}}, {file: content}, uses))


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def link(kind, target):
    item = f'<Relationship Id="r1" Type="{OFFICE}/{kind}" Target="{target}"/>'
    return f"<Relationships>{item}</Relationships>"


def xlsx(merged="", **cells):
    def cell(place, value):
        if not isinstance(value, str):
            return f'<row><c r="{place}"><v>{value}</v></c></row>'
        if value.startswith("#"):
            return f'<row><c r="{place}" t="e"><v>{value}</v></c></row>'
        return f'<row><c r="{place}" t="inlineStr"><is><t>{value}</t></is></c></row>'

    rows = "".join(cell(place, value) for place, value in cells.items())
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
    sheet = f"<worksheet><sheetData>{rows}</sheetData>{merges}</worksheet>"
    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets>'
    return zipped(
        {
            "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{OFFICE}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": sheet,
        }
    )


@pytest.mark.parametrize("file", ["d.xlsx", "d.xlsm"])
def test_a_stored_number_keeps_its_value_beside_text_with_a_decimal_comma(file):
    content = xlsx(A1="x", B1="y", A2=1.234, B2=2.125, A3="1,5", B3=3.375, A4="1.234", B4=1)
    assert read(file, content) == {"x": [1.234, 1.5, 1234], "y": [2.125, 3.375, 1]}
    assert read(file, content, decimal=",")["y"] == [2.125, 3.375, 1]
    assert read(file, content, text="y", missing=2.125)["y"] == [None, "3.375", "1"]


@pytest.mark.parametrize("other", [1, "word", "#REF!"])
def test_an_error_is_no_missing_value(other):
    content = xlsx(A1="x", B1="y", A2="#DIV/0!", B2="#N/A", A3=other, B3=2)
    assert "line 2: '#DIV/0!'" in refusal(read, "d.xlsx", content)
    assert read("d.xlsx", content, uses=["y"])["y"] == [None, 2]


def test_a_stray_far_cell_costs_nothing_and_keeps_its_line():
    table = {"B2": "x", "C2": "g", "B3": 1, "C3": "a", "B4": 2}
    content = xlsx("C3:C4", **table, XFD1048576="oops")
    assert read("d.xlsx", content) == {"x": [1, 2], "g": ["a", "a"]}
    book = CalamineWorkbook.from_filelike(io.BytesIO(closed_up(content)[0]))
    assert book.get_sheet_by_index(0, load_merged_cells=False).end == (3, 2)
    assert "line 1000000: 'oops'" in refusal(read, "d.xlsx", xlsx(**table, B1000000="oops"))


def test_totals_above_a_source():
    content = xlsx(A1="g", B1="x", A2="a", B2=1.5, A3="Total", B3=1.5, A5="Source: invented")
    assert "footer: 2" in refusal(read, "d.xlsx", content)
    assert read("d.xlsx", content, footer=2) == {"g": ["a"], "x": [1.5]}


def test_xls():
    assert read("d.xls", (ROOT / "tests/data/files/rents.xls").read_bytes()) == {
        "town": ["Zürich", "Bern"],
        "rent": [1200.5, None],
        "day": ["2020-03-31", "2020-04-01"],
        "new": [1, 0],
    }


def test_xlsb():
    def record(kind, body=b""):
        number = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*number, len(body)]) + body

    def text(word):
        return struct.pack("<I", len(word)) + word.encode("utf-16-le")

    def row(place, kind, value):
        return record(0, struct.pack("<I", place) + bytes(13)) + record(kind, bytes(8) + value)

    book = record(0x9C, struct.pack("<II", 0, 1) + text("r1") + text("S"))
    rows = row(0, 6, text("x")) + row(1, 5, struct.pack("<d", 1.25))
    extent = record(0x94, struct.pack("<4I", 0, 1, 0, 0))
    sheet = record(0x81) + extent + record(0x91) + rows + record(0x92) + record(0x82)
    members = {
        "_rels/.rels": link("officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(0x83) + record(0x8F) + book + record(0x90) + record(0x84),
        "xl/_rels/workbook.bin.rels": link("worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet,
    }
    assert read("d.xlsb", zipped(members)) == {"x": [1.25]}


def test_ods_with_a_merged_cell_and_an_error():
    def word(text, more=""):
        opening = f'<table:table-cell office:value-type="string" {more}>'
        return f"{opening}<text:p>{text}</text:p></table:table-cell>"

    number = '<table:table-cell office:value-type="float" office:value="1.125"/>'
    rows = [
        word("g") + word("x") + word("y"),
        word("a", 'table:number-rows-spanned="2"')
        + word("#DIV/0!", 'office:string-value="" calcext:value-type="error"')
        + number,
        "<table:covered-table-cell/>" + number + number,
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    extension = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    document = (
        f'<office:document-content {spaces} xmlns:calcext="{extension}"><office:body>'
        f'<office:spreadsheet><table:table table:name="S">{table}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    content = zipped({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": document})
    assert "line 2: '#DIV/0!'" in refusal(read, "d.ods", content)
    expected = {"g": ["a", "a"], "x": [None, 1.125], "y": [1.125, 1.125]}
    assert read("d.ods", content, missing="#DIV/0!") == expected
