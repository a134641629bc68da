"""Commands timed with their peak memory, and scratch projects to run them in."""

import os
import shutil
import subprocess
import sys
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


# A child starts from its parent's peak memory, so a small process stands between them.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


def timed(command, folder=ROOT):
    """The memory is that of the largest process."""
    watched = [sys.executable, "-c", STOPWATCH, *command]
    done = subprocess.run(watched, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    output, seconds, memory = f"- {done.stdout}".rsplit(maxsplit=2)
    return Timed(
        float(seconds), int(memory) / 2 ** (20 if sys.platform == "darwin" else 10), output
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
    if data.stat().st_size > 2**24:
        time.sleep(2)  # Users' files are older than this. A newer one is hashed by every job.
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
