"""Tasks carried out, with a function for each kind. This is where the pipeline imports pandas."""

import gc
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from pyarrow import feather

from asprinted.analyses.coefficients import model_result
from asprinted.analyses.descriptives.summary import summarise_data
from asprinted.analyses.descriptives.tables import describe
from asprinted.analyses.diagnostics import permutation
from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.grids.curve_test import run_curve_test
from asprinted.analyses.grids.family import run_family
from asprinted.analyses.grids.grid import run_grid
from asprinted.analyses.run import run_analyses
from asprinted.arrays import Array, granted_threads
from asprinted.data.build import Builder
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.estimators.batch import fit_one
from asprinted.model.fit import Fit
from asprinted.model.spec import Spec
from asprinted.pipeline.files import replacing
from asprinted.pipeline.store import Store
from asprinted.pipeline.tasks import Task, TaskKind, shard_size
from asprinted.records import DataFacts, DataSummary, Description, Findings, GridResult, ModelResult
from asprinted.study.fields import Options
from asprinted.study.standard_errors import Bootstrap
from asprinted.variance import bootstrap
from asprinted.variance.draws import Share

Result = DataSummary | Description | ModelResult | Findings | GridResult
LARGE = 10**6


def compute_tasks(store: Store, tasks: Iterable[Task]) -> None:
    """Carry out each task, and write its result to the store."""
    pa.set_cpu_count(granted_threads())  # It would follow OMP_NUM_THREADS, which is one.
    worker = Worker(store)
    for task in {store.path(task): task for task in tasks}.values():
        TASKS[task.kind](worker, task)
        if worker.data(task.datasets[0]).frame.size > LARGE:
            gc.collect()  # A sample's memos refer back to it, and hold its arrays until this runs.


class Worker:
    """What the tasks of one job share: the store, and the data set that they are on."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.run = store.run
        self.study = store.run.study
        self._loaded: dict[str, Dataset] = {}

    @cached_property
    def builder(self) -> Builder:
        """What reads the columns in use from the study's files, and runs its steps."""
        return Builder(self.run.project, self.study, wanted=lambda column: False)

    def data(self, name: str) -> Dataset:
        """The data set as this job built it, or else as the `load` job stored it."""
        if name not in self._loaded:
            self._loaded = {name: self.builder.built.get(name) or self._stored(name)}
        return self._loaded[name]

    def _stored(self, name: str) -> Dataset:
        (task,) = self.store.tasks("data", name)
        table = feather.read_table(self.store.path(task).resolve(strict=True), memory_map=True)
        facts = DataFacts.model_validate_json(table.schema.metadata[b"facts"])
        frame = table.to_pandas(split_blocks=True)
        if not table.num_columns:  # Arrow then keeps no count of the rows.
            frame = frame.reindex(range(int(table.schema.metadata[b"rows"])))
        return Dataset(frame, facts)

    def fit(self, model: str) -> Fit:
        """The model of that name, fitted."""
        return fit_one(self.data(self.study.models[model].data), Spec.in_study(self.study, model))

    def resampled(self, model: str) -> Fit:
        """The model fitted, with the draws that `resample` jobs have made for it."""
        fit, draws = self.fit(model), dict[Options, Array]()
        kinds: dict[TaskKind, Sequence[Options]] = {
            "draws": _bootstraps(fit),
            "shuffles": self.study.models[model].permutations,
        }
        for kind, asked in kinds.items():
            shares = []
            for task in self.store.tasks(kind, model):
                with np.load(self.store.path(task)) as arrays:
                    shares.append(list(arrays.values()))
            # No draws were stored for what cannot be drawn, so its own task reports the mistake.
            for options, parts in zip(asked, zip(*shares, strict=False), strict=False):
                draws[options] = np.concatenate([part for part in parts if len(part)])
        return replace(fit, draws=draws) if draws else fit

    @contextmanager
    def recording(self, task: Task, section: str, noun: str) -> Iterator[Callable[[Result], None]]:
        """Give the function that stores the task's result, and blame errors on its line.

        A library's warning would be lost in a batch run, so each becomes a note of the result.
        """

        def record(result: Result) -> None:
            notes = dict.fromkeys(f"A library warned: {warning.message}" for warning in caught)
            self.store.save(task, result.model_copy(update={"notes": (*result.notes, *notes)}))

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.simplefilter("ignore", DeprecationWarning)
            try:
                yield record
            except UserError as error:
                subject = f"{noun} '{task.name}'"
                raise self.study.origin.blame(error, section, task.name, subject=subject) from None


def _load(worker: Worker, task: Task) -> None:
    run, data = worker.run, worker.builder(task.name)
    if any(run.fingerprint(f).sha256 != run.checksums[f] for f in run.data_files(task.name)):
        raise UserError("a data file changed during the run", "Run the same command again.")
    # NaN stays a value, not a null, so that reading maps the file and copies nothing.
    columns = {
        name: pa.array(column, from_pandas=column.dtype != float)
        for name, column in data.frame.items()
    }
    metadata = {"facts": data.facts.model_dump_json(), "rows": str(len(data.frame))}
    table = pa.table(columns, metadata=metadata)
    with replacing(worker.store.path(task)) as scratch:
        feather.write_feather(table, scratch, "uncompressed", chunksize=max(len(table), 1))


def _summarise(worker: Worker, task: Task) -> None:
    with worker.recording(task, "data", "data set") as record:
        names, right_sides = worker.run.variables(task.name), worker.run.right_sides(task.name)
        record(summarise_data(worker.data(task.name), names, right_sides))


def _describe(worker: Worker, task: Task) -> None:
    table = worker.study.descriptives[task.name]
    with worker.recording(task, "descriptives", "table") as record:
        record(describe(worker.data(table.data), table))


def _bootstraps(fit: Fit) -> list[Bootstrap]:
    return [se for se in fit.spec.se if isinstance(se, Bootstrap)]


def _draw_bootstraps(worker: Worker, task: Task) -> None:
    share, drawn = Share(task.part, task.parts), []
    with suppress(UserError):
        fit = worker.fit(task.name)
        drawn = [bootstrap.draw(fit, se, share) for se in _bootstraps(fit)]
    _save_draws(worker, task, drawn)


def _draw_permutations(worker: Worker, task: Task) -> None:
    share, drawn = Share(task.part, task.parts), []
    with suppress(UserError):
        model, tests = (
            FittedModel(worker.fit(task.name)),
            worker.study.models[task.name].permutations,
        )
        drawn = [permutation.draw(model, options, share) for options in tests]
    _save_draws(worker, task, drawn)


def _save_draws(worker: Worker, task: Task, drawn: list[Array]) -> None:
    with replacing(worker.store.path(task)) as scratch, scratch.open("wb") as file:
        np.savez(file, *drawn, allow_pickle=False)


def _fit(worker: Worker, task: Task) -> None:
    with worker.recording(task, "models", "model") as record:
        record(model_result(worker.resampled(task.name)))


def _analyse(worker: Worker, task: Task) -> None:
    model = worker.study.models[task.name]
    with worker.recording(task, "models", "model") as record:
        record(run_analyses(worker.resampled(task.name), model.analyses, model.audit))


def _test_family(worker: Worker, task: Task) -> None:
    study, on_one_dataset = worker.study, len(task.datasets) == 1
    with worker.recording(task, "families", "family") as record:
        members = ((name, FittedModel(worker.fit(name))) for name in study.members(task.name))
        finding = run_family(members, study.families[task.name], on_one_dataset)
        record(Findings(found={"family": finding}))


def _fit_shard(worker: Worker, task: Task) -> None:
    grid, size = worker.study.grids[task.name], shard_size(worker.study, task.name)
    with worker.recording(task, "grids", "grid") as record:
        data, base = worker.data(task.datasets[0]), Spec.in_study(worker.study, grid.like)
        record(run_grid(data, base, grid, task.part * size, (task.part + 1) * size))


def _test_curve(worker: Worker, task: Task) -> None:
    """A joint test that comes with the audit, and not by name, may be left out with a note."""
    grid = worker.study.grids[task.name]
    with worker.recording(task, "grids", "grid") as record:
        model = FittedModel(worker.fit(grid.like))
        try:
            record(Findings(found={"joint_test": run_curve_test(model, grid)}))
        except UserError as error:
            if grid.joint_test:
                cause = f"the joint test of the curve cannot be made: {error.cause}"
                raise UserError(cause, "Remove `joint_test`.", about="joint_test") from None
            record(Findings(found={}, notes=(f"The audit leaves out joint_test: {error.cause}.",)))


TASKS: dict[TaskKind, Callable[[Worker, Task], None]] = {
    "data": _load,
    "summary": _summarise,
    "table": _describe,
    "draws": _draw_bootstraps,
    "shuffles": _draw_permutations,
    "fit": _fit,
    "analyses": _analyse,
    "family": _test_family,
    "grid": _fit_shard,
    "joint": _test_curve,
}
