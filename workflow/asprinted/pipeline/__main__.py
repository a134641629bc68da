"""What a rule's shell command calls: `python -m asprinted.pipeline JOB THREADS`."""

import gc
import os
import sys
from pathlib import Path

from asprinted.errors import UserError
from asprinted.pipeline.guards import end_with_scheduler
from asprinted.pipeline.messages import last_words, leave_error

SINGLE_THREADED = ("OPENBLAS", "OMP", "MKL", "RAYON")


def main(number: str, threads: str) -> int:
    # Set before NumPy loads. Its threads would change the last digits with the number of cores.
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in SINGLE_THREADED})
    os.environ.update(VECLIB_MAXIMUM_THREADS="1", ASPRINTED_THREADS=threads)
    # Imports make many objects and no garbage; collecting less often saves a tenth of a short job.
    gc.set_threshold(100_000)

    end_with_scheduler()
    root = Path.cwd()
    try:
        with last_words(root, number):
            from asprinted.pipeline.execute import run_planned

            run_planned(root, number)
    except KeyboardInterrupt:
        return 130
    except (UserError, OSError, MemoryError) as error:
        leave_error(root, number, error)
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # Every file is closed by now, and unloading the libraries takes 0.1 s.
