"""`asprinted.run`. The work is done in Snakemake's jobs, whose threads no notebook can alter."""

import glob
import json
import re
import subprocess
import sys

import pandas as pd

from asprinted.commands.locate import find_study
from asprinted.errors import UserError
from asprinted.numbers import Address, numbers_from_csv
from asprinted.pipeline.environment import TEMPLATES
from asprinted.pipeline.files import read

PROGRESS = re.compile(r"^(\[\d+/\d+\]|Using .*profile) .*\n", re.MULTILINE)


def numbers_of(study: str) -> pd.DataFrame:
    """Have Snakemake bring the study's numbers.csv up to date, and give its rows."""
    run = find_study(study)
    root, file = run.project.root, run.study.origin.file
    target = f"results/{run.name}/numbers.csv"
    command = [sys.executable, "-P", "-m", "snakemake", target]
    if not (root / "Snakefile").is_file():
        command += ["--snakefile", str(TEMPLATES / "Snakefile")]
    if not (root / "profiles/default").is_dir():
        command += ["--workflow-profile", str(TEMPLATES / "profiles/default")]
    if not run.project.lists(file):
        run.project.check_name_is_free(file)
        command += ["--config", f"studies={json.dumps([glob.escape(file)])}"]
    done = subprocess.run(
        command,
        cwd=root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode:
        raise UserError(PROGRESS.sub("", done.stdout).strip().removeprefix("Error: "))
    rows = [(*address, value) for address, value in numbers_from_csv(read(root / target)).items()]
    return pd.DataFrame(rows, columns=[*Address._fields, "value"])
