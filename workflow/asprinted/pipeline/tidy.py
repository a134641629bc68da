"""Intermediate files that no run needs any more."""

import shutil
from pathlib import Path

from asprinted.pipeline.files import SCRATCH, WORK
from asprinted.pipeline.jobs import PROJECT
from asprinted.pipeline.plan import Plan

COMPUTING_RULES = ("load", "describe", "resample", "fit", "grid", "diagnose")


def remove_scratch_files(plan: Plan) -> None:
    """Remove what killed jobs left half written."""
    results = (plan.root / "results" / study for study in plan.studies)
    for folder in (plan.root / WORK, plan.root / "reports", plan.root / "dist", *results):
        for scratch in folder.rglob(SCRATCH):
            scratch.unlink(missing_ok=True)


def remove_other_studies(plan: Plan) -> None:
    """Remove the intermediates of studies that are no longer in the project."""
    for folder in (plan.root / WORK).glob("[!.]*/"):
        if folder.name not in (*plan.studies, PROJECT) and not folder.is_symlink():
            shutil.rmtree(folder)


def remove_superseded_results(plan: Plan) -> None:
    """Remove the folders and logs of earlier jobs, once those that replace them are all there."""
    for study in plan.studies:
        for rule in COMPUTING_RULES:
            current = [plan.root / job.outputs[0] for job in plan.jobs(study, rule)]
            if all(map(Path.exists, current)):
                _keep_only(plan.run(study).folder / rule, {folder.name for folder in current})


def _keep_only(folder: Path, batches: set[str]) -> None:
    for path in folder.glob("*"):
        if path.stem in batches:
            continue
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
