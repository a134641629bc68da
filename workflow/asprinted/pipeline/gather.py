"""Stored results read back: the table of numbers, the grids, and all that a report needs."""

from collections.abc import Iterator
from typing import TypeVar

from asprinted.errors import UserError
from asprinted.numbers import Address, Numbers, addressed
from asprinted.pipeline.files import read
from asprinted.pipeline.tasks import Kind, Work, versions
from asprinted.records import (
    DataSummary,
    Description,
    Findings,
    GridFindings,
    GridResult,
    GridRow,
    ModelResult,
    Record,
)
from asprinted.report.results import Results
from asprinted.study.project import decode
from asprinted.study.study import ProseFile
from asprinted.verdicts.verdict import Verdicts

Stored = TypeVar("Stored", bound=Record)
VERDICTS = "verdicts.json"
GRID_FINDINGS = "grids.json"


def stored(work: Work, kind: Kind, record: type[Stored]) -> dict[str, Stored]:
    return {t.name: record.model_validate_json(read(work.product(t))) for t in work.tasks(kind)}


def gather_findings(work: Work) -> dict[str, Findings]:
    """By model, grid or family. What came with a fit or a grid stands before what was asked."""
    unasked = [
        {name: model.findings for name, model in stored(work, "fit", ModelResult).items()},
        GridFindings.model_validate_json(read(work.folder / GRID_FINDINGS)).grids,
    ]
    sources = [{name: Findings(found=found) for name, found in one.items()} for one in unasked]
    kinds: tuple[Kind, ...] = ("diagnose", "joint", "family")
    merged: dict[str, Findings] = {}
    for source in (*sources, *(stored(work, kind, Findings) for kind in kinds)):
        for name, more in source.items():
            own = merged.get(name, Findings(found={}))
            merged[name] = Findings(found=own.found | more.found, notes=own.notes + more.notes)
    return merged


def gather_numbers(work: Work) -> Numbers:
    numbers: Numbers = {}
    findings = gather_findings(work)
    for name, model in stored(work, "fit", ModelResult).items():
        for se, terms in model.coefficients.items():
            numbers.update(addressed(name, "coef", se, terms))
        numbers.update(addressed(name, "fit", "", {"": model.statistics}))
        numbers.update(_found(name, findings.pop(name)))
    for name, found in findings.items():
        numbers.update(_found(name, found))
    for name, summary in stored(work, "summary", DataSummary).items():
        numbers.update(addressed(name, "summary", "", summary.numbers))
    for name, described in stored(work, "describe", Description).items():
        numbers.update(addressed(name, work.study.descriptives[name].type, "", described.numbers))
    return numbers


def _found(name: str, findings: Findings) -> Iterator[tuple[Address, float]]:
    for analysis, finding in findings.found.items():
        yield from addressed(name, analysis, "", finding.numbers)


def gather_grids(work: Work) -> dict[str, list[GridRow]]:
    grids: dict[str, list[GridRow]] = {name: [] for name in work.study.grids}
    for task in work.tasks("grid"):
        grids[task.name] += GridResult.model_validate_json(read(work.product(task))).rows
    return grids


def gather_verdicts(work: Work) -> Verdicts:
    return Verdicts.model_validate_json(read(work.folder / VERDICTS))


def gather_results(work: Work) -> Results:
    return Results(
        name=work.name,
        study=work.study,
        numbers=gather_numbers(work),
        models=stored(work, "fit", ModelResult),
        findings=gather_findings(work),
        grids=gather_grids(work),
        data=stored(work, "summary", DataSummary),
        verdicts=gather_verdicts(work),
        checksums=work.checksums,
        versions=versions(),
        descriptions=stored(work, "describe", Description),
        prose=_prose(work),
    )


def _prose(work: Work) -> str:
    prose = work.study.prose
    if not isinstance(prose, ProseFile):
        return prose or ""
    try:
        return decode(work.project.existing(prose.file).read_bytes(), prose.file)
    except UserError as error:
        raise work.study.origin.blame(error, "prose") from None
