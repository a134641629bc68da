title: Does schooling pay women and men alike?
labels:
  wage: Hourly wage
  educ: Years of education
  female: Woman

data:
  workers:
    file: data/wage1.csv

models:
  pooled:
    formula: log(wage) ~ educ*female
    treatment: educ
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
  dollars:
    title: The same holds in dollars
    models: [women_dollars, men_dollars, pooled_dollars]
