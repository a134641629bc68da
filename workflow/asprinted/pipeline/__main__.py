"""What a rule's shell command calls: `python -m asprinted.pipeline RULE [OUTPUT] [--threads N]`.

It runs the job of the saved plan that has that rule and output. What it prints is the job's log.
"""

import argparse
import gc
import os
import signal
import sys
import time
from pathlib import Path

from asprinted.errors import UserError
from asprinted.pipeline.imports import defer_imports
from asprinted.pipeline.locks import publishing
from asprinted.pipeline.messages import INTERRUPTED, STARTED, described

SINGLE_THREADED = ("OPENBLAS", "OMP", "MKL", "RAYON")


def main() -> int:
    """Run the job that the command line names, and give the exit status."""
    parser = argparse.ArgumentParser(prog="python -m asprinted.pipeline", description=__doc__)
    parser.add_argument("rule")
    parser.add_argument("output", nargs="?")
    parser.add_argument("--threads", default="1")
    options = parser.parse_args()
    # Set before NumPy loads. Its threads would change the last digits with the number of cores.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in SINGLE_THREADED})
    os.environ.update(VECLIB_MAXIMUM_THREADS="1", ASPRINTED_THREADS=options.threads)
    # Imports make many objects and no garbage; collecting less often saves a tenth of a short job.
    gc.set_threshold(100_000)
    defer_imports(options.rule)
    for interruption in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(interruption) != signal.SIG_IGN:  # As SIGHUP is under nohup.
            signal.signal(interruption, _interrupted)
    start = time.perf_counter()
    try:
        print(STARTED, end="", flush=True)
        _run(options.rule, options.output)
    except (UserError, OSError, MemoryError) as error:
        print(described(error))
        return 1
    print(f"Finished in {time.perf_counter() - start:.1f} s.")
    return 0


def _interrupted(number: int, frame: object) -> None:
    """End at once, without waiting for threads. No file is ever left half in place."""
    os.write(sys.stdout.fileno(), f"{INTERRUPTED}\n".encode())
    os._exit(128 + number)


def _run(rule: str, output: str | None) -> None:
    from asprinted.pipeline.plan import Plan
    from asprinted.pipeline.rules import run_job

    plan = Plan.saved(Path.cwd())
    for job in plan.record.jobs:
        if job.rule == rule and output in (*job.outputs, None):
            with publishing(plan.root, has_fixed_outputs=not job.tasks):
                return run_job(plan, job)
    raise UserError(f"the last run planned no such job of the rule {rule}", "Run snakemake.")


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    os._exit(status)  # Every file is closed by now, and unloading the libraries takes 0.1 s.
