"""A study's printed numbers, each at the address of ours."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from asprinted.errors import UserError, unknown
from asprinted.numbers import Address, Numbers
from asprinted.study.project import Project, decode
from asprinted.study.study import Study
from asprinted.verdicts.printed import Printed, parse_printed

KINDS = ("model", "analysis", "standard error", "term", "statistic")


@dataclass(frozen=True)
class Entry:
    address: Address
    printed: Printed
    where: str = ""
    accept: str = ""


class Directory:
    """Finds addresses as people type them, and says which part of a wrong one is wrong."""

    def __init__(self, numbers: Numbers) -> None:
        self.children: dict[tuple[str, ...], dict[str, str]] = {}
        for address in numbers:
            for depth, name in enumerate(address):
                self.children.setdefault(address[:depth], {})[name] = name

    def find(self, typed: Mapping[str, str | None]) -> Address:
        """`analysis` defaults to coef with a term and to fit without, and `se` to the first."""
        found: tuple[str, ...] = ()
        for field, kind in zip(Address._fields, KINDS, strict=True):
            known, name = self.children.get(found, {}), typed.get(field) or ""
            if not name and field == "analysis":
                name = "coef" if typed.get("term") else "fit"
            elif not name and field in ("se", "term") and (field == "se" or len(known) == 1):
                name = next(iter(known))
            if name not in known:
                alike = {_loosely(other): other for other in known}
                if _loosely(name) not in alike:
                    place = f" of {' / '.join(filter(None, found))}" if found else ""
                    raise unknown(f"{kind}{place} called", name, filter(None, known))
                name = alike[_loosely(name)]
            found = (*found, name)
        return Address(*found)


def _loosely(name: str) -> str:
    plain = "".join(name.split()).replace("`", "").replace("**", "^")
    return ":".join(sorted(plain.split(":")))


def entries(project: Project, study: Study, numbers: Numbers) -> list[Entry]:
    directory, found = Directory(numbers), list[Entry]()
    for index, item in enumerate(study.published):
        try:
            if item.file:
                text = decode(project.existing(item.file).read_bytes(), item.file)
                found += _from_file(text, item.file, directory, item.where or "", item.accept or "")
            for statistic, typed in item.figures.items():
                address = directory.find({**dict(item), "statistic": statistic})
                found.append(
                    Entry(address, parse_printed(typed), item.where or "", item.accept or "")
                )
        except UserError as error:
            raise study.origin.blame(error, "published", index) from None
    return found


def _from_file(
    text: str, file: str, directory: Directory, where: str, accept: str
) -> Iterator[Entry]:
    reader = csv.DictReader(io.StringIO(text, newline=""), skipinitialspace=True)
    for row in reader:
        try:
            if None in row or not {"model", "statistic", "printed"} <= row.keys():
                advice = "Give the columns model, term, statistic and printed; quote a 1,234."
                raise UserError("this row does not fit the header", advice)
            if any(row.values()):
                printed = parse_printed(row["printed"] or "")
                place, reason = row.get("where") or where, row.get("accept") or accept
                yield Entry(directory.find(row), printed, place, reason)
        except UserError as error:
            raise UserError(error.cause, error.advice, file=file, line=reader.line_num) from None
