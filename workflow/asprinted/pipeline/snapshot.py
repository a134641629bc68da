"""The studies and jobs as they stood when the run began. Jobs read this, never the live files."""

import json
from dataclasses import dataclass
from pathlib import Path

from asprinted.pipeline.files import WORK, digest, read, write
from asprinted.pipeline.jobs import INDEX, Job, job_key
from asprinted.pipeline.tasks import Task, Work
from asprinted.study.load import load_study
from asprinted.study.project import Project

FILE = WORK / ".plan.json"


@dataclass(frozen=True)
class Snapshot:
    """`studies` holds each study's file name and text."""

    studies: dict[str, tuple[str, str]]
    jobs: list[Job]

    def save(self, root: Path) -> None:
        write(root / FILE, json.dumps([self.studies, self.jobs]))

    @classmethod
    def load(cls, root: Path) -> "Snapshot":
        studies, jobs = json.loads(read(root / FILE))
        listed = [Job(*fields) for fields in jobs]
        return cls(
            studies, [job._replace(tasks=tuple(map(Task._make, job.tasks))) for job in listed]
        )

    def work(self, project: Project, name: str) -> Work:
        file, text = self.studies[name]
        return Work(project, name, load_study(text, file))


def key_of(job: Job, works: dict[str, Work]) -> str:
    if job.study == INDEX:
        return digest([(name, job_key(work, job)) for name, work in works.items()])
    return job_key(works[job.study], job)
