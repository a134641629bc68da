# Writes designs.csv: instruments, panels, penalties, weighting, and the other estimators.
source("figures.R")
suppressMessages({ library(ivreg); library(plm); library(glmnet); library(metafor); library(fixest) })
by_sandwich <- function(model, m, variances)
  for (se in names(variances)) put_table(model, se, coeftest(m, variances[[se]]))

from("R: ivreg, sandwich")
m <- ivreg(y ~ x + d | x + z + z2, data = firms)
by_sandwich("ivreg", m, list(iid = vcov(m), robust = vcovHC(m), cluster = vcovCL(m, ~state),
                             hac = NeweyWest(m, lag = 2)))
checks <- summary(m, diagnostics = TRUE)$diagnostics
put("ivreg", "first_stage", "d", f = checks[1, 3])
put("ivreg", "hausman", "", statistic = checks[2, 3], p_value = checks[2, 4])
put("ivreg", "overidentification", "", statistic = checks[3, 3], p_value = checks[3, 4], df = 1)
put("ivreg", "fit", "", r2 = summary(m)$r.squared, sigma = m$sigma)
from("definition: where anova does not reject the instruments in y - b d")
excess <- function(b) with(firms, anova(lm(y - b * d ~ x), lm(y - b * d ~ x + z + z2)))[2, 6] - 0.05
end <- function(side) uniroot(excess, coef(m)[["d"]] + c(0, side), tol = 1e-12)$root
put("ivreg", "first_stage", "d", anderson_rubin_low = end(-2), anderson_rubin_high = end(2),
    partial_r2 = 1 - deviance(lm(d ~ x + z + z2, firms)) / deviance(lm(d ~ x, firms)))

from("definition: Wooldridge's three regressions, by lm")
variance <- exp(fitted(lm(log(resid(lm(y ~ x + d, firms))^2) ~ x + d, firms)))
m <- lm(y ~ x + d, firms, weights = (1 / variance) / mean(1 / variance))
by_sandwich("fgls", m, list(iid = vcov(m), hc1 = vcovHC(m, "HC1")))
put("fgls", "fit", "", r2 = summary(m)$r.squared, adj_r2 = summary(m)$adj.r.squared, sigma = sigma(m))

from("definition: Prais and Winsten's iteration, by lm")
earlier <- with(firms, match(paste(firm, year - 1), paste(firm, year)))
for (model in c("prais", "prais_gaps")) {
  before <- if (model == "prais") c(NA, 1:(n - 1)) else earlier
  values <- with(firms, cbind(series, 1, x, z))
  rho <- 0
  for (pass in 1:100) {
    changed <- values - rho * values[before, ]
    changed[is.na(before), ] <- sqrt(1 - rho^2) * values[is.na(before), ]
    m <- lm(changed[, 1] ~ 0 + changed[, -1])
    residual <- drop(values %*% c(1, -coef(m)))
    rho <- coef(lm(residual ~ 0 + residual[before]))
  }
  put_table(model, "iid", coef(summary(m)), c("Intercept", "x", "z"))
  put(model, "fit", "", rho = rho, sigma = sigma(m))
}

from("R: nls, sandwich")
curve <- deriv(~ a * exp(b * x), c("a", "b"), function(a, b, x) NULL)
m <- nls(visits ~ curve(a, b, x), firms, list(a = 3, b = 0.3), list(tol = 1e-8))
by_sandwich("nls", m, list(iid = vcov(m), hc0 = sandwich(m)))
put("nls", "fit", "", sigma = sigma(m))

from("definition: the principal axis, with errors from its derivatives by the weights")
for (model in c("deming", "deming_flat")) {
  unit <- if (model == "deming") 2 else 3
  line <- function(weights) {
    moments <- cov.wt(cbind(firms$x, firms$y / unit), weights / sum(weights))
    axis <- eigen(moments$cov)$vectors[, 1]
    unit * c(moments$center[2] - axis[2] / axis[1] * moments$center[1], axis[2] / axis[1])
  }
  put(model, "coef", c("Intercept", "x"), se = "hc0", estimate = line(rep(1, n)),
      std_error = sqrt(colSums(influence_of(line)^2)))
}

from("R: metafor")
studies <- subset(firms, year == 2004)
fits <- list(meta_random = rma(y ~ x, sei = w, data = studies, control = list(threshold = 1e-12)),
             meta_small = rma(y / 10 ~ x, sei = w / 20, data = studies, control = list(threshold = 1e-14)),
             meta_fixed = rma(y, sei = w, data = studies, method = "EE"))
for (model in names(fits)) {
  m <- fits[[model]]
  put_table(model, "iid", coef(summary(m)), c("Intercept", "x")[seq_along(m$b)])
  put(model, "heterogeneity", "", statistic = m$QE, p_value = m$QEp, i2 = m$I2 / 100)
  if (model != "meta_fixed") put(model, "heterogeneity", "", tau2 = m$tau2)
}

from("R: plm")
panel <- function(model, data = firms) plm(y ~ x + d, data, model = model, index = c("firm", "year"))
balanced <- subset(firms, year %in% 2002:2006)
m <- panel("random", balanced)
variances <- list(iid = vcov(m), robust = vcovHC(m, "white1", "HC1"), cluster = vcovHC(m, type = "sss"))
for (se in names(variances)) put_table("random_effects", se, coef(summary(m, vcov = variances[[se]])))
components <- sqrt(ercomp(m)$sigma2)
put("random_effects", "fit", "", sigma_e = components["idios"], sigma_u = components["id"])
put_test("random_effects", "hausman", "", phtest(panel("within", balanced), m))
m <- panel("random")
put_table("unbalanced", "iid", coef(summary(m)))
put("unbalanced", "fit", "", sigma_u = sqrt(ercomp(m)$sigma2["id"]), chi2 = summary(m)$fstatistic$statistic)
put_table("between", "iid", coef(summary(panel("between"))))
m <- pmg(y ~ x + d, firms, index = c("year", "firm"))
put("fama_macbeth", "coef", spelt(names(coef(m))), se = "iid", estimate = coef(m),
    std_error = sqrt(diag(vcov(m))))
from("R: lm on the changes from the year before")
changes <- na.omit(cbind(firms[c("y", "x", "d")] - firms[earlier, c("y", "x", "d")], firms["state"]))
m <- lm(y ~ x + d, changes)
by_sandwich("first_difference", m, list(iid = vcov(m), cluster = vcovCL(m, ~state)))
put("first_difference", "fit", "", nobs = nobs(m))

from("R: glmnet")
X <- model.matrix(~ dose + x + z + z2 + w + d + lat + lon + copies + series + visits + grade, firms)[, -1]
exactly <- list(thresh = 1e-22)
free_dose <- as.numeric(colnames(X) != "dose")
shrunk <- function(X, outcome, ...) as.matrix(coef(glmnet(X, outcome, ..., control = exactly)))[, 1]
put_shrunk <- function(model, se, b) {
  put(model, "coef", spelt(names(b)), se = se, estimate = b)
  put(model, "path", "", selected = sum(b[-1] != 0))
}
b <- shrunk(X, firms$sales, lambda = 0.1)
put_shrunk("lasso", "robust", b)
left <- firms$sales - cbind(1, X) %*% b
put("lasso", "fit", "", rmse = sqrt(mean(left^2)), r2 = 1 - sum(left^2) / var(firms$sales) / (n - 1))
put_shrunk("ridge", "robust", shrunk(X, firms$sales, lambda = 0.5, alpha = 0))
put_shrunk("elastic_net", "robust", shrunk(X, firms$sales, lambda = 0.2, alpha = 0.4,
                                           penalty.factor = free_dose, weights = firms$copies))
validated <- function(model, ...) {
  # glmnet ends its own path early, so it is given all hundred steps.
  top <- glmnet(X, firms$sales, ..., control = exactly)$lambda[1]
  found <- cv.glmnet(X, firms$sales, ..., foldid = firms$state, control = exactly,
                     lambda = top * 1e-4^(0:99 / 99))
  stopifnot(found$index["min", ] %in% 2:99)
  put(model, "path", "", penalty = found$lambda.min)
  put_shrunk(model, "cluster", as.matrix(coef(found, "lambda.min"))[, 1])
}
validated("lasso_validated")
validated("elastic_net_validated", alpha = 0.5, penalty.factor = free_dose)

from("R: glmnet, then lm and sandwich")
selected <- function(X, outcome) names(which(shrunk(X, outcome, lambda = 0.15)[-1] != 0))
refit <- function(model, terms) {
  m <- lm(reformulate(terms, "sales"), firms)
  by_sandwich(model, m, list(hc1 = vcovHC(m, "HC1")))
}
refit("post_lasso", selected(X, firms$sales))
for_sales <- selected(X[, -1], firms$sales)
for_dose <- selected(X[, -1], firms$dose)
stopifnot(length(setdiff(for_dose, for_sales)) > 0, length(setdiff(for_sales, for_dose)) > 0)
refit("double_selection", c("dose", union(for_sales, for_dose)))

from("R: hdm, then lm and sandwich")
plugged <- function(X, outcome) hdm::rlasso(X, outcome)
kept <- function(X, outcome) colnames(X)[plugged(X, outcome)$index]
refit("post_plugin", kept(X, firms$sales))
refit("double_plugin", c("dose", union(kept(X[, -1], firms$sales), kept(X[, -1], firms$dose))))
with_loadings <- function(lambda) {
  factors <- lambda / apply(X, 2, sd) / sqrt(1 - 1 / n)
  shrunk(X, firms$sales, lambda = mean(factors) / 2 / n, penalty.factor = factors)
}
from("R: glmnet, at the penalties of hdm")
put_shrunk("lasso_plugin", "robust", with_loadings(drop(plugged(X, firms$sales)$lambda)))
from("definition: the cluster-lasso of Belloni, Chernozhukov, Hansen and Kozbur (2016), by glmnet")
chosen <- order(-abs(cor(X, firms$sales)))[1:5]
for (pass in 1:15) {
  sums <- rowsum(scale(X, scale = FALSE) * resid(lm(firms$sales ~ X[, chosen])), firms$firm)
  lambda <- 2 * 1.1 * qnorm(1 - 0.1 / log(40) / 2 / ncol(X)) * sqrt(colSums(sums^2))
  b <- with_loadings(if (pass == 1) lambda / 2 else lambda)
  chosen <- which(b[-1] != 0)
}
put_shrunk("cluster_plugin", "cluster", b)

from("definition: weighting by a logit score, with errors from its derivatives by the weights")
Z <- model.matrix(~ x + z, firms)
on <- firms$on
score <- function(weights) glm.fit(Z, on, weights, family = quasibinomial(), control = tight)$fitted
tilts <- function(weights, estimand) {
  p <- score(weights)
  weights * (if (estimand == "att") p else 1) / ifelse(on == 1, p, 1 - p)
}
arm_gap <- function(values, weights) weighted.mean(values, weights * on) - weighted.mean(values, weights * (1 - on))
ipw <- function(weights, estimand) arm_gap(firms$gain, tilts(weights, estimand))
doubly_robust <- function(weights, estimand) {
  target <- weights * (if (estimand == "att") on else 1)
  tilted <- tilts(weights, estimand)
  arm_mean <- function(arm) {
    predicted <- Z %*% lm.wfit(Z, firms$gain, weights * arm)$coefficients
    sum(target * predicted + tilted * arm * (firms$gain - predicted)) / sum(target)
  }
  arm_mean(on) - arm_mean(1 - on)
}
ones <- rep(1, n)
cases <- list(ipw_ate = ones, ipw_att = firms$w, doubly_robust_ate = firms$w, doubly_robust_att = ones)
for (model in names(cases)) {
  effect <- function(weights) get(sub("_at.$", "", model))(weights, sub(".*_", "", model))
  put(model, "coef", "on", se = "hc0", estimate = effect(cases[[model]]),
      std_error = sqrt(sum(influence_of(effect, cases[[model]])^2)))
}
put("ipw_ate", "effect", "on", estimate = ipw(ones, "ate"))
spread <- sqrt(mean(tapply(firms$x, on, var)))
put("ipw_ate", "reweighted_balance", "x", smd_before = arm_gap(firms$x, ones) / spread,
    smd_after = arm_gap(firms$x, tilts(ones, "ate")) / spread)

from("definition: the nearest scores of the other arm, by a search of every pair")
distance <- as.matrix(dist(score(ones))) + ifelse(outer(on, on, "=="), Inf, 0)
gaps <- firms$gain - firms$gain[apply(distance, 1, which.min)]
near <- apply(distance, 1, min) <= 0.002
put("matching_caliper", "coef", "on", se = "robust", estimate = mean(gaps[near & on == 1]))
put("matching_caliper", "fit", "", unmatched = sum(!near & on == 1))

# Moments at one score are from the two nearest rows of an arm, as in teffects psmatch.
from("definition: Abadie and Imbens (2006, 2016), by a search of every pair")
p <- score(ones)
by_score <- as.matrix(dist(p))
nearest <- function(distances, among, count)
  t(apply(distances + ifelse(among, 0, Inf), 1, rank) <= count) / count
same <- outer(on, on, "==")
moments <- function(arm, values) {
  shares <- nearest(by_score, outer(ones, on) == arm, 2)
  2 * (shares %*% (values * firms$gain) - shares %*% values * drop(shares %*% firms$gain))
}
noise <- ifelse(on == 1, moments(1, firms$gain), moments(0, firms$gain))
of_score <- solve(crossprod(Z * sqrt(p * (1 - p))))
quadratic <- function(vector) drop(vector %*% of_score %*% vector)
for (model in c("matching_three", "matching_att")) {
  target <- if (model == "matching_att") on else ones
  shares <- nearest(by_score, !same, if (model == "matching_att") 1 else 3) * target
  effects <- target * (2 * on - 1) * drop(firms$gain - shares %*% firms$gain)
  effect <- sum(effects) / sum(target)
  uses <- colSums(shares)
  known <- sum(target * (effects - effect)^2 + (uses^2 + 2 * uses * target - colSums(shares^2)) * noise)
  if (model == "matching_att") {
    varying <- function(gaps) colSums(Z * p * (1 - p) * drop((2 * on - 1) * gaps %*% firms$gain - effect))
    at_score <- nearest(by_score, same & diag(n) == 0, 2) - nearest(by_score, !same, 2)
    added <- quadratic(varying(diag(n) - nearest(as.matrix(dist(Z)), !same, 1))) -
      quadratic(varying(at_score) + colSums(p * (1 - p) * moments(1, Z) + p^2 * moments(0, Z)))
  } else added <- -quadratic(colSums((1 - p) * moments(1, Z) + p * moments(0, Z)))
  put(model, "coef", "on", se = "robust", std_error = sqrt(known + added) / sum(target))
}
from("R: Matching")
found <- Matching::Match(firms$gain, on, score(ones), estimand = "ATE", M = 3, distance.tolerance = 0)
put("matching_three", "coef", "on", se = "robust", estimate = found$est)

from("R: fixest")
m <- feols(y ~ x + sunab(start, year) | firm + year, firms, ~state, fixef.tol = 1e-11)
att <- aggregate(m, "att")
put("staggered", "sun_abraham", "sun_abraham", estimate = att[1], std_error = att[2], p_value = att[4])
m <- feols(y ~ i(rel, ref = -1) | firm + year, firms, "iid", fixef.tol = 1e-11)
put_table("event_study", "iid", coeftable(m), sub("::(.*)", "[\\1]", names(coef(m))))
leads <- wald(m, "::-", print = FALSE)
put("event_study", "event_study", "pre_trends", statistic = leads$stat, p_value = leads$p)
from("definition: de Chaisemartin and D'Haultfoeuille (2020), by lm")
shares <- resid(lm(adopted ~ x + factor(firm) + factor(year), firms))[firms$adopted == 1]
shares <- shares / sum(shares)
put("staggered", "negative_weights", "adopted", share_negative = mean(shares < 0),
    sum_negative = sum(shares[shares < 0]), cells = length(shares))
write_figures("designs")
