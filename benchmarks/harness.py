"""Commands timed with their peak memory, and scratch projects to run them in."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv
import yaml

ROOT = Path(__file__).parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
NUMBERS = "results/study/numbers.csv"


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(command, folder=ROOT):
    """The memory is that of the largest process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        errors.seek(0)
        if status:
            raise SystemExit(f"{command} failed:\n{errors.read()}")
        return Timed(
            seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output.read()
        )


def save(frame, path):
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path)


def project(folder, study, data):
    """A fresh project whose one data set is the file `data`."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "profiles", folder / "profiles")
    shutil.copy(ROOT / "Snakefile", folder)
    os.link(data, folder / data.name)
    write_study(folder, study, data)
    return folder


def write_study(folder, study, data):
    (folder / "config/studies").mkdir(parents=True, exist_ok=True)
    text = yaml.dump({"data": {"d": {"file": data.name}}, **study}, sort_keys=False)
    (folder / "config/studies/study.yaml").write_text(text)


def table(header, rows):
    """Printed as Markdown, a row at a time."""
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        cells = (_shown(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def _shown(cell):
    return cell if isinstance(cell, str) else f"{cell:,.0f}" if cell >= 10 else f"{cell:#.2g}"
