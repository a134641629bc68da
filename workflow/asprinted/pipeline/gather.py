"""Stored results read back: the table of numbers, the grids, and all that a report needs."""

from typing import TypeVar

from asprinted.numbers import Numbers, addressed
from asprinted.pipeline.files import read
from asprinted.pipeline.tasks import Kind, Work, versions
from asprinted.records import DataSummary, Findings, GridResult, GridRow, ModelResult, Record
from asprinted.report.results import Results
from asprinted.verdicts.verdict import Verdicts

Stored = TypeVar("Stored", bound=Record)
VERDICTS = "verdicts.json"


def stored(work: Work, kind: Kind, record: type[Stored]) -> dict[str, Stored]:
    return {t.name: record.model_validate_json(read(work.product(t))) for t in work.tasks(kind)}


def gather_findings(work: Work) -> dict[str, Findings]:
    """Each model's analyses, after the findings that came with its fit."""
    asked, merged = stored(work, "diagnose", Findings), {}
    for name, model in stored(work, "fit", ModelResult).items():
        own = asked.get(name, Findings(found={}))
        merged[name] = Findings(found=model.findings | own.found, notes=own.notes)
    return merged


def gather_numbers(work: Work) -> Numbers:
    numbers: Numbers = {}
    findings = gather_findings(work)
    for name, model in stored(work, "fit", ModelResult).items():
        for se, terms in model.coefficients.items():
            numbers.update(addressed(name, "coef", se, terms))
        numbers.update(addressed(name, "fit", "", {"": model.statistics}))
        for analysis, finding in findings[name].found.items():
            numbers.update(addressed(name, analysis, "", finding.numbers))
    for name, summary in stored(work, "summary", DataSummary).items():
        numbers.update(addressed(name, "summary", "", summary.numbers))
    return numbers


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
    )
