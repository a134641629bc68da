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
  stata_tobit:
    formula: y ~ x + d
    estimator: {type: tobit, left: 0, right: 3}
    convention: stata
    se: iid
    analyses: [{type: slope, of: x, scale: index}, {type: predict, scale: index}]
  boundary: {formula: hit ~ x + z, estimator: negative_binomial, se: iid}
  firth: &firth {formula: hit ~ x + z, subset: firm <= 5, estimator: firth, se: iid, convention: stata}
  logistf: {<<: *firth, convention: r}
  logistf_weighted: {<<: *firth, convention: r, weights: {frequency: copies}}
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
  # With so many terms, the two-way covariance has negative eigenvalues.
  fepois_two_way:
    formula: visits ~ x + z + z2 + d + w + kind | firm
    estimator: poisson
    convention: fixest
    se: {type: cluster, by: [state, year]}
  xtpoisson: {formula: visits ~ x + z | firm, estimator: poisson, convention: xtreg}
