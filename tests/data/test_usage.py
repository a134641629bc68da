from asprinted.data.usage import Usage
from asprinted.study.load import load_study

STUDY = """
data:
  d:
    file: d.csv
    text: no_1
    steps:
      - rename: {a: b, no_2: no_3}
      - drop: no_4
      - {derive: {c: 'where(`d e` == "no_5", log(f), 0)'}, by: g}
      - {long: h, by: i, into: j}
models:
  no_6:
    formula: b ~ c | k[l] | m ~ n
    treatment: c
    weights: {sampling: o}
    se: {type: cluster, by: p, name: no_7}
    analyses: [{type: placebo, outcomes: q}, {type: slope, at: {r: no_8}}]
  counts: {formula: b ~ c, estimator: {type: poisson, exposure: s}}
grids:
  varied: {like: no_6, vary: {subset: {no_9: t > 0}, controls: {sets: [[u, C(v)]]}}}
descriptives:
  table: {of: w, by: x}
"""


def test_a_column_is_used_only_where_a_key_names_columns():
    usage = Usage(load_study(STUDY, "s.yaml"))
    assert all(map(usage.is_used, [*"abcfgijklmnopqrstuvwx", "d e", "h_80"]))
    words = ["log", "cluster", "poisson", "where", "d", *(f"no_{n}" for n in range(1, 10))]
    assert not any(map(usage.is_used, words))
