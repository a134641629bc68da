import numpy as np
import pytest

from support import cars, refusal, run_study

STUDY = """
data:
  d:
    file: data/d.csv
    steps:
      - filter: hp < 300
      - derive: {ratio: hp / wt}
      - aggregate: {y: mean(mpg), x: max(ratio) - min(ratio), n: count()}
        by: carb
models:
  m: {formula: y ~ x}
"""


def test_filter_derive_and_aggregate_equal_pandas():
    groups = cars().query("hp < 300").eval("ratio = hp / wt").groupby("carb")
    slope = np.polyfit(groups.ratio.agg(np.ptp), groups.mpg.mean(), 1)[0]
    results = run_study(STUDY, d=cars())
    assert results.number("m", "coef", "robust", "x", "estimate") == pytest.approx(slope)
    assert [count.rows for count in results.data["d"].facts.account] == [32, 31, 31, 5]


def test_a_column_without_its_summary_is_refused_at_its_line():
    message = refusal(run_study, STUDY.replace("mean(mpg)", "mpg"), d=cars())
    assert "line 8" in message
    assert "mean(mpg)" in message
