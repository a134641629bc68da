"""Tasks carried out. Only this part of the pipeline imports pandas."""

import gc
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import feather

from asprinted.analyses.coefficients import model_result
from asprinted.analyses.descriptives.summary import summarise_data
from asprinted.analyses.descriptives.tables import describe
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.grids.curve_test import run_curve_test
from asprinted.analyses.grids.family import run_family
from asprinted.analyses.grids.grid import run_grid
from asprinted.analyses.run import analyse, run_analyses
from asprinted.arrays import granted_threads
from asprinted.data.build import Builder
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.estimators.batch import fit_one
from asprinted.model.spec import Spec
from asprinted.pipeline.files import replacing, write
from asprinted.pipeline.tasks import DRAWING, Task, Work, shard_size
from asprinted.records import DataFacts, DataSummary, Description, Findings, GridResult, ModelResult
from asprinted.study.grids import Grid
from asprinted.study.models import Model
from asprinted.study.standard_errors import Independent
from asprinted.variance.draws import Division, divided
from asprinted.variance.registry import infer

SECTIONS = {
    "grid": ("grids", "grid"),
    "joint": ("grids", "grid"),
    "family": ("families", "family"),
    "describe": ("descriptives", "table"),
}
LARGE = 10**6
CHANGED = UserError(
    "a data file, or asprinted itself, changed during the run", "Run the same command again."
)


def compute(work: Work, tasks: Iterable[Task]) -> None:
    pa.set_cpu_count(granted_threads())  # It would follow OMP_NUM_THREADS, which is one.
    builder = Builder(work.project, work.study, work.mentioned.__contains__)
    loaded: dict[str, Dataset] = {}
    for task in tasks:
        name = work.dataset_of(task)
        if task.kind == "load":
            _store(work, task, builder(name))
            continue
        if name not in loaded:
            loaded = {name: builder.built.get(name) or stored_data(work, name)}
        if task.kind in DRAWING:
            _draw_part(work, task, loaded[name])
            continue
        # A library's warning would be lost in a batch run, so each becomes a note.
        with warnings.catch_warnings(record=True) as caught, divided(_drawn(work, task)):
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", DeprecationWarning)
            result = _result(work, task, loaded[name])
        notes = dict.fromkeys(f"A library warned: {warning.message}" for warning in caught)
        noted = result.model_copy(update={"notes": (*result.notes, *notes)})
        write(work.product(task), noted.model_dump_json())
        if loaded[name].frame.size > LARGE:
            gc.collect()  # A sample's memos refer back to it, and hold its arrays until this runs.


def _draw_part(work: Work, task: Task, data: Dataset) -> None:
    """Only the draws are kept. A mistake in the model is left for its own task to report."""
    model, division = work.study.models[task.name], Division(task.part, task.parts)
    with suppress(UserError):
        fitted = FittedModel(fit_one(data, Spec.in_study(work.study, task.name)))
        with divided(division):
            for se in fitted.spec.se if task.kind == "draws" else ():
                if hasattr(se, "reps"):
                    infer(fitted.fit, se).coefficients()
            for analysis in model.analyses if task.kind == "shuffles" else ():
                if analysis.type == "permutation":
                    analyse(fitted.under(Independent(type="hc0")), analysis)
    with replacing(work.product(task)) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **division.made)


def _drawn(work: Work, task: Task) -> Division | None:
    """The draws that other jobs have made for the task's model."""
    kinds = DRAWING.values() if task.kind in DRAWING.values() else ()
    keys = [work.key(Task(kind, task.name)) for kind in kinds]
    known = {}
    for path in (path for key in keys for path in (work.folder / "store").glob(f"{key}.*.npz")):
        with np.load(path) as blocks:
            known.update(blocks)
    return Division(known=known) if known else None


def _result(
    work: Work, task: Task, data: Dataset
) -> DataSummary | Description | ModelResult | Findings | GridResult:
    study = work.study
    if task.kind == "summary":
        return summarise_data(data, work.variables(task.name))
    section, noun = SECTIONS.get(task.kind, ("models", "model"))
    try:
        if task.kind == "describe":
            return describe(data, study.descriptives[task.name])
        model = study.models[work.model_of(task)]
        if task.kind == "family":
            return _family(work, task, data)
        spec = Spec.in_study(study, work.model_of(task))
        if task.kind == "grid":
            size = shard_size(study, task.name)
            return run_grid(
                data, spec, study.grids[task.name], task.part * size, (task.part + 1) * size
            )
        fit = fit_one(data, spec)
        if task.kind == "joint":
            return _joint_test(FittedModel(fit), study.grids[task.name])
        if task.kind == "diagnose":
            return run_analyses(fit, model.analyses, model.audit)
        return model_result(fit)
    except UserError as error:
        subject = f"{noun} '{task.name}'"
        raise study.origin.blame(error, section, task.name, subject=subject) from None


def _joint_test(model: FittedModel, grid: Grid) -> Findings:
    """Where it comes with the audit and not by name, it may be left out."""
    try:
        return Findings(found={"joint_test": run_curve_test(model, grid)})
    except UserError as error:
        cause = f"the joint test of the curve cannot be made: {error.cause}"
        if grid.joint_test:
            raise UserError(cause, "Remove `joint_test`.", about="joint_test") from None
        return Findings(found={}, notes=(f"The audit leaves out joint_test: {error.cause}.",))


def _family(work: Work, task: Task, data: Dataset) -> Findings:
    study, first = work.study, work.dataset_of(task)
    models = {name: study.models[name] for name in study.members(task.name)}

    def fitted(name: str, model: Model) -> FittedModel:
        own = data if model.data == first else stored_data(work, model.data)
        return FittedModel(fit_one(own, Spec.in_study(study, name)))

    members = ((name, fitted(name, model)) for name, model in models.items())
    shared = all(model.data == first for model in models.values())
    return Findings(found={"family": run_family(members, study.families[task.name], shared)})


def _store(work: Work, task: Task, data: Dataset) -> None:
    if any(work.checksum(file) != work.checksums[file] for file in work.data_files(task.name)):
        raise CHANGED
    # NaN stays a value, not a null, so that reading maps the file and copies nothing.
    columns = {
        name: pa.array(column, from_pandas=column.dtype != float)
        for name, column in data.frame.items()
    }
    table = pa.table(columns, metadata={"facts": data.facts.model_dump_json()})
    with replacing(work.product(task)) as scratch:
        feather.write_feather(table, scratch, "uncompressed", chunksize=max(len(table), 1))


def stored_data(work: Work, name: str) -> Dataset:
    path: Path = work.product(Task("load", name))
    if not path.exists():
        raise CHANGED
    table = feather.read_table(path, memory_map=True)
    facts = DataFacts.model_validate_json(table.schema.metadata[b"facts"])
    return Dataset(table.to_pandas(split_blocks=True), facts)
