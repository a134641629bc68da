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
      # The interaction is the women's slope less the men's: compare the table's three columns.
      - type: combine
        of:
          men's slope: educ
          women's slope: educ + `educ:female`
          their difference: "`educ:female`"
      - {type: test, terms: [female, "educ:female"]}
  women:
    formula: log(wage) ~ educ
    treatment: educ
    subset: female == 1
  men:
    like: women
    subset: female == 0

tables:
  returns:
    title: The interaction is the women's slope less the men's
    models: [women, men, pooled]
