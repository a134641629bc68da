convention: r
data:
  firms: {file: data/firms.csv}
models:
  ivreg:
    formula: y ~ x | d ~ z + z2
    se: [iid, robust, &state {type: cluster, by: state}, {type: hac, time: t, lags: 2}]
    analyses: [first_stage, overidentification, hausman]
  fgls: {formula: y ~ x + d, estimator: fgls, se: [iid, hc1]}
  prais: {formula: series ~ x + z, estimator: prais, panel: {time: t}, se: iid}
  prais_gaps:
    {formula: series ~ x + z, estimator: prais, panel: &panel {unit: firm, time: year}, se: iid}
  nls:
    formula: visits ~ a * exp(b * x)
    estimator: {type: nls, start: {a: 3, b: 0.3}}
    se: [iid, hc0]
  deming: {formula: y ~ x, estimator: {type: deming, ratio: 4}, se: hc0}
  deming_flat: {formula: y ~ x, estimator: {type: deming, ratio: 9}, se: hc0}
  meta_random: {formula: y ~ x, subset: year == 2004, estimator: {type: meta, std_error: w}, se: iid}
  meta_small:
    {formula: I(y / 10) ~ x, subset: year == 2004, estimator: {type: meta, std_error: w / 20}, se: iid}
  meta_fixed:
    formula: y ~ 1
    subset: year == 2004
    estimator: {type: meta, std_error: w, effects: fixed}
    se: iid
  random_effects:
    formula: y ~ x + d
    subset: year >= 2002 and year <= 2006
    estimator: random_effects
    panel: *panel
    se: [iid, robust, {type: cluster, by: firm}]
    analyses: hausman
  unbalanced: {formula: y ~ x + d, estimator: random_effects, panel: *panel, se: iid}
  between: {formula: y ~ x + d, estimator: between, panel: *panel, se: iid}
  first_difference: {formula: y ~ x + d, estimator: first_difference, panel: *panel, se: [iid, *state]}
  fama_macbeth: {formula: y ~ x + d, estimator: fama_macbeth, panel: *panel, se: iid}

  lasso:
    formula: &many sales ~ dose + x + z + z2 + w + d + lat + lon + copies + series + visits + grade
    estimator: {type: lasso, penalty: 0.1}
  ridge: {formula: *many, estimator: {type: ridge, penalty: 0.5}}
  elastic_net:
    formula: *many
    estimator: {type: elastic_net, penalty: 0.2, mix: 0.4, keep: dose}
    weights: {inverse_variance: copies}
  # With as many folds as clusters, each state is a fold, whatever the seed.
  lasso_validated: {formula: *many, estimator: lasso, se: *state}
  elastic_net_validated: {formula: *many, estimator: {type: elastic_net, keep: dose}, se: *state}
  post_lasso: {formula: *many, estimator: {type: post_lasso, penalty: 0.15}, se: hc1}
  double_selection:
    {formula: *many, treatment: dose, estimator: {type: double_selection, penalty: 0.15}, se: hc1}
  post_plugin: {formula: *many, estimator: {type: post_lasso, penalty: plugin}, se: hc1}
  double_plugin:
    {formula: *many, treatment: dose, estimator: {type: double_selection, penalty: plugin}, se: hc1}
  lasso_plugin: &plugin {formula: *many, estimator: {type: lasso, penalty: plugin}}
  cluster_plugin: {<<: *plugin, se: {type: cluster, by: firm}}

  ipw_ate: &weighting {formula: gain ~ on + x + z, treatment: "on", estimator: ipw, se: hc0}
  ipw_att: {<<: *weighting, estimator: {type: ipw, estimand: att}, weights: {sampling: w}}
  doubly_robust_ate: {<<: *weighting, estimator: doubly_robust, weights: {sampling: w}}
  doubly_robust_att: {<<: *weighting, estimator: {type: doubly_robust, estimand: att}}
  matching_three: {<<: *weighting, estimator: {type: matching, neighbors: 3}, se: robust}
  matching_att: {<<: *weighting, estimator: {type: matching, estimand: att}, se: robust}
  matching_caliper:
    {<<: *weighting, estimator: {type: matching, estimand: att, caliper: 0.002}, se: robust}

  staggered: {formula: y ~ adopted + x | firm + year, treatment: adopted, convention: fixest, se: *state}
  event_study:
    formula: y ~ C(rel, ref=-1) | firm + year
    convention: fixest
    se: iid
