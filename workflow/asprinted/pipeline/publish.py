"""Reports written to their files."""

from collections.abc import Sequence
from pathlib import Path

from asprinted.pipeline.files import digest, read, write
from asprinted.pipeline.gather import gather_results, gather_verdicts
from asprinted.pipeline.tasks import Work, code_key
from asprinted.records import Chart
from asprinted.report.blocks import Curve
from asprinted.report.html import IndexEntry, index_html, report_html
from asprinted.report.pdf import to_pdf


def write_html(work: Work, path: Path) -> None:
    write(path, report_html(gather_results(work), lambda charts: _drawn(work, charts)))


def _drawn(work: Work, charts: Sequence[Chart | Curve]) -> list[bytes]:
    """A figure is drawn again only when its own data or words change."""
    folder = work.folder / "figures"
    paths = [folder / f"{digest(code_key(), chart.model_dump_json())}.svg" for chart in charts]
    for chart, path in zip(charts, paths, strict=True):
        if not path.exists():
            from asprinted.report.draw import to_svg

            write(path, to_svg(chart))
    for unused in set(folder.glob("*")) - set(paths):
        unused.unlink()
    return [path.read_bytes() for path in paths]


def write_pdf(path: Path) -> None:
    write(path, to_pdf(read(path.with_suffix(".html"))))


def write_index(works: Sequence[Work], path: Path) -> None:
    entries = []
    for work in works:
        study, verdicts = work.study, gather_verdicts(work)
        title, source = study.title or work.name, study.source or ""
        entries.append(
            IndexEntry(work.name, title, source, verdicts.replication, verdicts.in_brief())
        )
    write(path, index_html(entries))
