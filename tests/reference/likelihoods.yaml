convention: r
data:
  firms: {file: data/firms.csv}
models:
  logit:
    formula: hit ~ x + z
    estimator: logit
    se: &glm
      - iid
      - robust
      - hc0
      - hc2
      - &state {type: cluster, by: state}
      - {type: cr3, by: state}
      - {type: hac, time: t, lags: 2}
  probit: {formula: hit ~ x + z, estimator: probit, se: *glm}
  poisson: {formula: visits ~ x + z, estimator: {type: poisson, exposure: w}, se: *glm}
  weighted_logit:
    {formula: hit ~ x + z, estimator: logit, weights: {inverse_variance: w}, se: [iid, hc0, hc3]}
  negative_binomial:
    {formula: visits ~ x + z, estimator: {type: negative_binomial, offset: log(w)}, se: iid}
  tobit:
    formula: y ~ x + d
    estimator: {type: tobit, left: 0, right: 3}
    se: [iid, robust, *state]
  firth: {formula: hit ~ x + z, subset: firm <= 5, estimator: firth, se: iid}
  ordered_logit: {formula: grade ~ x + z, estimator: ordered_logit, se: &plain [iid, hc0]}
  ordered_probit: {formula: grade ~ x + z, estimator: ordered_probit, se: *plain, convention: stata}
  multinomial: {formula: grade ~ x + z, estimator: multinomial, se: *plain}
  heteroskedastic_probit:
    formula: hit ~ x + z
    estimator: {type: heteroskedastic_probit, variance: w}
    convention: stata
    se: *plain
  feglm:
    formula: hit ~ x + z
    estimator: probit
    convention: fixest
    se: &fixest [iid, robust, *state, {type: hac, time: year, unit: firm, lags: 2}]
  fepois: {formula: visits ~ x + z | firm + year, estimator: poisson, convention: fixest, se: *fixest}
  weighted_fepois:
    formula: visits ~ x + z | year
    estimator: poisson
    convention: fixest
    weights: {inverse_variance: w}
    se: *fixest
  ppmlhdfe:
    formula: visits ~ x + z | firm + year
    estimator: poisson
    convention: stata
    se: [robust, *state, {type: cluster, by: [firm, year], name: two_way}]
  # With so many terms, the two-way covariance has negative eigenvalues.
  fepois_two_way: &repaired
    formula: visits ~ x + z + z2 + d + w + kind | firm
    estimator: poisson
    convention: fixest
    se: {type: cluster, by: [state, year]}
  ppmlhdfe_two_way: {<<: *repaired, convention: stata}
  xtpoisson: {formula: visits ~ x + z | firm, estimator: poisson, convention: xtreg}
