"""A run's plan, made before any job: the studies checked, and the stale jobs marked."""

import fcntl
import os
import shutil
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from asprinted.errors import UserError
from asprinted.pipeline.files import SCRATCH, WORK, read, write
from asprinted.pipeline.jobs import INDEX, Job, index_job, receipt_text, study_jobs
from asprinted.pipeline.messages import clear_errors
from asprinted.pipeline.snapshot import Snapshot, key_of
from asprinted.pipeline.tasks import Work
from asprinted.study.project import Project

# Names a study file that is run by itself, outside the project's list.
ALONE = "ASPRINTED_STUDY"


def is_stale(root: Path, job: Job, works: dict[str, Work]) -> bool:
    """Judged by content alone: times can be set back, and Snakemake's records deleted."""
    receipt, expected = root / job.receipt, receipt_text(key_of(job, works), job, root)
    products = (works[job.study].product(task) for task in job.tasks)
    return not (receipt.exists() and read(receipt) == expected and all(map(Path.exists, products)))


@dataclass(frozen=True)
class Plan:
    """The project stays locked for as long as `lock` is open."""

    root: Path
    works: dict[str, Work]
    jobs: list[Job]
    lock: IO[bytes]

    def is_stale(self, job: Job) -> bool:
        return is_stale(self.root, job, self.works)

    def prune(self) -> None:
        """Remove the intermediates that no job of this plan uses."""
        for name, work in self.works.items():
            jobs = [job for job in self.jobs if job.study == name]
            # A user's rule may have made a data file since the plan was drawn up.
            current = Work(work.project, name, work.study)
            used = {current.product(task) for job in jobs for task in job.tasks}
            used |= {self.root / file for job in jobs for file in (job.order, job.receipt)}
            patterns = ("store/*", "*.order", "*.done")
            for path in {path for pattern in patterns for path in work.folder.glob(pattern)} - used:
                path.unlink()


def make_plan(root: Path) -> Plan:
    alone = os.environ.get(ALONE)
    project = Project.at(root).with_only(alone) if alone else Project.at(root)
    files = project.study_files()
    works = {name: Work(project, name, project.study(file)) for name, file in files.items()}
    lock = _locked(root)
    # First, since on a full disk this may make the room that the rest needs.
    clear_errors(root)
    if not alone:
        _sweep(root, works)
    if not (root / WORK / ".gitignore").exists():
        write(root / WORK / ".gitignore", "# These files hold rows of the data.\n*\n")
    for work in works.values():
        _ = work.checksums  # A file outside the project is refused here, with its line.
    jobs = [job for work in works.values() for job in study_jobs(work)] + [index_job(list(works))]
    plan = Plan(root, works, jobs, lock)
    texts = {name: (files[name], work.study.origin.text) for name, work in works.items()}
    Snapshot(texts, jobs).save(root)
    for job in jobs:
        if plan.is_stale(job) or not (root / job.order).exists():
            # Snakemake passes over a newer input whose content is the same.
            write(root / job.order, str(time.time_ns()))
            # Older than the order, even where a copy or a wrong clock dated the results ahead.
            (root / job.receipt).touch()
            os.utime(root / job.receipt, (1, 1))
    return plan


def _sweep(root: Path, studies: Collection[str]) -> None:
    """Remove what killed jobs left half written, and the intermediates of studies that are gone."""
    for folder in (root / WORK).glob("[!.]*/"):
        if folder.name not in (*studies, INDEX) and not folder.is_symlink():
            shutil.rmtree(folder)
    for folder in (root / WORK, root / "reports", *(root / "results" / name for name in studies)):
        for scratch in folder.rglob(SCRATCH):
            scratch.unlink()


def _locked(root: Path) -> IO[bytes]:
    """The system frees this lock when the process dies, so a killed run never blocks the next."""
    (root / WORK).mkdir(parents=True, exist_ok=True)
    lock = (root / WORK / ".lock").open("ab")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise UserError("another run is at work in this project", "Wait for it to end.") from None
    return lock
