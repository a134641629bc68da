title: College proximity and the return to schooling
source: Card (1995), Tables 2 and 3
lists:
  experience: [exper, exp2]
  regions: [reg662, reg663, reg664, reg665, reg666, reg667, reg668, reg669]
  place: [black, south, smsa]
  controls: [$place, smsa66, $regions]
labels:
  lwage: Log hourly wage
  educ: Years of schooling
  exper: Experience
  exp2: Experience squared / 100
  black: Black
  south: Lives in the South
  smsa: Lives in a city
  smsa66: Lived in a city in 1966
  nearc4: Grew up near a college
  nearc4[0]: No college nearby
  nearc4[1]: College nearby
  age: Age
  age2: Age squared
  reg662: Middle Atlantic
  reg663: East North Central
  reg664: West North Central
  reg665: South Atlantic
  reg666: East South Central
  reg667: West South Central
  reg668: Mountain
  reg669: Pacific

data:
  men:
    file: data/card1995.csv
    share: true
    steps:
      - derive: {exp2: exper^2 / 100, age2: age^2}

models:
  instrumented:
    formula: lwage ~ $experience + $controls | educ ~ nearc4
    treatment: educ
    se: [{type: iid, small: true}, robust]
    audit: true
  ols_short:
    formula: lwage ~ educ + $experience + $place
    treatment: educ
    se: iid
  ols:
    like: ols_short
    formula: lwage ~ educ + $experience + $controls
  first:
    formula: educ ~ nearc4 + $experience + $controls
    se: iid
  reduced:
    like: first
    formula: lwage ~ nearc4 + $experience + $controls
  # Experience is age less schooling, so panel B instruments it with age.
  first_b:
    formula: educ ~ nearc4 + $controls | $experience ~ age + age2
    se: {type: iid, small: true}
  reduced_b:
    like: first_b
    formula: lwage ~ nearc4 + $controls | $experience ~ age + age2
  instrumented_b:
    like: first_b
    formula: lwage ~ $controls | educ + $experience ~ nearc4 + age + age2
    treatment: educ

tables:
  table2:
    title: Least squares
    models: [ols_short, ols]
    drop: Intercept
    indicate: {Region and city in 1966: [smsa66, $regions]}
    digits: 3
  table3:
    title: Schooling instrumented with a nearby college
    panels:
      Experience taken as given: [first, reduced, instrumented]
      Experience instrumented with age: [first_b, reduced_b, instrumented_b]
    headers: [First stage, Reduced form, Structural]
    keep: [nearc4, educ]
    indicate: {Experience and controls: [$experience, $controls]}
    statistics: nobs
    digits: 3

descriptives:
  table1:
    title: Men who grew up far from a college, and near one
    of: [lwage, educ, exper, $place]
    by: nearc4

prose: |
  Card asks what a year of schooling adds to a man's wage. Least squares puts it at
  {{ ols / educ / estimate, 3 }} log points ({{ table: table2 }}). Men who grew up near a college
  have {{ first / nearc4 / estimate, 2 }} more years of schooling, other things equal, and with
  that as the instrument the estimate is {{ instrumented / educ / estimate, 3 }}, with a standard
  error of {{ instrumented / educ / std_error, 3 }} and a first-stage F of
  {{ instrumented / first_stage / f }} ({{ table: table3 }}). The two groups of men differ in other
  ways too ({{ table: table1 }}), so the instrument is credible only beside the controls.

published:
  - {model: ols_short, term: educ, estimate: 0.074, std_error: 0.004, where: Table 2}
  - {model: ols_short, term: exper, estimate: 0.084, std_error: 0.007, where: Table 2}
  - {model: ols_short, term: exp2, estimate: -0.224, std_error: 0.032, where: Table 2}
  - {model: ols_short, term: south, estimate: -0.125, std_error: 0.015, where: Table 2}
  - model: ols_short
    term: black
    estimate: -0.190
    std_error: 0.017
    where: Table 2
    accept: One in the last digit, with no bearing on any test.
  - model: ols_short
    term: smsa
    estimate: 0.161
    std_error: 0.015
    where: Table 2
    accept: One in the last digit, with no bearing on any test.
  - {model: ols_short, r2: 0.291, nobs: 3010, where: Table 2}
  - {model: ols, term: educ, estimate: 0.075, std_error: 0.003, where: Table 2}
  - {model: ols, term: exper, estimate: 0.085, std_error: 0.007, where: Table 2}
  - {model: ols, term: exp2, estimate: -0.229, std_error: 0.032, where: Table 2}
  - {model: ols, term: black, estimate: -0.199, std_error: 0.018, where: Table 2}
  - {model: ols, term: south, estimate: -0.148, std_error: 0.026, where: Table 2}
  - {model: ols, term: smsa, estimate: 0.136, std_error: 0.020, where: Table 2}
  - {model: ols, r2: 0.300, where: Table 2}
  - {model: first, term: nearc4, estimate: 0.320, std_error: 0.088, where: Table 3A}
  - {model: reduced, term: nearc4, estimate: 0.042, std_error: 0.018, where: Table 3A}
  - {model: instrumented, term: educ, estimate: 0.132, std_error: 0.055, where: Table 3A}
  - {model: first_b, term: nearc4, estimate: 0.382, std_error: 0.114, where: Table 3B}
  - {model: reduced_b, term: nearc4, estimate: 0.047, std_error: 0.019, where: Table 3B}
  - {model: instrumented_b, term: educ, estimate: 0.122, std_error: 0.046, where: Table 3B}
