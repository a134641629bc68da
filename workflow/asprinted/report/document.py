"""The whole report: its prose and sections, and the exhibits in the order of their numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from asprinted.records import Chart
from asprinted.report.blocks import Block, Figures, Section, SpecificationCurve, TypesetTable
from asprinted.report.findings import every_exhibit
from asprinted.report.prose import Exhibit, ProseReader, as_block
from asprinted.report.results import Results
from asprinted.report.sections import sections


@dataclass(frozen=True)
class Document:
    """The report's sections in order, and the prose's numbers by the names of their macros."""

    sections: list[Section]
    macros: dict[str, str]

    @property
    def tables(self) -> list[TypesetTable]:
        """The tables that have a caption, in the order of their numbers."""
        return [item for item in _in(self.sections) if isinstance(item, TypesetTable)]

    @property
    def charts(self) -> list[Chart | SpecificationCurve]:
        """The figures, in the order of their numbers."""
        return [item for item in _in(self.sections) if not isinstance(item, TypesetTable)]


def document(results: Results) -> Document:
    """Arrange the results as a report. An exhibit that the prose places leaves its usual section,
    and one that it mentions is always shown.
    """
    usual = sections(results)
    if not results.prose.strip():
        return Document(usual, {})
    known: dict[str, dict[str, Exhibit]] = {"table": {}, "figure": {}}
    for item in (*_in(usual), *_exhibits(every_exhibit(results))):
        known["table" if isinstance(item, TypesetTable) else "figure"].setdefault(item.name, item)
    reading = ProseReader(results, known)
    overview = Section("Overview", list(reading.blocks()))
    shown = set(map(id, _in([overview, *usual])))
    unshown = {id(item): item for item in reading.mentioned if id(item) not in shown}
    overview.blocks.extend(map(as_block, unshown.values()))
    placed = set(map(id, _in([overview])))
    rest = [Section(section.title, list(_without(section.blocks, placed))) for section in usual]
    return Document([overview, *(section for section in rest if section.blocks)], reading.macros)


def _in(parts: Iterable[Section]) -> Iterator[Exhibit]:
    return _exhibits(block for section in parts for block in section.blocks)


def _exhibits(blocks: Iterable[Block]) -> Iterator[Exhibit]:
    for block in blocks:
        if isinstance(block, Figures):
            yield from block.charts
        elif isinstance(block, TypesetTable) and block.name:
            yield block


def _without(blocks: Iterable[Block], placed: set[int]) -> Iterator[Block]:
    for block in blocks:
        if not isinstance(block, Figures):
            if id(block) not in placed:
                yield block
        elif charts := tuple(chart for chart in block.charts if id(chart) not in placed):
            yield Figures(charts)
