convention: r
data:
  firms: {file: data/firms.csv}
models:
  classical:
    formula: gain ~ on + x + z
    treatment: "on"
    se: iid
    analyses:
      - vif
      - influence
      - anatomy
      - overlap
      - balance
      - {type: residuals, time: t}
      - {type: chow, by: kind}
      - {type: sensitivity, benchmark: z, multiple: 2}
      - {type: placebo, outcomes: y, treatments: hit}
      - {type: leave_one_out, by: state}
      - {type: test, terms: [x, z]}
      - {type: combine, of: {ratio: x / z}}
      - {type: diagram, name: closed, arrows: [on <- x -> gain, on <- z -> gain]}
      - {type: diagram, name: open, arrows: [on <- x -> gain, on <-> gain]}
      - {type: diagram, name: mediated, arrows: [on <- x -> gain, on -> z -> gain]}
  stacked:
    formula: gain ~ on + x + z
    treatment: "on"
    se: hc0
    analyses:
      - {type: stability, r2_max: 0.8}
      - {type: mediation, mediator: grade}
      - {type: bounds, low: -10, high: 10}
  shuffled:
    formula: y ~ on + x
    subset: t <= 12
    treatment: "on"
    analyses: {type: permutation, reps: 9999}
  clustered: {formula: y ~ z + x, treatment: z, se: {type: cluster, by: state}}
  curved:
    formula: y ~ x + I(x^2) + x:on + on
    treatment: x
    se: hc1
    analyses:
      - {type: slope, of: [x, "on"]}
      - {type: slope, name: at, at: {x: 1}}
      - {type: predict, at: {x: 1}}
  logit:
    formula: hit ~ x + on
    estimator: logit
    treatment: x
    se: hc0
    analyses:
      - {type: slope, of: [x, "on"]}
      - {type: slope, name: typical, at: means}
      - predict
      - binary_models
      - {type: test, that: x = on}
  poisson:
    formula: visits ~ w + z
    estimator: poisson
    se: iid
    analyses: [{type: slope, of: w}, {type: slope, name: elasticity, of: w, scale: elasticity}]
  ordered: {formula: grade ~ x + z, estimator: ordered_logit, se: iid, analyses: {type: slope, of: x}}
  multinomial: {formula: grade ~ x + z, estimator: multinomial, se: iid, analyses: {type: slope, of: x}}
  tobit: {formula: y ~ x + d, estimator: {type: tobit, left: 0}, se: iid, analyses: {type: slope, of: x}}
  two_limits:
    formula: y ~ x + d
    estimator: {type: tobit, left: -0.5, right: 3}
    se: iid
    analyses: [predict, {type: slope, of: x}]
  heteroskedastic:
    formula: hit ~ x + z
    estimator: {type: heteroskedastic_probit, variance: [w, x]}
    convention: stata
    se: iid
    analyses: [predict, {type: slope, of: x}]
  negative_binomial:
    formula: visits ~ x + z
    estimator: {type: negative_binomial, exposure: w}
    convention: stata
    se: iid
    analyses: [predict, {type: slope, of: x}]
  satterthwaite: {formula: y ~ z + x, se: {type: cr2, by: state}, analyses: {type: test, terms: z}}
