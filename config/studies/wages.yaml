title: Does schooling pay women and men alike?
labels:
  wage: Hourly wage
  educ: Years of education
  female: Woman
  female[0]: Men
  female[1]: Women

data:
  workers:
    file: data/wage1.csv
    share: true

models:
  pooled:
    formula: log(wage) ~ educ*female
    treatment: educ
    audit: true
    analyses:
      - {type: slope, at: {female: [0, 1]}}
      - type: combine
        of:
          The men's slope: educ
          The women's slope: educ + `educ:female`
      - {type: test, terms: "educ:female"}
  women:
    formula: log(wage) ~ educ
    treatment: educ
    subset: female == 1
  men:
    like: women
    subset: female == 0
  # In logs the two slopes all but coincide. In dollars their difference is easy to see.
  pooled_dollars:
    formula: wage ~ educ*female
  women_dollars:
    formula: wage ~ educ
    subset: female == 1
  men_dollars:
    like: women_dollars
    subset: female == 0

tables:
  logs:
    title: The interaction in (3) is the women's slope in (1) less the men's in (2)
    models: [women, men, pooled]
    headers: [Women, Men, All]
    rows:
      - {label: The women's slope, analysis: combine, term: The women's slope}
      - {label: "Equal slopes, p", analysis: test}
  dollars:
    title: The same holds in dollars
    models: [women_dollars, men_dollars, pooled_dollars]
    headers: [Women, Men, All]

descriptives:
  by_sex: {title: Men and women in the sample, of: [wage, educ], by: female, test: welch}

prose: |
  Men earn {{ by_sex / wage / difference, 2 }} dollars an hour more than women
  ({{ table: by_sex }}). A year of education goes with {{ women / educ / estimate, 3 }} log points
  for women and {{ men / educ / estimate, 3 }} for men, and the test that the two are equal has
  p = {{ pooled / test / p_value }}.
