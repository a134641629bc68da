"""The report as one HTML file that needs nothing else."""

import base64
import itertools
import re
from collections.abc import Callable, Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from asprinted.records import Chart
from asprinted.report.blocks import Row, SpecificationCurve
from asprinted.report.document import document
from asprinted.report.figures.alt_text import alternative_text
from asprinted.report.opening import opening
from asprinted.report.prose import Exhibit, prose_html
from asprinted.report.results import Results
from asprinted.report.tables import layout
from asprinted.study.study import Study
from asprinted.verdicts.verdict import Verdicts
from asprinted.verification.outcome import Verification
from asprinted.wording import format_number

MARKS = {"match": "✓", "explained": "≈", "differs": "✗"}


def report_html(
    results: Results,
    verification: Verification,
    draw: Callable[[Chart | SpecificationCurve], bytes],
) -> str:
    """Write the study's report as one HTML page. `draw` turns a chart into SVG."""
    report = document(results)
    images = {id(chart): draw(chart) for chart in report.charts}
    names = {
        id(exhibit): f"{kind} {number}"
        for kind, exhibits in (("Table", report.tables), ("Figure", report.charts))
        for number, exhibit in enumerate(exhibits, 1)
    }

    def anchor(exhibit: Exhibit) -> str:
        return names[id(exhibit)].lower().replace(" ", "-")

    def link(exhibit: Exhibit) -> str:
        return f'<a href="#{anchor(exhibit)}">{names[id(exhibit)]}</a>'

    return _template("report.html").render(
        title=results.title,
        source=results.study.source,
        opening=opening(results, report.tables),
        verification=verification,
        sections=report.sections,
        has_curve=any(isinstance(chart, SpecificationCurve) for chart in report.charts),
        name_of=lambda exhibit: names.get(id(exhibit), ""),
        anchor_of=anchor,
        image=lambda c: "data:image/svg+xml;base64," + base64.b64encode(images[id(c)]).decode(),
        filter_of=lambda c: (
            _filter(c, images[id(c)].decode()) if isinstance(c, SpecificationCurve) else None
        ),
        prose_html=lambda block: Markup(prose_html(block, link)),
    )


def index_html(studies: Iterable[tuple[str, Study, Verdicts]]) -> str:
    """Write the page that lists the project's reports, from each one's name, study and verdicts."""
    return _template("index.html").render(title="Replication reports", studies=studies)


def _template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("asprinted.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        marks=MARKS, layout=layout, alternative_text=alternative_text, rows_under=_rows_under
    )
    environment.filters.update(coded=_coded, breakable=_breakable)
    return environment.get_template(name)


def _filter(curve: SpecificationCurve, svg: str) -> dict[str, object]:
    """What the page's script needs. `box` is the panels' edges, in per cent of the picture."""
    width, height = map(float, re.findall(r'viewBox="0 0 (\S+) (\S+)"', svg)[0])
    outlines = " ".join(re.findall(r'id="panel-\w+">\s*<path d="([^"]+)"', svg))
    points = list(map(float, re.findall(r"[\d.]+", outlines)))
    across, down = [x / width for x in points[::2]], [y / height for y in points[1::2]]
    return {
        "box": [round(100 * end(edges), 3) for edges in (across, down) for end in (min, max)],
        "estimates": list(map(format_number, curve.estimates)),
        "clear": [int(low * high > 0) for low, high in zip(curve.low, curve.high, strict=True)],
        "choices": [[axis, list(options.items())] for axis, options in curve.choices.items()],
    }


def _rows_under(group: list[Row], index: int) -> int:
    """How many rows stand beneath this one and share its label."""
    return len(list(itertools.takewhile(lambda row: row[0].stands_for, group[index + 1 :])))


def _coded(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _breakable(text: str) -> Markup:
    """A long name may break, best after an underscore, so that it never widens its table."""
    most = layout.LONGEST_WORD
    cut = re.sub(
        rf"\S{{{most + 1},}}",
        lambda word: "\0".join(re.findall(rf".{{1,{most - 1}}}[_:/.(-]|.{{1,{most}}}", word[0])),
        text,
    )
    return Markup("<wbr>").join(cut.split("\0"))
