"""Tasks carried out. Only this part of the pipeline imports pandas."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
from pyarrow import feather

from asprinted.analyses.coefficients import model_result
from asprinted.analyses.grid import run_grid
from asprinted.analyses.run import run_analyses
from asprinted.analyses.summary import summarise_data
from asprinted.data.build import Builder
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.estimators.fitting import fit_one
from asprinted.estimators.spec import Spec
from asprinted.pipeline.files import replacing, write
from asprinted.pipeline.tasks import SHARD, Task, Work
from asprinted.records import DataFacts, DataSummary, Findings, GridResult, ModelResult

CHANGED = UserError("a data file changed during the run", "Run the same command again.")


def compute(work: Work, tasks: Iterable[Task]) -> None:
    builder = Builder(work.project, work.study, work.mentioned.__contains__)
    loaded: dict[str, Dataset] = {}
    for task in tasks:
        name = work.dataset_of(task)
        if task.kind == "load":
            _store(work, task, builder(name))
            continue
        if name not in loaded:
            loaded = {name: builder.built.get(name) or stored_data(work, name)}
        # A library's warning would be lost in a batch run, so each becomes a note.
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", DeprecationWarning)
            result = _result(work, task, loaded[name])
        notes = dict.fromkeys(f"A library warned: {warning.message}" for warning in caught)
        noted = result.model_copy(update={"notes": (*result.notes, *notes)})
        write(work.product(task), noted.model_dump_json())


def _result(
    work: Work, task: Task, data: Dataset
) -> DataSummary | ModelResult | Findings | GridResult:
    study = work.study
    if task.kind == "summary":
        return summarise_data(data, work.variables(task.name))
    model = study.models[work.model_of(task)]
    section = "grid" if task.kind == "grid" else "model"
    try:
        spec = Spec.of(model, study.level, study.seed)
        if task.kind == "grid":
            start = task.part * SHARD
            return run_grid(data, spec, study.grids[task.name], start, start + SHARD)
        fit = fit_one(data, spec)
        return model_result(fit) if task.kind == "fit" else run_analyses(fit, model.analyses)
    except UserError as error:
        subject = f"{section} '{task.name}'"
        raise study.origin.blame(error, f"{section}s", task.name, subject=subject) from None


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
