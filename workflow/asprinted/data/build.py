"""A study's data sets, made from its files and steps."""

from collections.abc import Callable

from asprinted.data.dataset import Dataset
from asprinted.data.delimited import read_csv
from asprinted.data.steps import STEPS
from asprinted.errors import UserError
from asprinted.study.project import Project
from asprinted.study.study import Study


class Builder:
    """Builds each data set once, reading only the columns for which `wanted` is true."""

    def __init__(
        self, project: Project, study: Study, wanted: Callable[[str], bool] = lambda name: True
    ) -> None:
        self.project = project
        self.study = study
        self.wanted = wanted
        self.built: dict[str, Dataset] = {}

    def __call__(self, name: str) -> Dataset:
        if name not in self.built:
            self.built[name] = self._build(name)
        return self.built[name]

    def _build(self, name: str) -> Dataset:
        keys = self.study.data[name]
        place: tuple[str | int, ...] = ("data", name)
        try:
            if keys.file:
                data = read_csv(self.project.existing(keys.file), keys.file, self.wanted)
            else:
                data = self(str(keys.parent))
            for index, step in enumerate(keys.steps):
                place = ("data", name, "steps", index)
                data = STEPS[type(step)](data, step)
        except UserError as error:
            raise self.study.origin.blame(error, *place, subject=f"data set '{name}'") from None
        return data
