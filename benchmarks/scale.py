"""The fixed cost of a run, and how time and memory grow.

python benchmarks/scale.py [fixed] [growth] [limits]
"""

import sys
import tempfile
from pathlib import Path

from harness import NUMBERS, SNAKEMAKE, project, save, table, timed, write_study
from simulate import CONTROLS, TERMS, regression

MODEL = {"formula": f"y ~ {TERMS}", "treatment": "d", "se": {"type": "cluster", "by": "g"}}


def data_file(folder, rows, controls=10):
    path = folder / f"{rows}-{controls}.csv"
    if not path.exists():
        save(regression(rows, controls=controls), path)
    return path


def run(folder, study, data, *targets):
    return timed([*SNAKEMAKE, *(targets or [NUMBERS])], project(folder / "project", study, data))


def best(action):
    return min(action().seconds for _ in range(3))


def fixed(folder):
    data, root = data_file(folder, 1000), folder / "project"
    (folder / "Snakefile").write_text("rule all:\n    input: 'Snakefile'\n")
    bare = best(lambda: timed([*SNAKEMAKE, "--cores", "all"], folder))
    sixty = {f"m{index}": {**MODEL, "subset": f"g != {index}"} for index in range(60)}
    one = best(lambda: run(folder, {"models": {"m": MODEL}}, data))
    many = best(lambda: run(folder, {"models": sixty}, data))
    vary = {"outcome": ["y", "hit", "x10"], "controls": {"any_of": CONTROLS[:3]}}
    study = {"models": {"m": MODEL}, "grids": {"g": {"like": "m", "vary": vary}}}
    report = best(lambda: run(folder, study, data, "all"))
    idle = best(lambda: timed(SNAKEMAKE, root))
    write_study(root, {**study, "title": "Another title"}, data)
    edited = timed([*SNAKEMAKE, "reports/study.html"], root).seconds
    rows = [
        ["Nothing to do", idle, f"{idle / bare:.2f}× Snakemake's own start", "1.5×"],
        ["Sixty small models", many, f"{many / one:.2f}× one model", "2×"],
        ["A sentence edited, to new HTML", edited, "", ""],
        ["A model and a 24-cell grid, to PDF", report, "", "11.5 s"],
    ]
    table(["Run", "Seconds", "Against", "Target"], rows)


def subsets(count):
    controls = [f"x{index}" for index in range(1, count + 1)]
    return {
        "models": {"m": MODEL},
        "grids": {"g": {"like": "m", "vary": {"controls": {"any_of": controls}}}},
    }


def growth(folder):
    def draws(reps):
        return {"models": {"m": {**MODEL, "se": {"type": "bootstrap", "reps": reps}}}}

    def grid(outcomes):
        study = subsets(10)
        study["grids"]["g"]["vary"]["outcome"] = [f"y + {shift}" for shift in range(outcomes)]
        return study

    pairs = {
        "Rows: 1 and 10 million": [({"models": {"m": MODEL}}, rows) for rows in (10**6, 10**7)],
        "Specifications: 2,048 and 20,480": [(grid(count), 10**5) for count in (2, 20)],
        "Draws: 2,000 and 20,000": [(draws(reps), 10**5) for reps in (2000, 20_000)],
    }

    def row(name):
        small, large = (run(folder, study, data_file(folder, rows)) for study, rows in pairs[name])
        limit = 500 + 4 * 13 * 8 * pairs[name][1][1] / 2**20
        return [
            name,
            small.seconds,
            large.seconds,
            large.seconds / small.seconds,
            large.megabytes,
            limit,
        ]

    table(
        ["Ten times the", "Small, s", "Large, s", "Ratio", "Large, MB", "Limit, MB"],
        map(row, pairs),
    )


def limits(folder):
    cases = {
        "131,072 specifications, 100,000 rows": (subsets(17), 10**5, 17),
        "10,000,000 rows with the full audit": (
            {"models": {"m": {**MODEL, "audit": True}}},
            10**7,
            10,
        ),
    }

    def row(name):
        study, rows, controls = cases[name]
        done = run(folder, study, data_file(folder, rows, controls))
        return [name, done.seconds, done.megabytes, 500 + 4 * (controls + 3) * 8 * rows / 2**20]

    table(["Run", "Seconds", "MB", "Limit, MB"], map(row, cases))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (fixed, growth, limits):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch))
