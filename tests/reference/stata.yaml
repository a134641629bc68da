data:
  ships: {file: data/ships.csv}
  births: {file: data/births.csv}
  card: {file: data/card.csv}
  housing: {file: data/housing.csv}
  panel: {file: data/panel.csv}
  grunfeld:
    file: data/grunfeld.csv
    steps:
      - derive: {w: 1 / value}
models:
  poisson:
    data: ships
    formula: &accidents accident ~ yr_con + op_75_79
    estimator: {type: poisson, exposure: service}
    se: [iid, robust, &ship {type: cluster, by: ship}]
  nbreg: {data: ships, formula: *accidents, estimator: negative_binomial, se: [robust, *ship]}
  nbreg_exposure:
    data: ships
    formula: *accidents
    estimator: {type: negative_binomial, exposure: service}
    se: [iid, *ship]
  regress:
    data: grunfeld
    formula: &investment invest ~ value + capital
    se: [&firm {type: cluster, by: firm}, {type: hac, time: year, unit: firm, lags: 4}]
  ivreg2_large: &ivreg2
    {data: grunfeld, formula: *investment, convention: ivreg2, se: {type: cluster, by: [firm, year]}}
  ivreg2_small: {<<: *ivreg2, se: {type: cluster, by: [firm, year], small: true}}
  gmm2s: &card
    data: card
    formula: lwage ~ exper + I(exper^2) + black + south | educ ~ nearc4 + nearc2
    convention: ivreg2
    estimator: gmm
  gmm2s_small: {<<: *card, se: {type: cluster, by: age, small: true}}
  ivreg2_liml: {<<: *card, estimator: liml, se: iid, analyses: overidentification}
  ivreg2_liml_robust: {<<: *card, estimator: liml, analyses: overidentification}
  regress_weighted:
    {data: grunfeld, formula: *investment, weights: {inverse_variance: w}, se: [robust, *firm]}
  2sls:
    data: housing
    formula: &rents rent ~ pcturban | hsngval ~ faminc + C(region)
    se:
      - iid
      - robust
      - &division {type: cluster, by: division}
      - {type: iid, small: true, name: iid_small}
      - {type: robust, small: true, name: robust_small}
      - {type: cluster, by: division, small: true, name: cluster_small}
  liml:
    data: housing
    formula: *rents
    estimator: liml
    se: [iid, {type: iid, small: true, name: iid_small}]
  gmm_robust: {data: housing, formula: *rents, estimator: gmm, se: robust, analyses: overidentification}
  gmm_cluster:
    {data: housing, formula: *rents, estimator: gmm, se: *division, analyses: overidentification}
  fixed_effect: &xtreg
    data: panel
    formula: y ~ x1 + x2 + x3 + x4 + x5 | firm_id
    convention: xtreg
    se: [iid, robust, {type: cluster, by: firm_id}]
  fixed_effect_robust: {<<: *xtreg, se: robust}
  fixed_effect_weighted: {<<: *xtreg, weights: {inverse_variance: w}}
  random_effect: &random
    <<: *xtreg
    formula: y ~ x1 + x2 + x3 + x4 + x5
    convention: stata
    estimator: random_effects
    panel: {unit: firm_id, time: time}
  between: {<<: *random, estimator: between, se: iid}
  psmatch_ate: &psmatch
    data: births
    formula: bweight ~ mbsmoke_ + mmarried_ + mage + fage + medu + prenatal1_
    treatment: mbsmoke_
    estimator: matching
  psmatch_att: {<<: *psmatch, estimator: {type: matching, estimand: att}}
