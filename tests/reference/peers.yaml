convention: statsmodels
data:
  firms: {file: data/firms.csv}
models:
  ols:
    formula: y ~ x + d
    se: &errors [iid, robust, &state {type: cluster, by: state}, {type: hac, time: t, lags: 2}]
  wls: {formula: y ~ x + d, weights: {inverse_variance: w}, se: iid}
  probit: {formula: hit ~ x + z, estimator: probit, se: *errors}
  iv: {formula: &iv y ~ x | d ~ z + z2, se: *errors}
  liml: {formula: *iv, estimator: liml, se: iid}
  gmm: {formula: *iv, estimator: gmm, se: robust, analyses: overidentification}
  random_effects:
    formula: y ~ x + d
    estimator: random_effects
    panel: &panel {unit: firm, time: year}
    se: [iid, robust, *state]
  rd: {formula: y ~ z, estimator: {type: rd, running: x, cutoff: 0.2}}
  rd_fuzzy:
    formula: y ~ 1
    estimator: {type: rd, running: x, fuzzy: hit, h: 2, kernel: uniform}
    weights: {sampling: w}
    se: hc1
