"""A new estimator is one module and one line, and gets all else from its traits."""

import subprocess
import sys

import pytest

MODULE = """
from asprinted.estimators.linear import least_squares

def estimate(problem):
    return least_squares.estimate(problem)
"""
# The line is added before the study's options are built, as if it stood in the table.
SCRIPT = """
from asprinted.study.traits import ESTIMATORS, Traits
ESTIMATORS["novel"] = Traits("novel:estimate", "Novel", weights=(), errors=("iid", "cluster"))

import asprinted.estimators
asprinted.estimators.__path__.append(".")

import pytest
from support import cars, refusal, run_study

def study(**keys):
    model = {"formula": "mpg ~ hp + wt", "estimator": "novel", "treatment": "hp", "se": "iid"}
    return {
        "data": {"d": {"file": "data/d.csv"}},
        "models": {"m": {**model, "analyses": "slope", **keys}},
        "grids": {"g": {"like": "m", "vary": {"controls": {"any_of": ["wt"]}}}},
    }

# R's lm(mpg ~ hp + wt, mtcars) gives -0.03177295 (0.00902971), and without wt -0.06822828.
results = run_study(study(), d=cars())
assert results.number("m", "slope", "", "hp", "std_error") == pytest.approx(0.00902971)
assert [row.estimate for row in results.grids["g"]] == pytest.approx([-0.06822828, -0.03177295])
for keys, said in (
    ({"se": "hc3"}, "hc3 errors are not valid for novel"),
    ({"weights": {"sampling": "qsec"}}, "novel takes no sampling weights"),
    ({"formula": "mpg ~ hp | cyl"}, "novel takes no absorbed effects"),
):
    assert said in refusal(run_study, study(**keys), d=cars())
"""


@pytest.mark.slow
def test_a_module_and_a_line_give_slopes_grids_errors_and_refusals(tmp_path):
    (tmp_path / "novel.py").write_text(MODULE)
    script = f"import sys; sys.path[:] = {sys.path!r}\n{SCRIPT}"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()[-2000:]
