"""The report as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from asprinted.records import Chart
from asprinted.report.blocks import Cell, Curve, Figures, Table
from asprinted.report.opening import opening
from asprinted.report.results import Results
from asprinted.report.sections import sections

Drawer = Callable[[Sequence[Chart | Curve]], list[bytes]]
MARKS = {"match": "✓", "explained": "≈", "differs": "✗"}


class IndexEntry(NamedTuple):
    name: str
    title: str
    source: str
    replication: str
    summary: str


def report_html(results: Results, draw: Drawer) -> str:
    """`draw` turns the charts into SVG."""
    parts = sections(results)
    blocks = [block for section in parts for block in section.blocks]
    charts = [chart for block in blocks if isinstance(block, Figures) for chart in block.charts]
    images = {
        id(chart): "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
        for chart, svg in zip(charts, draw(charts), strict=True)
    }
    return _template("report.html").render(
        title=results.title,
        source=results.study.source,
        opening=opening(results),
        sections=parts,
        image=lambda chart: images[id(chart)],
    )


def index_html(studies: Sequence[IndexEntry]) -> str:
    return _template("index.html").render(title="Replication reports", studies=studies)


def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("asprinted.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(marks=MARKS, at_point=_at_point, column_widths=_column_widths)
    return environment.get_template(name)


def _at_point(cell: Cell) -> tuple[str, str]:
    """A number's text before its decimal point, and from there on."""
    whole = re.match(r"[^\d.]*[\d,]*", cell.text)
    cut = whole.end() if whole else 0
    return cell.text[:cut], cell.text[cut:]


def _column_widths(table: Table) -> dict[int, tuple[float, float]]:
    """For each column, the room that its numbers need on either side of the point, in digits."""
    widths: dict[int, tuple[float, float]] = {}
    for row in (row for group in table.body for row in group):
        for index, cell in enumerate(row):
            if cell.numeric:
                whole, rest = _at_point(cell)
                left, right = widths.get(index, (0, 0))
                after = _width(rest) + 0.8 * len(cell.stars) + 2 * bool(cell.mark)
                widths[index] = max(left, _width(whole)), round(max(right, after), 1)
    return widths


def _width(text: str) -> float:
    return round(sum(0.6 if mark in ".,()" else 1 if mark.isdigit() else 1.4 for mark in text), 1)
