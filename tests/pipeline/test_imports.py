"""A job loads SciPy's distributions, which take half a second, only if it uses them."""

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
