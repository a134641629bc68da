"""A study tried on its data without the draws that it asks for: only its mistakes count."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from asprinted.analyses.coefficients import model_result
from asprinted.analyses.descriptives.summary import summarise_data
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.grids.grid import run_grid
from asprinted.analyses.run import analyse
from asprinted.data.build import Builder
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.estimators.batch import fit_one
from asprinted.formula.tree import Name
from asprinted.labels import Labels
from asprinted.model.spec import Spec
from asprinted.numbers import Numbers, addressed
from asprinted.pipeline.tasks import Work
from asprinted.records import DataSummary
from asprinted.study.analyses.diagnostics import LeaveOneOut, Permutation
from asprinted.study.published import Published
from asprinted.study.standard_errors import Bootstrap, Cluster, Independent, StandardError, Wild
from asprinted.variance.registry import infer
from asprinted.verdicts.read.entries import entries
from asprinted.wording import counted


@dataclass
class Rehearsal:
    """`left` says what was not tried. Of `numbers` only the addresses mean anything."""

    work: Work
    errors: list[UserError] = field(default_factory=list)
    left: dict[str, None] = field(default_factory=dict)
    numbers: Numbers = field(default_factory=dict)
    untried: set[tuple[str, str]] = field(default_factory=set)
    summaries: list[DataSummary] = field(default_factory=list)
    printed: int = 0

    @contextmanager
    def trying(self, *path: str, noun: str = "") -> Iterator[None]:
        try:
            yield
        except UserError as error:
            subject = noun and f"{noun} '{path[1]}'"
            self.errors.append(self.work.study.origin.blame(error, *path, subject=subject))


def rehearse(work: Work) -> Rehearsal:
    found, builder = Rehearsal(work), Builder(work.project, work.study, work.mentioned.__contains__)
    with warnings.catch_warnings(action="ignore"):
        for name in work.datasets:
            with found.trying("data", name):
                _try_data(found, name, builder(name))
    if not found.errors:
        with found.trying("published"):
            _try_printed(found)
    return found


def _try_data(found: Rehearsal, dataset: str, data: Dataset) -> None:
    study, before = found.work.study, len(found.errors)
    for name in (name for name, model in study.models.items() if model.data == dataset):
        with found.trying("models", name, noun="model"):
            _try_model(found, name, data)
    if len(found.errors) == before:
        summary = summarise_data(data, found.work.variables(dataset))
        found.summaries.append(summary)
        found.numbers.update(addressed(dataset, "summary", "", summary.numbers))


def _try_model(found: Rehearsal, name: str, data: Dataset) -> None:
    study = found.work.study
    model = study.models[name]
    spec = Spec.in_study(study, name)
    columns = (*spec.also, *(Name(column) for se in spec.se for column in se.columns))
    fit = fit_one(data, replace(spec, se=tuple(map(_without_draws, spec.se)), also=columns))
    for se in spec.se:
        if isinstance(se, Wild):
            infer(fit, se.model_copy(update={"reps": 2}))  # It refuses some kinds of model.
        if isinstance(se, Wild | Bootstrap):
            found.left["bootstrap draws"] = None
    result, fitted = model_result(fit), FittedModel(fit)
    findings = dict(result.findings)
    for analysis in model.analyses:
        with found.trying("models", name, noun="model"):
            if isinstance(analysis, Permutation | LeaveOneOut):
                data.require(filter(None, [analysis.by, *getattr(analysis, "within", ())]))
                found.untried.add((name, analysis.label))
                found.left[analysis.type] = None
            else:
                findings[analysis.label] = analyse(fitted, analysis)
    if model.audit:
        found.left["the audit"] = None
    for label, terms in result.coefficients.items():
        found.numbers.update(addressed(name, "coef", label, terms))
    found.numbers.update(addressed(name, "fit", "", {"": result.statistics}))
    for label, finding in findings.items():
        found.numbers.update(addressed(name, label, "", finding.numbers))
    for title in (title for title, grid in study.grids.items() if grid.like == name):
        with found.trying("grids", title, noun="grid"):
            run_grid(data, spec, study.grids[title], 0, 0)
            found.left["the fits of grids"] = None
    for title in (title for title in study.families if name in study.members(title)):
        with found.trying("families", title, noun="family"):
            fit.index(study.families[title].term or fitted.treatment)


def _without_draws(se: StandardError) -> StandardError:
    """An error of the same name that needs the same columns, and so has the same addresses."""
    if not isinstance(se, Wild | Bootstrap):
        return se
    if se.by:
        return Cluster(type="cluster", by=se.by, name=se.label, small=se.small)
    return Independent(type="robust", name=se.label, small=se.small)


def _try_printed(found: Rehearsal) -> None:
    study = found.work.study
    tried = {(address.model, address.analysis) for address in found.numbers}
    later = {*study.grids, *study.families, *study.tables, *study.descriptives}
    later |= {name for name, model in study.models.items() if model.audit}

    def must_wait(item: Published) -> bool:
        at = (str(item.model), str(item.analysis))
        return bool(item.analysis) and at not in tried and (at in found.untried or at[0] in later)

    # An empty entry keeps the others in their places, from which an error takes its line.
    now = [Published.model_construct() if must_wait(item) else item for item in study.published]
    waiting = sum(len(item.figures) for item in study.published if must_wait(item))
    labels = Labels(study.labels, found.summaries)
    try:
        ready = study.model_copy(update={"published": tuple(now)})
        found.printed = len(entries(found.work.project, ready, found.numbers, labels))
    except UserError as error:
        # A file's rows are read together, so one that must wait holds up the rest.
        names = [*later, *(label for _, label in found.untried)]
        excuses = [f"called '{name}'" for name in names] + [f"analysis of {n} " for n in later]
        if error.file == study.origin.file or not any(text in error.cause for text in excuses):
            raise
        found.left[f"printed numbers from {error.file}, line {error.line} on"] = None
    if waiting:
        found.left[counted(waiting, "printed number")] = None
