"""One job, run from its start to its receipt."""

from pathlib import Path

from asprinted.errors import UserError
from asprinted.pipeline.files import write
from asprinted.pipeline.gather import gather_verdicts
from asprinted.pipeline.jobs import INDEX, Job, receipt_text
from asprinted.pipeline.snapshot import Snapshot, key_of
from asprinted.pipeline.stages import STAGES
from asprinted.pipeline.tasks import Work
from asprinted.study.project import Project
from asprinted.wording import counted

CHECK, PACKAGE = "check", "package"


def run_planned(root: Path, number: str) -> None:
    """Run the job of that number in the snapshot, or the check, or the packing."""
    project, snapshot = Project.at(root), Snapshot.load(root)
    job = None if number in (CHECK, PACKAGE) else snapshot.jobs[int(number)]
    names = list(snapshot.studies) if job is None or job.study == INDEX else [job.study]
    works = {name: snapshot.work(project, name) for name in names}
    if number == PACKAGE:
        from asprinted.pipeline.archive import write_archive

        write_archive(project, list(works.values()))
    elif job is None:
        check(list(works.values()))
    else:
        run_job(root, job, works)


def run_job(root: Path, job: Job, works: dict[str, Work]) -> None:
    # Taken first: if a file changes while the job runs, the receipt must not vouch for it.
    key = key_of(job, works)
    if job.study == INDEX:
        from asprinted.pipeline.publish import write_index

        write_index(list(works.values()), root / job.outputs[0])
    else:
        STAGES[job.stage](works[job.study], job)
    write(root / job.receipt, receipt_text(key, job, root))


def check(works: list[Work]) -> None:
    failures = [
        f"{work.name}: {line}" for work in works for line in gather_verdicts(work).failures()
    ]
    if failures:
        count = counted(len(failures), "printed number is", "printed numbers are")
        advice = "Mend the study, or record what you found with `accept: REASON`."
        raise UserError(f"{count} neither matched nor accepted", "\n  ".join([*failures, advice]))
