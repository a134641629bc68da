"""Stored results: a file for each task, named by its key, in the folder of the job that made it."""

import shutil
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from asprinted.pipeline.files import digest, write
from asprinted.pipeline.jobs import STAMP, Job
from asprinted.pipeline.stamps import read_stamp
from asprinted.pipeline.study_run import StudyRun
from asprinted.pipeline.tasks import Task, TaskKind
from asprinted.records import Record

Stored = TypeVar("Stored", bound=Record)
SUFFIXES = {"data": "arrow", "draws": "npz", "shuffles": "npz"}


class Store:
    """The results of one study's tasks."""

    def __init__(self, run: StudyRun, jobs: Sequence[Job]) -> None:
        self.run = run
        self.root = run.project.root
        self._folders = {task: job.outputs[0] for job in jobs for task in job.tasks}

    @cached_property
    def key(self) -> str:
        """A hash of every result that is published, in the study's own order."""
        study = self.run.study
        sections = (study.data, study.models, study.grids, study.families, study.combinations)
        order = [list(section) for section in sections]
        published = (task for task in self._folders if task.kind not in SUFFIXES)
        return digest(order, sorted((task.name, task.key(self.run)) for task in published))

    def tasks(self, kind: TaskKind, name: str | None = None) -> list[Task]:
        """The tasks of one kind, or only those about `name`."""
        return [task for task in self._folders if task.kind == kind and name in (None, task.name)]

    def path(self, task: Task) -> Path:
        """The file of the task's result."""
        suffix = SUFFIXES.get(task.kind, "json")
        return self.root / self._folders[task] / f"{task.key(self.run)}.{suffix}"

    def save(self, task: Task, result: Record) -> None:
        """Write the task's result."""
        write(self.path(task), result.model_dump_json())

    def read(self, task: Task, record: type[Stored]) -> Stored:
        """The task's result."""
        return record.model_validate_json(self.path(task).read_bytes())

    def read_all(
        self, kind: TaskKind, names: Iterable[str], record: type[Stored]
    ) -> dict[str, Stored]:
        """The results of one kind in the order of `names`, less those that have no such task."""
        tasks = {task.name: task for task in self.tasks(kind)}
        return {name: self.read(tasks[name], record) for name in names if name in tasks}

    def reuse(self, job: Job) -> list[Task]:
        """Copy in the job's results that an earlier run left intact, and give the other tasks."""
        wanted = {self.path(task).name: self.path(task) for task in job.tasks}
        current = {self.root / folder for folder in self._folders.values()}
        for folder in set((self.root / job.outputs[0]).parent.glob("*")) - current:
            stamp = read_stamp(folder / STAMP)
            for file in stamp.files:
                if Path(file).name in wanted and stamp.is_intact(self.root, file):
                    shutil.copyfile(self.root / file, wanted.pop(Path(file).name))
        return [task for task in job.tasks if self.path(task).name in wanted]
