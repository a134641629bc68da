"""Projects in scratch folders, run in this process or through Snakemake."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest
import yaml

from asprinted.columns.values import is_text
from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.estimators.batch import fit_one
from asprinted.model.spec import Spec
from asprinted.pipeline.gather import Gathered, gather_verdicts
from asprinted.pipeline.plan import Plan
from asprinted.pipeline.rules import run_job
from asprinted.pipeline.tidy import COMPUTING_RULES
from asprinted.records import DataFacts
from asprinted.study.models import Model
from asprinted.study.project import Project
from asprinted.variance.registry import infer

ROOT = Path(__file__).parents[1]
STUDY = "config/studies/study.yaml"


def cars():
    return pd.read_csv(ROOT / "data/mtcars.csv")


def firms(seed=0, units=40, years=8):
    """An unbalanced panel with firms nested in states, and errors that are not iid."""
    rng = np.random.default_rng(seed)
    firm, year = np.repeat(np.arange(units), years), np.tile(np.arange(2001, 2001 + years), units)
    n, talent = len(firm), rng.normal(size=units)[firm]
    x, z, z2, shock = rng.normal(size=(4, n))
    d = z + 0.5 * z2 + 0.5 * shock + talent + rng.normal(size=n)
    frame = pd.DataFrame({"firm": firm, "state": firm // 4, "year": year, "x": x + talent})
    frame = frame.assign(z=z, z2=z2, d=d, kind=rng.choice(list("abc"), n))
    frame = frame.assign(w=rng.uniform(0.5, 3, n), copies=rng.integers(1, 4, n))
    frame["y"] = 1 + 0.5 * frame.x - d + talent + shock * (1 + abs(x))
    return frame[rng.random(n) > 0.1].reset_index(drop=True)


def dataset(frame):
    numeric = {name: pd.api.types.is_numeric_dtype(column) for name, column in frame.items()}
    typed = frame.astype({name: float if yes else "category" for name, yes in numeric.items()})
    assert all(yes or is_text(typed[name].array) for name, yes in numeric.items())
    return Dataset(typed.reset_index(drop=True), DataFacts())


def spec(formula, **keys):
    return Spec.of(Model.model_validate({"data": "d", "formula": formula, **keys}))


def fit(frame, formula, **keys):
    return fit_one(dataset(frame), spec(formula, **keys))


def coefficients(frame, formula, **keys):
    """A data frame with a row for each term, under the first standard error."""
    found = fit(frame, formula, **keys)
    return pd.DataFrame(infer(found, found.spec.se[0]).coefficients()).T


def lay_out(root, study, **files):
    """A project. `study` is YAML or a dict; `files` go in data/, by default as .csv."""
    (root / "config/studies").mkdir(parents=True, exist_ok=True)
    (root / "data").mkdir(exist_ok=True)
    shutil.copy(ROOT / "Snakefile", root)
    shutil.copytree(ROOT / "profiles", root / "profiles", dirs_exist_ok=True)
    text = textwrap.dedent(study) if isinstance(study, str) else yaml.dump(study, sort_keys=False)
    (root / STUDY).write_text(text, encoding="utf-8")
    for name, content in files.items():
        content = content if isinstance(content, str | bytes) else content.to_csv(index=False)
        raw = content if isinstance(content, bytes) else content.encode()
        (root / "data" / (name if "." in name else f"{name}.csv")).write_bytes(raw)
    return root


def run_stale_jobs(root, *also):
    """Run the study's stale jobs in this process, through `compare` and the rules `also`."""
    plan = Plan.of(Project.at(root))
    rules = (*COMPUTING_RULES, "collect", "compare", *also)
    if "html" in also:
        rules += ("verify",)
    stale = [job for job in plan.jobs("study", *rules) if not plan.is_current(job)]
    for job in stale:
        run_job(plan, job)
    return plan, stale


def build(root, *also):
    """The `Results` of the project's study, computed in this process."""
    plan, _ = run_stale_jobs(root, *also)
    return Gathered(plan.store("study")).results(gather_verdicts(plan.run("study")))


def run_study(study, **files):
    with tempfile.TemporaryDirectory() as folder:
        return build(lay_out(Path(folder), study, **files))


def run_model(frame, **keys):
    """The `Results` of a study with one model, called m."""
    return run_study({"data": {"d": {"file": "data/d.csv"}}, "models": {"m": keys}}, d=frame)


def refusal(action, *arguments, **keys):
    with pytest.raises(UserError) as caught:
        action(*arguments, **keys)
    return str(caught.value)


def pdf_text(path):
    """The words of a PDF, with single spaces between them."""
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(path).pages).split())


def program(*names):
    """The first of these programs on the PATH. Without one the test skips, but never in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


def snakemake(root, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "snakemake", *arguments],
        cwd=root,
        env={**os.environ, **environment},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
