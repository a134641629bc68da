"""`asprinted.run`. The work is done in Snakemake's jobs, whose threads no notebook can alter."""

import os
import re
import subprocess
import sys

import pandas as pd

from asprinted.commands.finding import find_study
from asprinted.errors import UserError
from asprinted.numbers import Address, numbers_from_csv
from asprinted.pipeline.environment import TEMPLATES
from asprinted.pipeline.files import read
from asprinted.pipeline.planning import ALONE

PROGRESS = re.compile(r"^(\[\d+/\d+\]|Using .*profile) .*\n", re.MULTILINE)


def numbers_of(study: str) -> pd.DataFrame:
    work = find_study(study)
    root, file, target = (
        work.project.root,
        work.study.origin.file,
        f"results/{work.name}/numbers.csv",
    )
    command = [sys.executable, "-P", "-m", "snakemake", target]
    if not (root / "Snakefile").is_file():
        command += ["--snakefile", str(TEMPLATES / "Snakefile")]
    if not (root / "profiles/default").is_dir():
        command += ["--workflow-profile", str(TEMPLATES / "profiles/default")]
    done = subprocess.run(
        command,
        cwd=root,
        env=os.environ | ({} if work.project.lists(file) else {ALONE: file}),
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
