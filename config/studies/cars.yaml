title: What makes a car thirsty?
source: R's printed output on the mtcars data
convention: r
labels:
  mpg: Miles per gallon
  hp: Horsepower
  wt: Weight (1,000 lb)
  am: Manual gearbox
  qsec: Quarter-mile time
  cyl: Cylinders
  am[0]: Automatic
  am[1]: Manual

data:
  cars:
    file: data/mtcars.csv
    share: true

models:
  main:
    formula: mpg ~ hp + wt
    treatment: hp
    se: [iid, robust, bootstrap]
    audit: true
    analyses:
      - {type: predict, at: {hp: 120, wt: 2.5}}
  gearbox:
    formula: mpg ~ hp + wt + am
    treatment: hp
    se: iid
  quadratic:
    like: gearbox
    formula: mpg ~ hp + I(hp^2)
    analyses:
      - {type: slope, at: {hp: [100, 200, 300]}}
  interacted:
    like: gearbox
    formula: mpg ~ hp*am + wt
  log_log:
    like: gearbox
    formula: log(mpg) ~ log(hp) + wt
  level_log:
    like: gearbox
    formula: mpg ~ log(hp) + wt

grids:
  controls:
    like: main
    vary:
      controls: {any_of: [wt, am, qsec, C(cyl)]}

tables:
  levels:
    title: Fuel economy and power
    models: [main, gearbox, quadratic, interacted]
    order: [hp, hp^2, wt, am]
    stars: strict
    rows:
      - {label: Slope at 100 horsepower, analysis: slope, term: hp @ hp=100}
  logs: {title: In logarithms, models: [log_log, level_log], beneath: interval, stars: none}

descriptives:
  correlations: {type: correlation, of: [mpg, hp, wt, qsec]}
  gearboxes: {title: Cylinders and gearboxes, type: crosstab, of: cyl, by: am}

prose: |
  Powerful cars are heavy: the correlation is {{ correlations / hp:wt / correlation, 2 }}. At a
  given weight, each horsepower goes with {{ main / hp / estimate }} miles per gallon, and the two
  account for {{ main / r2, 0% }} of the variance among these {{ main / nobs }} cars.
  {{ figure: curve-controls }} shows how the estimate depends on the controls.

published:
  - {model: main, term: Intercept, estimate: 37.22727, std_error: 1.59879}
  - {model: main, term: hp, estimate: -0.03177, std_error: 0.00903}
  - {model: main, term: wt, estimate: -3.87783, std_error: 0.63273}
  - {model: main, r2: 0.8268, f: 69.21}
  - {model: main, analysis: predict, term: "hp=120, wt=2.5", estimate: 23.72}
  - {model: gearbox, term: Intercept, estimate: 34.002875, std_error: 2.642659}
  - {model: gearbox, term: hp, estimate: -0.037479, std_error: 0.009605}
  - {model: gearbox, term: wt, estimate: -2.878575, std_error: 0.904971}
  - {model: gearbox, term: am, estimate: 2.083710, std_error: 1.376420}
  - {model: quadratic, term: Intercept, estimate: 4.041e+01, std_error: 2.741e+00}
  - {model: quadratic, term: hp, estimate: -2.133e-01, std_error: 3.488e-02}
  - {model: quadratic, term: I(hp^2), estimate: 4.208e-04, std_error: 9.844e-05}
  - {model: quadratic, analysis: slope, term: hp @ hp=100, estimate: -0.129}
  - {model: quadratic, analysis: slope, term: hp @ hp=200, estimate: -0.045}
  - {model: quadratic, analysis: slope, term: hp @ hp=300, estimate: 0.039}
  - {model: interacted, term: "hp:am", estimate: -0.01129, std_error: 0.01466}
  - {model: log_log, term: Intercept, estimate: 4.832, std_error: 0.222}
  - {model: log_log, term: log(hp), estimate: -0.266, std_error: 0.056}
  - {model: log_log, term: wt, estimate: -0.179, std_error: 0.027}
  - {model: level_log, term: Intercept, estimate: 59.571, std_error: 4.977}
  - {model: level_log, term: log(hp), estimate: -5.922, std_error: 1.266}
  - {model: level_log, term: wt, estimate: -3.286, std_error: 0.615}
