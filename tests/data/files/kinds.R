library(haven)
trial <- data.frame(
  y = c(1, 3, 2, 5, 4, 7, 6, 9, 5, 8, 2, 6),
  arm = factor(rep(c("placebo", "low", "high"), 4), c("placebo", "low", "high")),
  grade = ordered(c(1, 1, 2, 1, 3, 2, 3, 3, 2, 3, 1, 2), labels = c("poor", "fair", "good"))
)
saveRDS(trial, "trial.rds", compress = "xz")
print(coef(lm(y ~ arm, trial)), digits = 10)
fit <- MASS::polr(grade ~ y, trial, control = list(reltol = 1e-15))
print(c(coef(fit), fit$zeta), digits = 7)

odd <- tibble::tibble(
  named = c(a = 1, b = 2, c = 3), scaled = scale(1:3), wide = matrix(1:6, 3),
  nested = list(1, "a", NULL), inner = data.frame(a = 1:3, b = 1:3, c = 1:3), complex = 1i * 1:3,
  site = labelled(c("N", "S", "N"), c(North = "N", South = "S")),
  answer = labelled_spss(c("y", "?", "n"), na_values = "?"),
  school = labelled_spss(c(12L, 98L, -1L), na_values = -1L, na_range = c(90, Inf)),
  with_na = addNA(factor(c("b", NA, "a"))), day = structure(c(0L, NA, 366L), class = "Date"),
  wait = as.difftime(c(1, 25, NA), units = "hours"), latin = iconv(c("é", "ü", NA), "UTF-8", "latin1")
)
saveRDS(odd, "odd.rds", compress = FALSE)

typed <- data.frame(
  town = c("Zürich", "Bern"), rent = c(1200.5, NA), day = as.Date(c("2020-03-31", "2020-04-01")),
  new = c(1, 0), seen = as.POSIXct(c("2020-03-31 23:59:59", NA), tz = "UTC"),
  wait = hms::hms(hours = c(25, 1))
)
write_dta(typed, "rents.dta")
write_sav(typed, "rents.sav")
write_sav(typed, "rents.zsav", compress = "zsav")
suppressWarnings(write_sas(typed, "rents.sas7bdat"))
