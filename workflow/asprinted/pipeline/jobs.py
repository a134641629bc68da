"""Tasks packed into Snakemake jobs. Starting a job costs a second, so cheap tasks share one."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from asprinted.pipeline.costs import BASE_MEMORY_MB, memory_mb, seconds
from asprinted.pipeline.files import WORK, checksum, digest
from asprinted.pipeline.tasks import COMPUTING, DRAWING, Kind, Task, Work, code_key

INDEX = "index"
JOB_SECONDS = 20.0
SHORT_SECONDS = 10.0
MOST_PARTS = 200
MOST_THREADS = 4
EXPORTED = re.compile(r"^((?:tables/|figures/)?[\w.-]+\.[a-z]+),", re.MULTILINE)


class Job(NamedTuple):
    """Snakemake runs it when its `order` file is newer than its `receipt`.

    `after` are other jobs' receipts, `reads` the user's files, and `outputs` the public results.
    """

    study: str
    name: str
    after: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()
    threads: int = 1
    mem_mb: int = BASE_MEMORY_MB

    @property
    def stage(self) -> str:
        return self.name.partition("_")[0]

    @property
    def order(self) -> str:
        return (WORK / self.study / f"{self.name}.order").as_posix()

    @property
    def receipt(self) -> str:
        return (WORK / self.study / f"{self.name}.done").as_posix()


def study_jobs(work: Work) -> list[Job]:
    name, results = work.name, f"results/{work.name}"
    tasks = work.tasks("load") + work.tasks("summary") + work.tasks("describe")
    load = _sized(work, Job(name, "load", reads=tuple(work.data_files(*work.datasets))), tasks)
    computing, drawn = list[Job](), dict[str, list[str]]()
    for index, task in enumerate(_parts_of_draws(work), 1):
        computing.append(_sized(work, Job(name, f"{task.kind}_{index}", (load.receipt,)), [task]))
        drawn.setdefault(task.name, []).append(computing[-1].receipt)
    for kind in COMPUTING:
        for index, batch in enumerate(_batches(work, kind), 1):
            draws = (receipt for task in batch for receipt in drawn.get(work.model_of(task), ()))
            after = (load.receipt, *(draws if kind in DRAWING.values() else ()))
            computing.append(_sized(work, Job(name, f"{kind}_{index}", after), batch))
    computing = _sharing_cores(work, computing)
    files = (
        f"{results}/numbers.csv",
        f"{results}/estimates.csv",
        *(f"{results}/grids/{grid}.csv" for grid in work.study.grids),
    )
    collect = Job(name, "collect", tuple(job.receipt for job in (load, *computing)), outputs=files)
    printed = tuple(work.printed_files)
    compare = Job(name, "compare", (collect.receipt,), printed, (f"{results}/verdicts.csv",))
    compare = compare._replace(mem_mb=load.mem_mb)  # The explainer refits.
    html = Job(name, "html", (compare.receipt,), outputs=(f"reports/{name}.html",))
    pdf = Job(name, "pdf", (html.receipt,), outputs=(f"reports/{name}.pdf",))
    export = Job(name, "export", (html.receipt,), outputs=(f"reports/{name}/files.csv",))
    return [load, *computing, collect, compare, html, pdf, export]


def index_job(studies: list[str]) -> Job:
    after = tuple(Job(study, "compare").receipt for study in studies)
    return Job(INDEX, INDEX, after, outputs=("reports/index.html",))


def job_key(work: Work, job: Job) -> str:
    """A hash of all that the job's results depend on."""
    if job.tasks:
        return digest([work.key(task) for task in job.tasks])
    kinds: tuple[Kind, ...] = ("summary", "describe", *COMPUTING)
    computed = [(task, work.key(task)) for kind in kinds for task in work.tasks(kind)]
    if job.stage == "collect":
        return digest(code_key(), computed)
    return digest(code_key(), computed, work.study.origin.text, work.checksums)


def receipt_text(key: str, job: Job, root: Path) -> str:
    """It covers the outputs too, so one that was edited or checked out is made again."""
    files = [root / output for output in job.outputs]
    files += exported(files[0]) if job.stage == "export" else []
    return digest(key, [checksum(file, root) for file in files])


def exported(listing: Path) -> list[Path]:
    """The files that an export wrote, by its own list. Which they are depends on the results."""
    text = listing.read_text("utf-8", "replace") if listing.is_file() else ""
    return [listing.parent / file for file in EXPORTED.findall(text)]


def _parts_of_draws(work: Work) -> Iterator[Task]:
    for name, kind in itertools.product(work.study.models, DRAWING):
        parts = min(int(seconds(work, Task(kind, name)) / JOB_SECONDS), MOST_PARTS)
        yield from (Task(kind, name, part, parts) for part in range(parts) if parts > 1)


def _batches(work: Work, kind: Kind) -> Iterator[list[Task]]:
    batch: list[Task] = []
    total = 0.0
    for task in sorted(work.tasks(kind), key=work.dataset_of):
        cost = seconds(work, task)
        if batch and total + cost > JOB_SECONDS:
            yield batch
            batch, total = [], 0.0
        batch.append(task)
        total += cost
    if batch:
        yield batch


def _sharing_cores(work: Work, jobs: list[Job]) -> list[Job]:
    """Short jobs gain more from running side by side than from threads."""
    costs = [sum(seconds(work, task) for task in job.tasks) for job in jobs]

    def is_threaded(job: Job, cost: float) -> bool:
        # Most of a grid's time is Python's, which threads do not share.
        return cost > 0.8 * sum(costs) or (cost > SHORT_SECONDS and job.stage != "grid")

    pairs = zip(jobs, costs, strict=True)
    return [job if is_threaded(job, cost) else job._replace(threads=1) for job, cost in pairs]


def _sized(work: Work, job: Job, tasks: list[Task]) -> Job:
    heavy = sum(seconds(work, task) for task in tasks) > 0.5
    memory = max(memory_mb(work, task) for task in tasks)
    return job._replace(tasks=tuple(tasks), threads=MOST_THREADS if heavy else 1, mem_mb=memory)
