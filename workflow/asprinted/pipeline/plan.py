"""A run's plan: the studies as they stood when it began, and their jobs.

Making a plan writes nothing. A run saves it as it starts, and its jobs read that copy, so a study
may be edited while they work.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from asprinted.collation import collated
from asprinted.pipeline.files import WORK, Fingerprint, digest, write
from asprinted.pipeline.jobs import PROJECT, PROJECT_JOBS, Job, study_jobs
from asprinted.pipeline.stamps import is_current
from asprinted.pipeline.store import Store
from asprinted.pipeline.study_run import StudyRun
from asprinted.pipeline.versions import computing_key, reporting_key
from asprinted.records import Record
from asprinted.study.load import load_study
from asprinted.study.project import Project, Settings

SAVED_PLAN = WORK / ".plan.json"


class PlanRecord(Record):
    """A plan as JSON. `studies` gives each one's file and text.

    `forced` holds the first output of each job that the user forced, which may reuse nothing.
    """

    settings: Settings
    studies: dict[str, tuple[str, str]]
    fingerprints: dict[str, Fingerprint]
    jobs: list[Job]
    forced: tuple[str, ...] = ()


class Plan:
    """The jobs of a project, and what each one's outputs must have been made from."""

    def __init__(self, root: Path, record: PlanRecord, runs: Mapping[str, StudyRun]) -> None:
        self.root = root
        self.record = record
        self.project = Project(root, record.settings)
        self._runs = dict(runs)
        self._by_study = collated((job.study, job) for job in record.jobs)
        self._stores: dict[str, Store] = {}

    @classmethod
    def of(cls, project: Project) -> Self:
        """Read and check the project's studies, and pack their work into jobs."""
        known: dict[str, Fingerprint] = {}
        with suppress(OSError, ValidationError):
            known = cls.saved(project.root).record.fingerprints
        files = project.study_files()
        runs = {name: StudyRun(project, name, project.study(files[name]), known) for name in files}
        record = PlanRecord.model_construct(
            settings=project.settings,
            studies={name: (files[name], run.study.origin.text) for name, run in runs.items()},
            fingerprints={
                f: found for run in runs.values() for f, found in run.fingerprints.items()
            },
            jobs=[*(job for run in runs.values() for job in study_jobs(run)), *PROJECT_JOBS],
        )
        return cls(project.root, record, runs)

    @classmethod
    def saved(cls, root: Path) -> Self:
        """The plan of the run that is at work, or of the last one."""
        return cls(root, PlanRecord.model_validate_json((root / SAVED_PLAN).read_bytes()), {})

    def save(self, forced: Iterable[str]) -> None:
        """Write the plan where its jobs will read it."""
        record = self.record.model_copy(update={"forced": tuple(forced)})
        write(self.root / SAVED_PLAN, record.model_dump_json())

    @property
    def studies(self) -> list[str]:
        """The names of the studies."""
        return list(self.record.studies)

    @property
    def runs(self) -> list[StudyRun]:
        """Every study, parsed."""
        return list(map(self.run, self.studies))

    def run(self, study: str) -> StudyRun:
        """The study of that name, which is parsed only when a job needs it."""
        if study not in self._runs:
            file, text = self.record.studies[study]
            known = self.record.fingerprints
            self._runs[study] = StudyRun(self.project, study, load_study(text, file), known)
        return self._runs[study]

    def store(self, study: str) -> Store:
        """Where the results of that study's tasks are."""
        if study not in self._stores:
            self._stores[study] = Store(self.run(study), self.jobs(study))
        return self._stores[study]

    def jobs(self, study: str, *rules: str) -> list[Job]:
        """The study's jobs of these rules, or of every rule if none is named."""
        return [job for job in self._by_study[study] if job.rule in rules or not rules]

    def is_forced(self, job: Job) -> bool:
        """Whether the user forced the job, so that it must not reuse earlier results."""
        return any(output in self.record.forced for output in job.outputs)

    def key(self, job: Job) -> str:
        """A hash of all that the job's outputs depend on."""
        if job.study == PROJECT:
            compared = (self.jobs(study, "compare")[0] for study in self.studies)
            return digest(reporting_key(), [(one.study, self.key(one)) for one in compared])
        run = self.run(job.study)
        if job.tasks:
            return digest([task.key(run) for task in job.tasks])
        computed = self.store(job.study).key
        if job.rule in ("collect", "verify"):
            return computed
        software = computing_key() if job.rule == "compare" else reporting_key()
        return digest(software, computed, run.study.origin.text, run.checksums)

    def is_current(self, job: Job) -> bool:
        """Whether the job's outputs are whole, and were made from the study as it stands."""
        return is_current(self.root, job.stamp, self.key(job))
