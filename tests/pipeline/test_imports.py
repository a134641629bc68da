"""A job loads a library that is slow to import only if it uses it."""

import pytest

from support import cars, lay_out, snakemake

pytestmark = pytest.mark.slow

STUDY = """
data:
  d: {file: data/d.csv}
descriptives:
  two: {of: [mpg, C(cyl)], by: am, test: welch}
  weighted: {of: mpg, by: am, weights: {sampling: wt}}
"""


@pytest.mark.parametrize(("more", "is_loaded"), [("", False), ("  f: {of: mpg, by: cyl}", True)])
def test_descriptives_load_the_distributions_only_for_an_f_test(tmp_path, more, is_loaded):
    root = lay_out(tmp_path, STUDY + more, d=cars())
    done = snakemake(root, "results/study/numbers.csv", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0, done.stdout
    (log,) = root.glob("results/.work/study/describe/*.log")
    imported = log.read_text()
    assert "statsmodels.stats.weightstats" in imported
    assert ("scipy.stats.distributions" in imported) == is_loaded
    assert "numpy.f2py." not in imported


def test_the_jobs_that_only_read_results_load_no_numpy(tmp_path):
    root = lay_out(tmp_path, STUDY, d=cars())
    done = snakemake(root, "reports/index.html", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0, done.stdout
    for log in ("study/collect.log", "study/compare.log", "index/index.log"):
        imported = (root / "results/.work" / log).read_text()
        assert "pydantic" in imported
        assert "numpy" not in imported, log
