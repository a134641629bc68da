"""A study run locally and through SLURM, with one job killed: the results must be the same bytes.

benchmarks/slurm.sh starts a SLURM to run it on.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from harness import NUMBERS, SNAKEMAKE, project, save, timed
from simulate import CONTROLS, TERMS, regression

MODEL = {"formula": f"y ~ {TERMS}", "treatment": "d", "se": {"type": "cluster", "by": "g"}}
VARY = {"outcome": [f"y + {shift}" for shift in range(9)], "controls": {"any_of": CONTROLS}}
STUDY = {
    "models": {
        "m": {**MODEL, "analyses": {"type": "permutation", "reps": 22_000}},
        "drawn": {**MODEL, "se": {"type": "bootstrap", "reps": 65_000}},
    },
    "grids": {"g": {"like": "m", "vary": VARY}},
}
RESULTS = [NUMBERS, *(f"results/study/{name}.csv" for name in ("grids/g", "verification"))]
ON_SLURM = [
    *("--workflow-profile", "profiles/slurm", "--slurm-status-command", "squeue"),
    *("--slurm-no-account", "--slurm-init-seconds-before-status-checks", "2"),
    *("--seconds-between-status-checks", "2"),
]


def queue(states, form):
    command = ["squeue", "--noheader", "--states", states, "--format", form]
    return subprocess.check_output(command, text=True).splitlines()


def kill_a_job_of_draws(run):
    while run.poll() is None:
        for line in queue("RUNNING", "%i %k"):
            if "resample" in line:
                time.sleep(4)
                subprocess.run(
                    ["scancel", "--signal", "KILL", "--full", line.split()[0]], check=True
                )
                return line
        time.sleep(0.5)
    raise SystemExit("no job of draws was seen")


def main(folder):
    data = folder / "data.csv"
    save(regression(100_000), data)
    local, remote = (project(folder / name, STUDY, data) for name in ("local", "remote"))
    with subprocess.Popen([*SNAKEMAKE, *RESULTS, *ON_SLURM], cwd=remote) as run:
        print("Killed job", kill_a_job_of_draws(run), flush=True)
    print(*queue("all", "%i %k %T %C threads, %m"), sep="\n")
    if run.returncode:
        raise SystemExit("the run on SLURM failed")
    timed([*SNAKEMAKE, *RESULTS], local)
    for file in RESULTS:
        if (local / file).read_bytes() != (remote / file).read_bytes():
            raise SystemExit(f"{file} differs")
        print(f"{file} is the same, byte for byte")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
