"""What each job does. A stage imports its heavy libraries only when it has work to do."""

from collections.abc import Callable

from asprinted.analyses.grids.indicators import grid_findings
from asprinted.numbers import estimates_to_csv, numbers_to_csv, to_csv
from asprinted.pipeline.compare import verdicts_of
from asprinted.pipeline.files import write
from asprinted.pipeline.gather import GRID_FINDINGS, VERDICTS, gather_grids, gather_numbers, stored
from asprinted.pipeline.jobs import Job
from asprinted.pipeline.tasks import COMPUTING, DRAWING, Work
from asprinted.records import GridFindings, GridRow, ModelResult


def run_tasks(work: Work, job: Job) -> None:
    if todo := [task for task in job.tasks if not work.product(task).exists()]:
        from asprinted.pipeline.compute import compute

        compute(work, todo)


def collect(work: Work, job: Job) -> None:
    numbers, estimates, *grids = (work.project.root / output for output in job.outputs)
    study, fits, found = work.study, stored(work, "fit", ModelResult), {}
    for path, (name, rows) in zip(grids, gather_grids(work).items(), strict=True):
        write(path, to_csv(GridRow._fields, rows))
        grid = study.grids[name]
        model, fit = study.models[grid.like], fits[grid.like]
        found[name] = grid_findings(grid, rows, model, fit, 1 - study.level)
    write(work.folder / GRID_FINDINGS, GridFindings(grids=found).model_dump_json())
    for path in set((numbers.parent / "grids").glob("*.csv")) - set(grids):
        path.unlink()
    write(numbers, numbers_to_csv(gather_numbers(work)))
    write(estimates, estimates_to_csv(fits))


def compare(work: Work, job: Job) -> None:
    verdicts = verdicts_of(work)
    write(work.folder / VERDICTS, verdicts.model_dump_json())
    write(work.project.root / job.outputs[0], verdicts.to_csv())


def html(work: Work, job: Job) -> None:
    from asprinted.pipeline.publish import write_html

    write_html(work, work.project.root / job.outputs[0])


def pdf(work: Work, job: Job) -> None:
    from asprinted.pipeline.publish import write_pdf

    write_pdf(work.project.root / job.outputs[0])


def export(work: Work, job: Job) -> None:
    from asprinted.pipeline.publish import write_exports

    write_exports(work, work.project.root / job.outputs[0])


STAGES: dict[str, Callable[[Work, Job], None]] = {
    **dict.fromkeys(["load", *DRAWING, *COMPUTING], run_tasks),
    "collect": collect,
    "compare": compare,
    "html": html,
    "pdf": pdf,
    "export": export,
}
