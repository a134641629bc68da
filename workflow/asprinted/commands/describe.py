"""`asprinted describe`: a file's columns, as a study would read them."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from asprinted.columns.values import is_binary
from asprinted.data.dataset import Dataset
from asprinted.data.read.files import read_file
from asprinted.errors import UserError, listing, quoted, unknown
from asprinted.study.datasets import DataSet
from asprinted.study.source import StudyFile
from asprinted.study.validation import validated
from asprinted.wording import counted, with_labels

HEADER = ("Column", "Type", "Missing", "Distinct", "Values", "Label")
COUNTS = ("Missing", "Distinct")


def main(file: str, reading: Mapping[str, object]) -> int:
    """Print each column of a file with its type and values, as a study would read it."""
    keys = validated(DataSet, StudyFile("", "", {"file": file, **reading}))
    path, obstacle = existing_file(file), ""
    try:
        data = read_file(path, keys, wanted=lambda name: True, is_used=lambda name: True)
    except UserError as error:
        data = read_file(path, keys, wanted=lambda name: True, is_used=lambda name: False)
        obstacle = f"A study stops if it uses this column, and perhaps others of text:\n  {error}"
    print(f"{file}: {counted(len(data.frame), 'row')}, {counted(len(data.names), 'column')}\n")
    print(_aligned([HEADER, *(_row(data, name) for name in data.names)]))
    for note in filter(None, (*data.facts.notes, obstacle)):
        print(f"\n{with_labels(note, str)}")
    return 0


def existing_file(file: str) -> Path:
    """Give the path of a file named on the command line, or refuse it with the nearest name."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise unknown("file", file, (str(p) for p in sorted(path.parent.glob("*")) if p.is_file()))
    return path


def _row(data: Dataset, name: str) -> tuple[str, ...]:
    label = data.facts.labels.get(name, "")
    if name not in data.frame:
        return name, "unreadable", "", "", "", label
    column = data.frame[name]
    present = column.dropna()
    distinct = present.nunique()
    if isinstance(column.dtype, pd.CategoricalDtype):
        kind, values = "text", ", ".join(map(quoted, column.cat.categories[:3]))
        if distinct > 3:
            values += ", …"
    else:
        kind = "0/1" if distinct == 2 and is_binary(present.to_numpy()) else "number"
        values = f"{present.min():.10g} to {present.max():.10g}" if distinct else ""
    codes = [f"{code} {text}" for code, text in data.value_labels(name).items()]
    label = f"{label} ({listing(codes, 4)})".strip() if codes else label
    return name, kind, f"{len(column) - len(present):,}", f"{distinct:,}", values, label


def _aligned(rows: list[tuple[str, ...]]) -> str:
    """A label's control characters are left out, since a terminal would act on them."""
    plain = [["".join(filter(str.isprintable, cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*plain, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if heading in COUNTS else cell.ljust(width)
            for cell, width, heading in zip(row, widths, HEADER, strict=True)
        ).rstrip()
        for row in plain
    )
