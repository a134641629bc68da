import numpy as np
import pytest

from built import as_lists, built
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


@pytest.mark.filterwarnings("error")
def test_many_derive_steps_give_no_warning_and_a_mistake_keeps_its_line():
    steps = [{"derive": {f"x{n + 1}": f"x{n} + 1"}} for n in range(300)]
    steps = [*steps[:150], {"filter": "x0 > 1"}, *steps[150:]]
    data = built({"d": {"file": "d.csv", "steps": steps}}, {"d.csv": "x0\n1\n2\n"})
    assert (as_lists(data)["x300"], len(data.facts.account)) == ([302], 302)
    steps[2] = {"derive": {"x3": "round(x2, 0.5)"}}
    assert "line 10:" in refusal(
        built, {"d": {"file": "d.csv", "steps": steps}}, {"d.csv": "x0\n1"}
    )


def test_aggregate_takes_first_and_last_by_time():
    step = {"aggregate": {"a": "first(x)", "b": "last(x)"}, "time": "t"}
    data = built({"d": {"file": "d.csv", "steps": step}}, {"d.csv": "t,x\n3,30\n1,10\n2,20\n"})
    assert as_lists(data) == {"a": [10], "b": [30]}
