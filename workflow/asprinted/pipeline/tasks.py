"""A study as tasks, each named by a hash of its slice of the study, its data and the code."""

import re
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from pydantic import BaseModel

import asprinted
from asprinted.data.usage import Usage
from asprinted.errors import UserError
from asprinted.formula.tree import PLAIN_NAME, variables
from asprinted.pipeline.files import WORK, checksum, digest
from asprinted.study.descriptives import LOOK
from asprinted.study.project import Project
from asprinted.study.source import words
from asprinted.study.study import ProseFile, Study

Kind: TypeAlias = Literal[
    "load", "summary", "describe", "fit", "diagnose", "grid", "joint", "family", "draws", "shuffles"
]
# Parts of the resampling of a fit, and of an analysis, where that is worth jobs of its own.
DRAWING: dict[Kind, Kind] = {"draws": "fit", "shuffles": "diagnose"}
COMPUTING: tuple[Kind, ...] = ("fit", "diagnose", "grid", "joint", "family")
LIBRARIES = (
    *("numpy", "scipy", "pandas", "pyarrow", "within-py", "linearmodels", "statsmodels"),
    *("scikit-learn", "rdrobust", "pyreadstat", "python-calamine", "rdata"),
    *("matplotlib", "weasyprint"),
)
SHARD, SLOW_SHARD = 2**13, 2**6


class Task(NamedTuple):
    """`name` is a data set's, model's, grid's or family's. Heavy work is in several parts."""

    kind: Kind
    name: str
    part: int = 0
    parts: int = 1


@cache
def versions() -> dict[str, str]:
    python = ".".join(map(str, sys.version_info[:3]))
    libraries = {
        name: found.version
        for name in LIBRARIES
        if (found := next(iter(metadata.distributions(name=name)), None))
    }
    return {"asprinted": asprinted.__version__, "Python": python, **libraries}


@cache
def code_key() -> str:
    package = Path(asprinted.__file__).parent
    files = sorted(path for path in package.rglob("*.*") if path.suffix != ".pyc")
    return digest(versions(), [path.read_text(encoding="utf-8") for path in files])


@dataclass(frozen=True)
class Work:
    """One study of a project, and where its results are kept."""

    project: Project
    name: str
    study: Study

    @property
    def folder(self) -> Path:
        return self.project.root / WORK / self.name

    @cached_property
    def datasets(self) -> list[str]:
        """Those that are used; all of them in a study that has no model yet."""
        used = {model.data for model in self.study.models.values()}
        described = {keys.data for keys in self.study.descriptives.values()}
        return [name for name in self.study.data if name in used | described or not used]

    def tasks(self, kind: Kind) -> list[Task]:
        models, grids = self.study.models, self.study.grids
        match kind:
            case "load" | "summary":
                return [Task(kind, name) for name in self.datasets]
            case "describe":
                return [Task(kind, name) for name in self.study.descriptives]
            case "fit":
                return [Task(kind, name) for name in models]
            case "diagnose":
                return [
                    Task(kind, name)
                    for name, model in models.items()
                    if model.analyses or model.audit
                ]
            case "family":
                return [Task(kind, name) for name in self.study.families]
            case "joint":
                asked = {name: (g.joint_test, models[g.like].audit) for name, g in grids.items()}
                return [
                    Task(kind, n)
                    for n, (own, audit) in asked.items()
                    if own or (own is None and audit)
                ]
        parts = {
            name: -(-grid.size // shard_size(self.study, name)) for name, grid in grids.items()
        }
        return [Task(kind, name, part) for name in grids for part in range(parts[name])]

    def dataset_of(self, task: Task) -> str:
        if task.kind in ("load", "summary"):
            return task.name
        if task.kind == "describe":
            return self.study.descriptives[task.name].data
        return self.study.models[self.model_of(task)].data

    def model_of(self, task: Task) -> str:
        """The model that it rests on; of a family, the first."""
        if task.kind == "family":
            return self.study.members(task.name)[0]
        return self.study.grids[task.name].like if task.kind in ("grid", "joint") else task.name

    def data_files(self, *datasets: str) -> list[str]:
        sources = (self.study.data[name] for d in datasets for name in self.study.lineage(d))
        return list(dict.fromkeys(source.file for source in sources if source.file))

    @property
    def printed_files(self) -> list[str]:
        study = self.study
        files = [*(e.file for e in study.published), *(t.published for t in study.tables.values())]
        prose = study.prose.file if isinstance(study.prose, ProseFile) else None
        return list(filter(None, [*files, study.baseline, prose]))

    def checksum(self, file: str) -> str:
        try:
            return checksum(self.project.locate(file), self.project.root)
        except UserError as error:
            raise self.study.origin.blame(error) from None

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {f: self.checksum(f) for f in self.data_files(*self.datasets) + self.printed_files}

    @cached_property
    def mentioned(self) -> frozenset[str]:
        """Every word that might name a column. Only such columns are read."""
        sections = [self.study.origin.tree.get(key) for key in ("data", "models", "grids")]
        texts = [*words(sections), *self.study.described]
        names = (
            found[0] or found[1]
            for t in texts
            for found in re.findall(rf"`([^`]+)`|({PLAIN_NAME})", t)
        )
        return frozenset([*map(str, texts), *names])

    @cached_property
    def _columns_key(self) -> str:
        """A column is checked only once it is used, so being read is not the whole of it."""
        return digest(sorted(self.mentioned), Usage(self.study).key)

    def variables(self, dataset: str) -> list[str]:
        """Those in the formulas of the data set's models, apart from absorbed effects."""
        formulas = (m.parsed for m in self.study.models.values() if m.data == dataset)
        named = (
            [*variables(f.outcome), *(v for t in f.regressors + f.instruments for v in t.variables)]
            for f in formulas
        )
        return list(dict.fromkeys(name for names in named for name in names))

    @cached_property
    def _data_keys(self) -> dict[str, str]:
        return {
            name: digest(
                code_key(),
                [(d, _dump(self.study.data[d])) for d in self.study.lineage(name)],
                [self.checksums[file] for file in self.data_files(name)],
            )
            for name in self.datasets
        }

    def key(self, task: Task) -> str:
        study, own = self.study, list[object]()
        if task.kind in DRAWING:
            return f"{self.key(Task(DRAWING[task.kind], task.name))}.{task.part}of{task.parts}"
        if task.kind == "load":
            own = [self._columns_key]
        elif task.kind == "summary":
            own = [self._columns_key, self.variables(task.name)]
        elif task.kind == "describe":
            own = [_dump(study.descriptives[task.name], LOOK)]
        elif task.kind == "family":
            fits = [(name, self.key(Task("fit", name))) for name in study.members(task.name)]
            own = [_dump(study.families[task.name]), fits]
        else:
            model = study.models[self.model_of(task)]
            own = [
                study.level,
                study.seed,
                _dump(model, () if task.kind == "diagnose" else ("analyses", "audit")),
                [_dump(study.models[other], ("analyses", "audit")) for other in model.sample],
            ]
            if task.kind in ("grid", "joint"):
                apart = ("joint_test", "reps") if task.kind == "grid" else ()
                own += [_dump(study.grids[task.name], ("like", *apart)), task.part]
        return digest(task.kind, self._data_keys[self.dataset_of(task)], own)

    def product(self, task: Task) -> Path:
        suffix = "arrow" if task.kind == "load" else "npz" if task.kind in DRAWING else "json"
        return self.folder / "store" / f"{self.key(task)}.{suffix}"


def shard_size(study: Study, name: str) -> int:
    """Specifications to a part. It follows from the study alone, as a part shares its factors."""
    grid, model = study.grids[name], study.models[study.grids[name].like]
    refitted = any(keys.type != "ols" for keys in grid.vary.estimator or [model.estimator])
    drawn = any(hasattr(se, "reps") for se in grid.vary.se or model.se)
    return SLOW_SHARD if refitted else 16 * SLOW_SHARD if drawn else SHARD


def _dump(keys: BaseModel, without: tuple[str, ...] = ()) -> str:
    """`repr` is complete and ordered, and needs no serialiser to be built."""
    return repr([(name, value) for name, value in keys if name not in without])
