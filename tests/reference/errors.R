# Writes errors.csv: each kind of standard error on least squares, and the count of absorbed levels.
source("figures.R")
suppressMessages({ library(fixest); library(estimatr); library(survey) })
set.seed(1)
slopes <- c("x", "d")
by_sandwich <- function(model, m, variances, terms = names(coef(m)))
  for (se in names(variances)) put_table(model, se, coeftest(m, variances[[se]])[terms, , drop = FALSE])
jackknife <- function(model, m, terms = names(coef(m))) {
  variance <- vcovJK(m, ~state, center = "estimate")
  put_table(model, "cr3", coeftest(m, variance, df = 9)[terms, ])
}

from("R: lm, sandwich")
m <- lm(y ~ x + d, firms)
by_sandwich("lm", m, list(
  iid = vcov(m), robust = vcovHC(m), hc0 = vcovHC(m, "HC0"), hc1 = vcovHC(m, "HC1"),
  hc2 = vcovHC(m, "HC2"), hc3 = vcovHC(m, "HC3"), cluster = vcovCL(m, ~state),
  two_way = vcovCL(m, ~state + year), three_way = vcovCL(m, ~firm + year + copies),
  driscoll_kraay = vcovPL(m, ~firm + year, lag = 2)))
jackknife("lm", m)
put("lm", "coef", "x", se = "iid", conf_low = confint(m)["x", 1], conf_high = confint(m)["x", 2])
about <- summary(m)
put("lm", "fit", "", nobs = n, r2 = about$r.squared, adj_r2 = about$adj.r.squared,
    sigma = about$sigma, f = about$fstatistic[1], loglik = logLik(m), aic = AIC(m), bic = BIC(m),
    f_p_value = anova(update(m, . ~ 1), m)[2, 6])

from("definition: Newey and West (1987), over pairs of a firm's rows")
kernel <- outer(firms$firm, firms$firm, "==") * pmax(1 - abs(outer(firms$year, firms$year, "-")) / 3, 0)
pull <- estfun(m) %*% bread(m) / n
by_sandwich("lm", m, list(hac = t(pull) %*% kernel %*% pull))

from("R: lm, sandwich")
m <- lm(y ~ x + d, firms, weights = w)
by_sandwich("weighted", m, list(iid = vcov(m), hc0 = vcovHC(m, "HC0"), hc2 = vcovHC(m, "HC2"),
                                hc3 = vcovHC(m, "HC3"), cluster = vcovCL(m, ~state)))
jackknife("weighted", m)
put("weighted", "fit", "", r2 = summary(m)$r.squared, sigma = sigma(m), loglik = logLik(m))
m <- lm(series ~ x + z, firms)
by_sandwich("series", m, list(
  hac = NeweyWest(m), automatic = NeweyWest(m, prewhite = FALSE), prewhitened = NeweyWest(m, lag = 3),
  small = NeweyWest(m, lag = 3, prewhite = FALSE, adjust = TRUE)))
m <- update(m, subset = t <= 260)
by_sandwich("shorter_series", m, list(hac = NeweyWest(m, prewhite = FALSE)))
m <- lm(y ~ 0 + x + d, firms)
put("no_intercept", "fit", "", r2 = summary(m)$r.squared, adj_r2 = summary(m)$adj.r.squared,
    f = summary(m)$fstatistic[1])
m <- lm(series ~ 1, firms)
by_sandwich("series_mean", m, list(hac = NeweyWest(m, prewhite = FALSE)))
m <- lm(y ~ x + d + factor(firm) + factor(year), firms)
by_sandwich("dummies", m, terms = slopes, list(
  iid = vcov(m), hc2 = vcovHC(m, "HC2"), hc3 = vcovHC(m, "HC3"), cluster = vcovCL(m, ~state)))

from("definition: the jackknife over states, by refits of lm")
moves <- sapply(1:10, function(s) coef(update(m, subset = state != s))[slopes] - coef(m)[slopes])
put_table("dummies", "cr3", tested(coef(m)[slopes], tcrossprod(moves) * 9 / 10, 9))

from("R: estimatr")
for (model in c("lm", "dummies")) {
  formula <- if (model == "lm") y ~ x + d else formula(m)
  found <- lm_robust(formula, firms, clusters = state, se_type = "CR2")
  put_table(model, "cr2", coef(summary(found))[slopes, ])
  put(model, "coef", slopes, se = "cr2", df = found$df[slopes], conf_low = found$conf.low[slopes])
}

formulas <- list(weighted = y ~ x + d, weighted_effects = y ~ x + d + factor(firm) + factor(year),
                 weighted_iv = y ~ x + d | x + z + z2)
for (model in names(formulas)) {
  estimator <- if (model == "weighted_iv") iv_robust else lm_robust
  found <- estimator(formulas[[model]], firms, weights = w, clusters = state, se_type = "CR2")
  put_table(model, "cr2", coef(summary(found))[slopes, ])
  put(model, "coef", slopes, se = "cr2", df = found$df[slopes])
}

from("R: survey")
design <- function(...) svydesign(..., weights = ~w, data = transform(firms, units = 9))
designs <- list(
  survey = design(~firm, strata = ~state), finite = design(~firm, strata = ~state, fpc = ~units),
  strata = design(~1, strata = ~state), units = design(~firm))
for (se in names(designs)) put_table("survey", se, coef(summary(svyglm(y ~ x + d, designs[[se]]))))
m <- svyglm(hit ~ x + z, designs$survey, family = quasibinomial, control = tight)
put_table("survey_logit", "survey", coef(summary(m)))
from("definition: Korn and Graubard's (1990) adjusted F, on svyglm")
m <- svyglm(y ~ x + z + z2, designs$survey)
adjusted <- function(terms, df = degf(designs$survey), k = length(terms))
  drop(coef(m)[terms] %*% solve(vcov(m)[terms, terms], coef(m)[terms])) * (df - k + 1) / (df * k)
put("svy", "fit", "", f = adjusted(c("x", "z", "z2")))
put("svy", "test", "", statistic = adjusted(c("z", "z2")),
    p_value = pf(adjusted(c("z", "z2")), 2, degf(designs$survey) - 1, lower.tail = FALSE))

# Two simulations: their errors differ with a standard deviation of about 1.3%, and 5% is allowed.
from("R: sandwich's vcovBS, 10,000 draws")
m <- lm(y ~ x + d, firms)
spread <- function(...) sqrt(diag(vcovBS(m, ..., R = 10000)))[slopes]
put("resampled", "coef", slopes, se = "bootstrap", std_error = spread(), tolerance = 0.05)
put("resampled", "coef", slopes, se = "clusters", std_error = spread(~firm), tolerance = 0.05)
from("R: boot's tsboot, 10,000 draws")
draws <- boot::tsboot(firms$series, mean, 10000, l = 8, sim = "fixed")$t
put("blocks", "coef", "Intercept", se = "bootstrap", std_error = sd(draws), tolerance = 0.05)

from("definition: the restricted wild cluster bootstrap-t, by refits")
X <- model.matrix(m)
loading <- solve(crossprod(X), t(X))["x", ]
t_of <- function(outcomes) {
  residuals <- qr.resid(m$qr, outcomes)
  drop(loading %*% outcomes) / sqrt(colSums(rowsum(loading * residuals, firms$state)^2))
}
wild_p <- function(null, multipliers) {
  outcome <- firms$y - null * firms$x
  restricted <- lm(outcome ~ d, firms)
  drawn <- t_of(fitted(restricted) + resid(restricted) * multipliers[firms$state, ])
  # As in boottest, a draw that ties with the sample does not count.
  mean(abs(drawn) > abs(t_of(cbind(outcome))) * (1 + 1e-12))
}
end <- function(side, multipliers)
  uniroot(function(null) wild_p(null, multipliers) - 0.05, coef(m)[["x"]] + c(0, side), tol = 1e-9)$root
signs <- t(expand.grid(rep(list(c(-1, 1)), 10)))
put("resampled", "coef", "x", se = "wild", p_value = wild_p(0, signs), conf_low = end(-1, signs),
    conf_high = end(1, signs), std_error = sqrt(vcovCL(m, ~state)["x", "x"]))
webb <- matrix(sample(c(-1, 1) %o% sqrt(1:3 / 2), 10 * 20000, TRUE), 10)
put("resampled", "coef", "x", se = "webb", conf_low = end(-1, webb), conf_high = end(1, webb),
    tolerance = 0.03)

from("R: fixest")
absorbed <- function(formula, data = firms) feols(formula, data, fixef.tol = 1e-11, notes = FALSE)
by_fixest <- function(model, m, variances)
  for (se in names(variances)) put_table(model, se, coeftable(m, vcov = variances[[se]]))
m <- absorbed(y ~ x + d | firm + year)
by_fixest("feols", m, list(
  iid = "iid", robust = "hetero", cluster = ~state, two_way = ~state + year,
  hac = NW(2) ~ firm + year, driscoll_kraay = DK(2) ~ year,
  # No pair lies so near the cutoff that the radius of the Earth matters.
  conley = conley(80, distance = "spherical") ~ lat + lon))
put("feols", "fit", "", r2 = r2(m, "r2"), adj_r2 = r2(m, "ar2"), within_r2 = r2(m, "wr2"),
    rmse = fitstat(m, "rmse")$rmse)
by_fixest("feols_networks", absorbed(y ~ x + d | firm + state^year), list(iid = "iid"))
thin <- subset(firms, firm > 5 | year == 2003)
m <- absorbed(y ~ x + d | firm, thin)
by_fixest("feols_singletons", m, list(robust = "hetero"))
put("feols_singletons", "fit", "", nobs = nobs(m))
by_fixest("feols_iv", absorbed(y ~ x | firm | d ~ z + z2),
          list(iid = "iid", robust = "hetero", cluster = ~state))

# With two effects, reghdfe's count of redundant levels is the rank that dummies lose.
from("definition: reghdfe's count of levels, on lm with dummies")
cells <- with(firms, list(firm = factor(firm), year = factor(year), cell = factor(paste(state, year))))
stopifnot(min(table(cells$cell)) > 1)
m <- lm(y ~ x + d + cells$firm + cells$cell, firms)
by_sandwich("reghdfe_networks", m, list(iid = vcov(m), robust = vcovHC(m, "HC1")), slopes)
# A later effect loses a level for each network that it forms with an earlier one, at the most.
networks <- function(a, b) nlevels(a) + nlevels(b) - qr(model.matrix(~ a + b))$rank
counted <- with(cells, nlevels(firm) + nlevels(year) - networks(firm, year) +
                  nlevels(cell) - max(networks(firm, cell), networks(year, cell)))
df <- n - 2 - counted
stopifnot(df != df.residual(m))
put_table("reghdfe_three", "iid", tested(coef(m)[slopes], vcov(m)[slopes, slopes] * df.residual(m) / df, df))
from("definition: one redundant level for each further effect, on lm with dummies")
df <- n - 2 - (nlevels(cells$firm) + nlevels(cells$cell) - 1)
put_table("areg_networks", "iid", tested(coef(m)[slopes], vcov(m)[slopes, slopes] * df.residual(m) / df, df))
from("R: lm with dummies")
by_sandwich("exact_three", m, list(iid = vcov(m)), slopes)

# Effects nested in a cluster cost only the constant. Two ways take their factor from the fewer.
from("definition: reghdfe's count of levels, on lm with dummies")
m <- lm(y ~ x + d + factor(firm) + factor(year), firms)
clustered <- function(by, groups, k) {
  bare <- vcovCL(m, by, type = "HC0", cadjust = FALSE)[slopes, slopes]
  # reghdfe drops any negative eigenvalue, in the units of standardised regressors.
  units <- tcrossprod(sapply(firms[slopes], sd))
  parts <- eigen(bare * units)
  bare <- parts$vectors %*% diag(pmax(parts$values, 0)) %*% t(parts$vectors) / units
  tested(coef(m)[slopes], bare * groups / (groups - 1) * (n - 1) / (n - k), groups - 1)
}
put_table("reghdfe_nested", "cluster", clustered(~state, 10, 2 + 8))
put_table("reghdfe_nested", "two_way", clustered(~state + year, 8, 2 + 1))
m <- lm(y ~ x + d + factor(firm), subset(thin, firm > 5))
by_sandwich("reghdfe_singletons", m, list(robust = vcovHC(m, "HC1")), slopes)
put("reghdfe_singletons", "fit", "", nobs = nobs(m))

from("definition: areg is regress with dummies, by lm and sandwich")
m <- lm(y ~ x + d + factor(firm), thin)
by_sandwich("areg", m, list(iid = vcov(m), robust = suppressWarnings(vcovHC(m, "HC1"))), slopes)
put_table("areg", "cluster", coeftest(m, vcovCL(m, ~state), df = 9)[slopes, ])
put("areg", "fit", "", nobs = nobs(m))
write_figures("errors")
