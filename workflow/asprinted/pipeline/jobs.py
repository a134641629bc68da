"""Tasks packed into Snakemake jobs. Starting a job costs a second, so cheap tasks share one."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from asprinted.pipeline.files import WORK, checksum, digest
from asprinted.pipeline.tasks import COMPUTING, SHARD, Kind, Task, Work, code_key

INDEX = "index"
JOB_SECONDS = 20.0
BYTES_PER_VALUE = 6
BASE_MEMORY_MB = 600
MOST_THREADS = 4
AUDIT_ANALYSES = 11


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
    tasks = work.tasks("load") + work.tasks("summary")
    load = _sized(work, Job(name, "load", reads=tuple(work.data_files(*work.datasets))), tasks)
    computing = [
        _sized(work, Job(name, f"{kind}_{index}", (load.receipt,)), batch)
        for kind in COMPUTING
        for index, batch in enumerate(_batches(work, kind), 1)
    ]
    files = (
        f"{results}/numbers.csv",
        *(f"{results}/grids/{grid}.csv" for grid in work.study.grids),
    )
    collect = Job(name, "collect", tuple(job.receipt for job in (load, *computing)), outputs=files)
    printed = tuple(work.printed_files)
    compare = Job(name, "compare", (collect.receipt,), printed, (f"{results}/verdicts.csv",))
    html = Job(name, "html", (compare.receipt,), outputs=(f"reports/{name}.html",))
    pdf = Job(name, "pdf", (html.receipt,), outputs=(f"reports/{name}.pdf",))
    return [load, *computing, collect, compare, html, pdf]


def index_job(studies: list[str]) -> Job:
    after = tuple(Job(study, "compare").receipt for study in studies)
    return Job(INDEX, INDEX, after, outputs=("reports/index.html",))


def job_key(work: Work, job: Job) -> str:
    """A hash of all that the job's results depend on."""
    if job.tasks:
        return digest([work.key(task) for task in job.tasks])
    kinds: tuple[Kind, ...] = ("summary", *COMPUTING)
    computed = [(task, work.key(task)) for kind in kinds for task in work.tasks(kind)]
    if job.stage == "collect":
        return digest(code_key(), computed)
    return digest(code_key(), computed, work.study.origin.text, work.checksums)


def receipt_text(key: str, job: Job, root: Path) -> str:
    """It covers the outputs too, so one that was edited or checked out is made again."""
    return digest(key, [checksum(root / output, root) for output in job.outputs])


def _batches(work: Work, kind: Kind) -> Iterator[list[Task]]:
    batch: list[Task] = []
    seconds = 0.0
    for task in sorted(work.tasks(kind), key=work.dataset_of):
        cost = _seconds(work, task)
        if batch and seconds + cost > JOB_SECONDS:
            yield batch
            batch, seconds = [], 0.0
        batch.append(task)
        seconds += cost
    if batch:
        yield batch


def _sized(work: Work, job: Job, tasks: list[Task]) -> Job:
    heavy = sum(_seconds(work, task) for task in tasks) > 1
    memory = BASE_MEMORY_MB + 4 * 8 * max(_values(work, task) for task in tasks) / 2**20
    return job._replace(
        tasks=tuple(tasks), threads=MOST_THREADS if heavy else 1, mem_mb=int(memory)
    )


def _values(work: Work, task: Task) -> float:
    """Roughly how many values the task's data hold, from the size of their files."""
    paths = map(work.project.locate, work.data_files(work.dataset_of(task)))
    return sum(path.stat().st_size for path in paths if path.is_file()) / BYTES_PER_VALUE


def _seconds(work: Work, task: Task) -> float:
    """A rough cost. It decides only how tasks are packed, never a result."""
    one_fit = 5e-8 * _values(work, task)
    if task.kind in ("load", "summary"):
        return 2 * one_fit
    model = work.study.models[work.model_of(task)]
    draws = sum(getattr(se, "reps", 0) for se in model.se)
    one_fit *= (1 + draws / 40) if model.estimator.type == "ols" else 5 * (1 + draws)
    if task.kind == "family":
        return one_fit * len(work.study.members(task.name))
    if task.kind in ("grid", "joint"):
        return one_fit + min(work.study.grids[task.name].size, SHARD) * (5e-4 + one_fit / 100)
    analyses = len(model.analyses) + AUDIT_ANALYSES * model.audit
    return one_fit * (1 + 4 * analyses * (task.kind == "diagnose"))
