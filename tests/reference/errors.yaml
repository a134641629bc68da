data:
  firms:
    file: data/firms.csv
    steps:
      - derive: {units: 9}
models:
  lm:
    formula: y ~ x + d
    convention: r
    se:
      - iid
      - robust
      - hc0
      - hc1
      - hc2
      - hc3
      - &state {type: cluster, by: state}
      - &two_way {type: cluster, by: [state, year], name: two_way}
      - {type: cluster, by: [firm, year, copies], name: three_way}
      - {type: cr2, by: state}
      - {type: cr3, by: state}
      - {type: driscoll_kraay, time: year, lags: 2}
      - {type: hac, time: year, unit: firm, lags: 2, prewhite: false}
  weighted:
    formula: y ~ x + d
    convention: r
    weights: {inverse_variance: w}
    se: [iid, hc0, hc2, hc3, *state, {type: cr3, by: state}, &cr2 {type: cr2, by: state}]
  weighted_effects: {formula: y ~ x + d | firm + year, convention: r, weights: {sampling: w}, se: *cr2}
  weighted_iv: {formula: y ~ x | d ~ z + z2, convention: r, weights: {sampling: w}, se: *cr2}
  series:
    formula: series ~ x + z
    convention: r
    se:
      - {type: hac, time: t}
      - {type: hac, time: t, prewhite: false, name: automatic}
      - {type: hac, time: t, lags: 3, name: prewhitened}
      - {type: hac, time: t, lags: 3, prewhite: false, small: true, name: small}
  shorter_series:
    {formula: series ~ x + z, subset: t <= 260, convention: r, se: {type: hac, time: t, prewhite: false}}
  no_intercept: {formula: y ~ 0 + x + d, convention: r, se: iid}
  series_mean: {formula: series ~ 1, convention: r, se: {type: hac, time: t, prewhite: false}}
  dummies:
    formula: y ~ x + d | firm + year
    convention: r
    se: [iid, hc2, hc3, *state, {type: cr2, by: state}, {type: cr3, by: state}]
  survey:
    formula: y ~ x + d
    convention: r
    weights: {sampling: w}
    se:
      - &design {type: survey, strata: state, psu: firm}
      - {type: survey, strata: state, psu: firm, fpc: units, name: finite}
      - {type: survey, strata: state, name: strata}
      - {type: survey, psu: firm, name: units}
  survey_logit:
    {formula: hit ~ x + z, estimator: logit, convention: r, weights: {sampling: w}, se: *design}
  svy:
    formula: y ~ x + z + z2
    weights: {sampling: w}
    se: *design
    analyses: {type: test, terms: [z, z2]}
  resampled:
    formula: y ~ x + d
    se:
      - {type: bootstrap, reps: 4000}
      - {type: bootstrap, reps: 4000, by: firm, name: clusters}
      - {type: wild, by: state}
      - {type: wild, by: state, draws: webb, name: webb}
  blocks: {formula: series ~ 1, se: {type: bootstrap, reps: 4000, block: 8, time: t}}

  feols:
    formula: y ~ x + d | firm + year
    convention: fixest
    se:
      - iid
      - robust
      - *state
      - *two_way
      - {type: hac, time: year, unit: firm, lags: 2}
      - {type: driscoll_kraay, time: year, lags: 2}
      - {type: conley, lat: lat, lon: lon, km: 80}
  feols_networks: {formula: y ~ x + d | firm + state^year, convention: fixest, se: iid}
  feols_singletons:
    {formula: y ~ x + d | firm, subset: firm > 5 or year == 2003, convention: fixest, se: robust}
  feols_iv: {formula: y ~ x | firm | d ~ z + z2, convention: fixest, se: [iid, robust, *state]}

  reghdfe_networks: {formula: y ~ x + d | firm + state^year, se: [iid, robust]}
  reghdfe_three: {formula: y ~ x + d | firm + year + state^year, se: iid}
  reghdfe_nested: {formula: y ~ x + d | firm + year, se: [*state, *two_way]}
  reghdfe_singletons: {formula: y ~ x + d | firm, subset: firm > 5 or year == 2003, se: robust}
  areg:
    formula: y ~ x + d | firm
    subset: firm > 5 or year == 2003
    convention: areg
    se: [iid, robust, *state]
  areg_networks: {formula: y ~ x + d | firm + state^year, convention: areg, se: iid}
  exact_three: {formula: y ~ x + d | firm + year + state^year, convention: r, se: iid}
