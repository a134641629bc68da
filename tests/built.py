"""Data sets built from files in a scratch project."""

import tempfile
from pathlib import Path

import pandas as pd

from asprinted.data.build import Builder
from asprinted.study.project import Project
from support import STUDY, lay_out


def built(data, files, uses=(), wanted=lambda name: True):
    """The data set `d`, in a study whose one model uses the columns `uses`."""
    formula = "outcome ~ " + " + ".join(["1", *(f"`{name}`" for name in uses)])
    with tempfile.TemporaryDirectory() as folder:
        root = lay_out(
            Path(folder), {"data": data, "models": {"m": {"data": "d", "formula": formula}}}
        )
        for name, content in files.items():
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        project = Project.at(root)
        return Builder(project, project.study(STUDY), wanted)("d")


def as_lists(data):
    return {
        name: [None if pd.isna(value) else value for value in column]
        for name, column in data.frame.items()
    }
