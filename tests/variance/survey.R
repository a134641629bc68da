# Writes survey.csv: the survey package's answers for subpopulations of ../reference/panel.csv.
suppressMessages(library(survey))
d <- read.csv("../reference/panel.csv")
d$unit <- d$firm %% 4
d$units <- 9
d$rows <- 100
d$gappy <- ifelse(d$firm %% 3 == 0, NA, d$y)
d$hit <- as.numeric(d$y > 1)
design <- function(...) svydesign(..., weights = ~w, nest = TRUE, data = d)
both <- design(~unit, strata = ~state)
row <- function(name, m)
  data.frame(name, estimate = coef(m)[["x"]], std_error = SE(m)[["x"]], df = m$df.residual)
write.csv(row.names = FALSE, file = "survey.csv", rbind(
  row("some units", svyglm(y ~ x, subset(both, x > 1))),
  row("some strata", svyglm(y ~ x, subset(both, state < 6 & (unit == 0 | state < 3)))),
  row("missing values", svyglm(gappy ~ x, both)),
  row("finite", svyglm(y ~ x, subset(design(~unit, strata = ~state, fpc = ~units), unit < 2))),
  row("no strata", svyglm(y ~ x, subset(design(~firm), unit < 2))),
  row("no units", svyglm(y ~ x, subset(design(~1, strata = ~state, fpc = ~rows), x > 1))),
  row("logit", svyglm(hit ~ x, subset(both, unit < 3), family = quasibinomial, epsilon = 1e-14))
))
