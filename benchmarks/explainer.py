"""How often the explainer names a planted cause, and how often it excuses what it cannot know.

    python benchmarks/explainer.py [TABLES FOR EACH ROW] [SEED] [PATTERN OF ROWS]

A table has one to three columns of estimates, errors and N, or describes five variables in two
groups. It is printed to two to four significant digits, and is drawn again if every figure matches.
"""

import multiprocessing
import os
import re
import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from harness import table
from planted import CAUSES, DESCRIBED, MODELLED, UNKNOWN, mismatches

from asprinted.collation import collated

# Which of a column's figures are moved at random, and in which kind of table.
SPOILERS = {
    "Every figure": (MODELLED, lambda rng, cells: cells),
    "Every standard error": (
        MODELLED,
        lambda rng, cells: [at for at in cells if at.statistic == "std_error"],
    ),
    "One figure": (MODELLED, lambda rng, cells: [cells[rng.integers(len(cells))]]),
    "A descriptive table's p-values, each at odds of one in three": (
        DESCRIBED,
        lambda rng, cells: [
            at for at in cells if at.statistic == "p_value" and rng.random() < 1 / 3
        ],
    ),
    "One figure of a descriptive table": (
        DESCRIBED,
        lambda rng, cells: [cells[rng.integers(len(cells))]],
    ),
}


def stream(seed, row, index):
    return np.random.default_rng([seed, zlib.crc32(row.encode()), index])


def planted(seed, row, index):
    """A table counts as explained, or as offered the cause, if most of its mismatches are."""
    declared, actual, words = CAUSES[row]
    wrong = mismatches(stream(seed, row, index), declared, actual)
    named = [v for v in wrong if words in v.reason]
    explained = [v for v in named if v.verdict == "explained"]
    otherwise = any(v.verdict == "explained" and words not in v.reason for v in wrong)
    return 1, 2 * len(explained) > len(wrong), 2 * len(named) > len(wrong), otherwise


def excused(wrong):
    """A column counts if any one of its wrong figures does."""
    columns = collated((v.address.model, v) for v in wrong).values()
    explained = sum(any(v.verdict == "explained" for v in column) for column in columns)
    return len(columns), explained, sum(any("Possibly" in v.reason for v in c) for c in columns)


def moved(by_a_digit, seed, row, index):
    studies, spoil = SPOILERS[row]
    rng = stream(seed, f"{row} {by_a_digit}", index)
    return excused(mismatches(rng, studies[index % len(studies)], {}, spoil, by_a_digit))


def unknown(seed, row, index):
    studies, actual = UNKNOWN[row]
    return excused(mismatches(stream(seed, row, index), studies[index % len(studies)], actual))


def main(tables=200, seed=3, pattern=""):
    """There are many more planted causes than other rows, so each gets a tenth of the tables."""
    tables, seed = int(tables), int(seed)
    outcomes = ["Columns", "Called explained", "Offered a possibility"]
    found = ["Tables", "Explained by it", "Explained or offered", "Explained by another"]
    parts = [
        (["Planted cause", *found], CAUSES, planted, max(1, tables // 10)),
        (["Moved by 3 to 30%", *outcomes], SPOILERS, partial(moved, False), tables),
        (["Moved by one last digit", *outcomes], SPOILERS, partial(moved, True), tables),
        (["A cause that is not searched", *outcomes], UNKNOWN, unknown, tables),
    ]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each worker has a core.
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for header, rows, trial, count in parts:
            if chosen := [row for row in rows if re.search(pattern, f"{header[0]}: {row}")]:
                table(header, measured(pool, partial(trial, seed), chosen, count))


def measured(pool, trial, rows, count):
    totals = []
    for row in rows:
        totals.append(np.sum(list(pool.map(partial(trial, row), range(count))), axis=0))
        yield shares(row, *totals[-1])
    yield shares("**All**", *sum(totals))


def shares(row, total, *parts):
    return [row, f"{total:,}", *(f"{part / total:.1%}" for part in parts)]


if __name__ == "__main__":
    main(*sys.argv[1:])
