title: Violence and attitudes to peace in Darfur
source: Cinelli and Hazlett (2020), Making Sense of Sensitivity, Table 1
convention: r
lists:
  controls: [female, age, farmer_dar, herder_dar, pastvoted, hhsize_darfur]
  attitudes: [peace_formerenemies, peace_jjindiv, peace_jjtribes, gos_soldier_execute]
labels:
  directlyharmed: Directly harmed
  peacefactor: Index of attitudes to peace
  female: Female
  age: Age
  farmer_dar: Farmer
  herder_dar: Herder
  pastvoted: Voted before
  hhsize_darfur: Household size
  village: Village
  peace_formerenemies: Peace with former enemies
  peace_jjindiv: Peace with Janjaweed members
  peace_jjtribes: Peace with Janjaweed tribes
  gos_soldier_execute: Would execute soldiers

data:
  refugees:
    file: data/darfur.csv
    share: true

models:
  main:
    formula: peacefactor ~ directlyharmed + $controls | village
    treatment: directlyharmed
    se: iid
    audit: true
    analyses:
      - {type: sensitivity, benchmark: female}
      # The design's assumption: inside a village, attackers could tell people apart only by sex.
      - type: diagram
        arrows:
          - village -> directlyharmed -> peacefactor <- village
          - directlyharmed <- female -> peacefactor <- age
  ${y}:
    for: {y: $attitudes}
    formula: $y ~ directlyharmed + $controls | village
    treatment: directlyharmed
    se: iid

grids:
  controls:
    like: main
    vary:
      controls: {any_of: [female, age, pastvoted, hhsize_darfur]}
      fixed_effects: [[village], []]

tables:
  main:
    title: Attitudes to peace
    models: main
    keep: [directlyharmed, female]
    indicate: {Other controls: [age, farmer_dar, herder_dar, pastvoted, hhsize_darfur]}
    beneath: [se, t]
    rows:
      - {label: Robustness value, analysis: sensitivity, statistic: robustness_value}
  attitudes:
    title: Four questions on peace
    models: $attitudes
    layout: rows
    indicate: {Controls: $controls}
    statistics: [outcome_mean, nobs]

prose: |
  Within a village, refugees who were directly harmed score {{ main / directlyharmed / estimate }}
  higher on the index of attitudes to peace ({{ table: main }}). To explain that away, a confounder
  would have to account for {{ main / sensitivity / robustness_value, 1% }} of the remaining
  variance of both harm and attitudes.

families:
  attitudes: {table: attitudes}

published:
  - {model: main, term: directlyharmed, estimate: 0.097, std_error: 0.023, where: Table 1}
  - {model: main, term: directlyharmed, statistic: 4.18, df: 783, where: Table 1}
  - model: main
    analysis: sensitivity
    partial_r2: 2.2%
    robustness_value: 13.9%
    robustness_value_alpha: 7.6%
    where: Table 1
