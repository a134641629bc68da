"""The project and the studies that a command is about, from wherever it is called."""

import os
from pathlib import Path

from asprinted.errors import UserError, check_known, unknown
from asprinted.pipeline.study_run import StudyRun
from asprinted.study.project import CONFIG, Project


def root_above(start: Path) -> Path | None:
    """Find the nearest folder, from `start` upwards, that holds a project."""
    marked = (
        folder
        for folder in (start, *start.parents)
        if (folder / "Snakefile").is_file() or (folder / CONFIG).is_file()
    )
    return next(marked, None)


def project_here() -> Project:
    """Open the project that the current folder is in."""
    root = root_above(Path.cwd())
    if root is None:
        advice = 'Go to its folder, or start one with: asprinted init DATA --formula "y ~ x"'
        raise UserError("there is no project here", advice)
    return Project.at(root)


def find_study(study: str) -> StudyRun:
    """Load a study by its file or its name. The paths in a file outside any project start from the
    current folder.
    """
    path = Path(study).expanduser()
    if path.is_file():
        # The file itself may be a link, whose name is the study's.
        path = path.parent.resolve() / path.name
        project = Project.at(root_above(path.parent) or root_above(Path.cwd()) or Path.cwd())
        return StudyRun(project, path.stem, project.study(os.path.relpath(path, project.root)))
    if path.suffix in (".yaml", ".yml"):
        raise unknown("file", study, map(str, sorted(path.parent.glob("*.y*ml"))))
    project = project_here()
    files = project.study_files()
    check_known("study", [study], files)
    return StudyRun(project, study, project.study(files[study]))
