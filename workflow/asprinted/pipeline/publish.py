"""Reports written to their files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from asprinted.numbers import to_csv
from asprinted.pipeline.files import digest, read, write
from asprinted.pipeline.gather import gather_results, gather_verdicts
from asprinted.pipeline.jobs import exported
from asprinted.pipeline.tasks import Work, code_key
from asprinted.records import Chart
from asprinted.report.blocks import Curve
from asprinted.report.exports import Recipe, drawn_from, exports
from asprinted.report.formats.html import IndexEntry, index_html, report_html
from asprinted.report.formats.pdf import to_pdf


def write_html(work: Work, path: Path) -> None:
    write(path, report_html(gather_results(work), lambda charts: _drawn(work, charts)))


def _drawn(work: Work, charts: Sequence[Chart | Curve]) -> list[bytes]:
    """A figure is drawn again only when its own data or words change."""
    recipes = [Recipe(drawn_from(chart), ("svg",), partial(_svg, chart)) for chart in charts]
    return [svg for (svg,) in _memoised(work.folder / "figures", recipes)]


def _svg(chart: Chart | Curve) -> list[bytes]:
    from asprinted.report.figures.draw import to_svg

    return [to_svg(chart)]


def _memoised(folder: Path, recipes: Sequence[Recipe]) -> list[list[bytes]]:
    """Each recipe's files, made only if the folder lacks them. It keeps no others."""
    stored = []
    for recipe in recipes:
        key = digest(code_key(), recipe.source)
        stored.append([folder / f"{key}.{suffix}" for suffix in recipe.suffixes])
        if not all(map(Path.exists, stored[-1])):
            for path, content in zip(stored[-1], recipe.make(), strict=True):
                write(path, content)
    for unused in set(folder.glob("*")).difference(*stored):
        unused.unlink()
    return [[path.read_bytes() for path in paths] for paths in stored]


def write_exports(work: Work, listing: Path) -> None:
    """Only files that the last list names are removed, so a user's own beside them are safe."""
    wanted = exports(gather_results(work))
    made = _memoised(work.folder / "exports", [export.recipe for export in wanted])
    files = {
        f"{export.stem}.{suffix}": (export.title, content)
        for export, contents in zip(wanted, made, strict=True)
        for suffix, content in zip(export.recipe.suffixes, contents, strict=True)
    }
    for path in set(exported(listing)) - {listing.parent / file for file in files}:
        path.unlink(missing_ok=True)
    for file, (_, content) in files.items():
        path = listing.parent / file
        if not path.is_file() or path.read_bytes() != content:
            write(path, content)
    write(listing, to_csv(["file", "title"], ((file, title) for file, (title, _) in files.items())))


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
