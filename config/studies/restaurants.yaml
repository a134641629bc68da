title: Do chains get better health inspections?
source: Huntington-Klein, The Effect, chapter 13
seed: 2021
lists:
  controls: [Year, Weekend]
labels:
  inspection_score: Inspection score
  NumberofLocations: Number of locations
  business_name: Chain
  score: Mean inspection score
  locations: Mean number of locations
  first_year: First year inspected
  n: Inspections

data:
  inspections:
    file: data/restaurant_inspections.csv
    share: true
  years:
    from: inspections
    steps:
      - aggregate: {score: mean(inspection_score), locations: mean(NumberofLocations)}
        by: Year
      - filter: Year <= 2009
  chains:
    from: inspections
    steps:
      - aggregate: {score: mean(inspection_score), first_year: min(Year), n: count()}
        by: business_name

models:
  bivariate:
    data: inspections
    formula: inspection_score ~ NumberofLocations
    treatment: NumberofLocations
    se: iid
  with_year:
    like: bivariate
    formula: inspection_score ~ NumberofLocations + Year
  quadratic:
    like: bivariate
    formula: inspection_score ~ NumberofLocations + I(NumberofLocations^2)
    analyses:
      - {type: slope, at: {NumberofLocations: 100}}
  by_year:
    like: bivariate
    formula: inspection_score ~ NumberofLocations*Year + Weekend
    analyses:
      - {type: slope, at: {Year: 2008}}
  by_weekend:
    like: bivariate
    formula: inspection_score ~ NumberofLocations*Weekend + Year
    analyses:
      - {type: slope, at: {Weekend: [0, 1]}}
  main:
    like: bivariate
    formula: inspection_score ~ NumberofLocations + $controls
    se:
      - {type: cluster, by: business_name}
      - iid
      - robust
      - {type: bootstrap, reps: 2000}
      - {type: bootstrap, reps: 2000, by: business_name, name: cluster bootstrap}
    audit: true
    analyses:
      - {type: placebo, outcomes: Weekend}
  timing:
    data: inspections
    formula: Weekend ~ Year
    estimator: logit
    treatment: Year
    se: iid
    analyses: slope
  yearly:
    data: years
    formula: score ~ locations
    se: {type: hac, time: Year, lags: 3}
  by_${kind}:
    for: {kind: [frequency, inverse_variance, sampling]}
    data: chains
    formula: score ~ first_year
    weights: {$kind: n}

grids:
  robustness:
    like: main
    vary:
      outcome: [inspection_score, log(inspection_score)]
      controls: {any_of: $controls}
      subset: {all years: null, to 2009: Year <= 2009, from 2010: Year >= 2010}

tables:
  scores:
    title: Inspection scores and the size of the chain
    models: [bivariate, with_year, quadratic, by_year, by_weekend]
    order: "*NumberofLocations*"
    drop: Intercept
  dependence:
    title: Errors that allow for dependence within chains and over time
    models: [main, yearly]
    statistics: [nobs, clusters, outcome_mean, r2]
  timing:
    title: Whether an inspection falls on a weekend
    models: timing
  chains:
    title: Chains under each kind of weight
    models: [by_frequency, by_inverse_variance, by_sampling]
    headers: [Frequency, Inverse variance, Sampling]

prose: |
  Across {{ main / nobs }} inspections, each further location of a chain goes with a score that
  differs by {{ main / NumberofLocations / estimate }} points. The classical standard error is
  {{ main / iid / NumberofLocations / std_error }}. But the inspections come from
  {{ main / clusters }} chains, and clustered by chain it is
  {{ main / NumberofLocations / std_error }}.

  {{ figure: forest-1 }}

published:
  - {model: bivariate, term: NumberofLocations, estimate: -0.019}
  - {model: bivariate, term: Intercept, estimate: 94.866}
  - {model: bivariate, r2: 0.065}
  - {model: with_year, term: NumberofLocations, estimate: -0.019}
  - {model: quadratic, term: NumberofLocations, estimate: -0.0802}
  - {model: quadratic, term: I(NumberofLocations^2), estimate: 0.0001}
  - {model: by_year, term: NumberofLocations, estimate: -1.466}
  - {model: by_year, term: "NumberofLocations:Year", estimate: 0.001}
  - {model: by_weekend, term: NumberofLocations, estimate: -0.019}
  - {model: by_weekend, term: "NumberofLocations:Weekend", estimate: -0.010}
  - model: bivariate
    term: NumberofLocations
    estimate: -0.0019
    where: the text
    accept: The chapter's own table has -0.019.
  - model: by_year
    analysis: slope
    term: NumberofLocations @ Year=2008
    estimate: 0.542
    where: the text
    accept: The chapter takes -1.466 + 0.001 × 2008 from rounded coefficients.
