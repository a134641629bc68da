"""A study's printed numbers, each at the address of ours."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from asprinted.conventions import CONVENTIONS
from asprinted.data.read.separators import find_separator
from asprinted.errors import UserError
from asprinted.numbers import Address, Numbers
from asprinted.study.project import Project, decode
from asprinted.study.published import Published
from asprinted.study.study import Study
from asprinted.verdicts.read.directory import Directory
from asprinted.verdicts.read.laid_out import read_table
from asprinted.verdicts.read.printed import Printed, parse_printed


@dataclass(frozen=True)
class Entry:
    """A printed number, the address of ours, where it is printed, and why a gap is accepted."""

    address: Address
    printed: Printed
    where: str = ""
    accept: str = ""


def entries(
    project: Project, study: Study, numbers: Numbers, label: Callable[[str], str]
) -> list[Entry]:
    """Read every printed number of a study: its pasted tables, and then its `published` entries."""
    directory, found = Directory(numbers), list[Entry]()
    rmse = {name: CONVENTIONS[model.convention].rmse for name, model in study.models.items()}

    def text_of(file: str) -> str:
        return decode(project.existing(file).read_bytes(), file)

    place: tuple[str | int, ...] = ()
    try:
        for name, table in study.tables.items():
            if table.published:
                place = ("tables", name, "published")
                cells = read_table(
                    text_of(table.published), table.published, table.models, directory, label, rmse
                )
                found += [Entry(at, printed, f"{name}, {column}") for column, at, printed in cells]
        pasted = len(found)
        for index, item in enumerate(study.published):
            place = ("published", index)
            found += _from_file(text_of(item.file), item, directory) if item.file else ()
            for statistic, typed in item.figures.items():
                address = directory.find({**dict(item), "statistic": statistic})
                found.append(
                    Entry(address, parse_printed(typed), item.where or "", item.accept or "")
                )
    except UserError as error:
        raise study.origin.blame(error, *place) from None
    return _with_acceptances(found[:pasted], found[pasted:])


def _with_acceptances(pasted: list[Entry], listed: list[Entry]) -> list[Entry]:
    """A pasted cell has no room for `accept`, so an entry that repeats the cell speaks for it."""

    def key(entry: Entry) -> tuple[Address, float, float]:
        return entry.address, entry.printed.value, entry.printed.unit

    reasons, cells = {key(e): e.accept for e in listed if e.accept}, set(map(key, pasted))
    accepted = [replace(entry, accept=reasons.get(key(entry), "")) for entry in pasted]
    return accepted + [entry for entry in listed if not (entry.accept and key(entry) in cells)]


def _from_file(text: str, item: Published, directory: Directory) -> Iterator[Entry]:
    separator = find_separator(text.splitlines()[:1])
    reader = csv.DictReader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
    )
    reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
    for row in reader:
        try:
            if None in row or not {"model", "statistic", "printed"} <= row.keys():
                advice = "Give the columns model, term, statistic and printed; quote a 1,234."
                raise UserError("this row does not fit the header", advice)
            if any((cells := {name: (cell or "").strip() for name, cell in row.items()}).values()):
                where, accept = cells.get("where") or item.where, cells.get("accept") or item.accept
                yield Entry(
                    directory.find(cells),
                    parse_printed(cells["printed"]),
                    where or "",
                    accept or "",
                )
        except UserError as error:
            raise UserError(
                error.cause, error.advice, file=str(item.file), line=reader.line_num
            ) from None
