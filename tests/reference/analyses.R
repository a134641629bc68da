# Writes analyses.csv: the diagnostics, the effects, and the findings that come unasked.
source("figures.R")
suppressMessages({ library(car); library(estimatr) })
m <- lm(gain ~ on + x + z, firms)
put_f <- function(model, analysis, term, table)
  put(model, analysis, term, statistic = table$F[2], df = table$Df[2], p_value = table$`Pr(>F)`[2])
put_row <- function(model, analysis, term, row)
  put(model, analysis, term, estimate = row[1], std_error = row[2], p_value = row[4])

from("R: car, lmtest, tseries and stats")
put("classical", "vif", names(vif(m)), vif = vif(m))
put("classical", "influence", "on", max_leverage = max(hatvalues(m)),
    max_cooks = max(cooks.distance(m)), max_dfbeta = max(abs(dfbeta(m)[, "on"])))
tests <- list(
  breusch_pagan = bptest(m), white = bptest(m, ~ (on + x + z)^2 + I(x^2) + I(z^2), data = firms),
  reset = resettest(m), ovtest = resettest(m, 2:4), breusch_godfrey = bgtest(m))
for (term in names(tests)) put_test("classical", "residuals", term, tests[[term]])
put("classical", "residuals", "jarque_bera", statistic = tseries::jarque.bera.test(resid(m))$statistic)
put("classical", "residuals", "durbin_watson", statistic = dwtest(m)$statistic)
put_f("classical", "chow", "", anova(m, update(m, . ~ . * kind)))
put_f("classical", "test", "", anova(update(m, . ~ on), m))
ratio <- deltaMethod(m, "x / z")
put("classical", "combine", "ratio", estimate = ratio$Estimate, std_error = ratio$SE)
put_row("classical", "effect", "on", coef(summary(m))["on", ])
put_row("classical", "placebo", "y", coef(summary(update(m, y ~ .)))["on", ])
put_row("classical", "placebo", "hit", coef(summary(lm(gain ~ hit + x + z, firms)))["hit", ])
put("classical", "leave_one_out", paste0("state=", 1:10),
    estimate = sapply(1:10, function(s) coef(update(m, subset = state != s))["on"]))
balance <- coef(summary(lm(x ~ on, firms)))["on", ]
arms <- tapply(firms$x, firms$on, var)
put_row("classical", "balance", "x", balance)
put("classical", "balance", "x", smd = balance[1] / sqrt(mean(arms)), variance_ratio = arms[2] / arms[1])
assignment <- lm(on ~ x + z, firms)
put_f("classical", "balance", "joint", anova(lm(on ~ 1, firms), assignment))

from("definition: Bloom (1995)")
df <- df.residual(m)
error <- sqrt(vcov(m)["on", "on"])
put("classical", "detectable", "on", detectable = error * (qt(0.975, df) + qt(0.8, df)))

from("definition: Aronow and Samii (2016)")
weight <- resid(assignment)^2
put("classical", "anatomy", "on", effective_n = sum(weight)^2 / sum(weight^2))
put("classical", "anatomy", "x", nominal_mean = mean(firms$x), effective_mean = weighted.mean(firms$x, weight))

from("definition: the range of glm's scores, and the hull by chull")
index <- predict(glm(on ~ x + z, binomial, firms))
outside <- sapply(1:n, function(row) {
  other <- which(firms$on != firms$on[row])
  c(index[row] < min(index[other]) || index[row] > max(index[other]),
    1 %in% chull(firms[c(row, other), c("x", "z")]))
})
put("classical", "overlap", "on", share_outside_support = mean(outside[1, ]),
    share_outside_hull = mean(outside[2, ]))

from("definition: Cinelli and Hazlett (2020)")
f2 <- function(fit, term) coef(summary(fit))[term, 3]^2 / df.residual(fit)
robustness <- function(f) (sqrt(f^4 + 4 * f^2) - f^2) / 2
with_treatment <- 2 * f2(assignment, "z")
share <- f2(assignment, "z") / (1 + f2(assignment, "z"))
overlap <- 2 * share^2 / ((1 - 2 * share) * (1 - share))
with_outcome <- (sqrt(2) + sqrt(overlap))^2 / (1 - overlap) * f2(m, "z")
bias <- error * sqrt(df * with_outcome * with_treatment / (1 - with_treatment))
put("classical", "sensitivity", "on", partial_r2 = f2(m, "on") / (1 + f2(m, "on")),
    robustness_value = robustness(sqrt(f2(m, "on"))),
    robustness_value_alpha = robustness(sqrt(f2(m, "on")) - qt(0.975, df - 1) / sqrt(df - 1)),
    bound_treatment_r2 = with_treatment, bound_outcome_r2 = with_outcome,
    adjusted_estimate = coef(m)["on"] - bias)

from("definition: Pearl's back-door criterion")
put("classical", "closed", "on", closed = 1, valid = 1)
put("classical", "open", "on", closed = 0, valid = 0)
put("classical", "mediated", "on", closed = 1, valid = 0, mediators = 1)

from("definition: regressions by lm, with errors from their derivatives by the weights")
stacked <- function(weights) {
  b <- function(formula) lm.wfit(model.matrix(formula, firms), firms[[all.vars(formula)[1]]], weights)$coefficients
  long <- b(gain ~ on + x + z)
  mediated <- b(gain ~ on + x + z + grade)
  # Each row's unseen outcome is as unfavourable as the range allows.
  lower <- weighted.mean(ifelse(firms$on == 1, firms$gain - 10, -10 - firms$gain), weights)
  c(difference = b(gain ~ on)[["on"]] - long[["on"]], part = b(x ~ on)[["on"]] * long[["x"]],
    indirect = b(grade ~ on + x + z)[["on"]] * mediated[["grade"]], direct = mediated[["on"]],
    total = long[["on"]], lower = lower, upper = lower + 20)
}
b <- stacked(rep(1, n))
errors <- sqrt(colSums(influence_of(stacked)^2))
put("stacked", "stability", "on", difference = b["difference"], std_error = errors["difference"],
    selection_ratio = b["total"] / b["difference"], r2_long = summary(m)$r.squared,
    r2_short = summary(lm(gain ~ on, firms))$r.squared)
put("stacked", "stability", "x", contribution = b["part"], contribution_error = errors["part"])
paths <- c("indirect", "direct", "total")
put("stacked", "mediation", paths, estimate = b[paths], std_error = errors[paths])
put("stacked", "bounds", c("lower", "upper"), estimate = b[6:7], std_error = errors[6:7])

from("definition: every assignment of the treatment")
few <- subset(firms, t <= 12)
size <- function(treated) abs(coef(lm(y ~ I(t %in% treated) + x, few))[2])
exact <- mean(combn(12, sum(few$on), size) >= size(which(few$on == 1)) - 1e-12)
# Four standard deviations of a share among 9,999 draws.
put("shuffled", "permutation", "on", p_value = exact, tolerance = signif(4 * sqrt((1 / exact - 1) / 9999), 2))

from("R: sandwich and estimatr")
m <- lm(y ~ z + x, firms)
put_row("clustered", "few_clusters", "declared", coeftest(m, vcovCL(m, ~state))["z", ])
cr2 <- coef(summary(lm_robust(y ~ z + x, firms, clusters = state)))["z", ]
put_row("clustered", "few_clusters", "cr2", cr2)
put("satterthwaite", "test", "", statistic = cr2[3]^2, p_value = cr2[4])
put_row("clustered", "few_clusters", "cr3", coeftest(m, vcovJK(m, ~state, center = "estimate"), df = 9)["z", ])

from("definition: averages of predictions, differenced, with the delta method by numDeriv")
put_delta <- function(model, analysis, term, quantity, b, variance) {
  gradient <- jacobian(quantity, b, method.args = list(d = 0.01))
  put(model, analysis, term, estimate = quantity(b),
      std_error = sqrt(diag(gradient %*% variance %*% t(gradient))))
}
mean_of <- function(m) function(b, data)
  family(m)$linkinv(model.matrix(delete.response(terms(m)), data) %*% b)
slopes <- function(predicted, b, data, name = "x") {
  moved <- function(by) predicted(b, replace(data, name, data[[name]] + by))
  (moved(1e-4) - moved(-1e-4)) / 2e-4
}
slope <- function(predicted, data = firms, ...) function(b) colMeans(slopes(predicted, b, data, ...))
contrast <- function(predicted) function(b)
  mean(predicted(b, transform(firms, on = 1)) - predicted(b, transform(firms, on = 0)))
m <- lm(y ~ x + I(x^2) + x:on + on, firms)
delta <- function(...) put_delta(..., coef(m), vcovHC(m, "HC1"))
delta("curved", "slope", "x", slope(mean_of(m)))
delta("curved", "effect", "x", slope(mean_of(m)))
delta("curved", "slope", "on", contrast(mean_of(m)))
delta("curved", "at", "x @ x=1", slope(mean_of(m), transform(firms, x = 1)))
delta("curved", "predict", "x=1", function(b) mean(mean_of(m)(b, transform(firms, x = 1))))
delta <- function(...) put_delta(..., coef(m), sandwich(m))
families <- list(linear = gaussian(), probit = binomial("probit"), logit = binomial())
for (name in names(families)) {
  m <- glm(hit ~ x + on, families[[name]], firms, control = tight)
  m <- update(m, start = coef(m))
  delta("logit", "binary_models", paste0(name, "/x"), slope(mean_of(m)))
}
put("logit", "binary_models", "linear", share_outside = mean(abs(fitted(lm(hit ~ x + on, firms)) - 0.5) > 0.5))
delta("logit", "slope", "x", slope(mean_of(m)))
delta("logit", "slope", "on", contrast(mean_of(m)))
delta("logit", "typical", "x @ means", slope(mean_of(m), data.frame(x = mean(firms$x), on = mean(firms$on))))
delta("logit", "predict", "average", function(b) mean(mean_of(m)(b, firms)))
found <- marginaleffects::avg_slopes(m, vcov = sandwich(m))
equal <- linearHypothesis(m, "x = on", vcov. = sandwich(m))
m <- glm(visits ~ w + z, poisson, firms, control = tight)
m <- update(m, start = coef(m))
put_delta("poisson", "slope", "w", slope(mean_of(m), name = "w"), coef(m), vcov(m))
put_delta("poisson", "elasticity", "w", function(b)
  mean(slopes(mean_of(m), b, firms, "w") * firms$w / mean_of(m)(b, firms)), coef(m), vcov(m))
m <- AER::tobit(pmax(y, 0) ~ x + d, data = firms, rel.tolerance = 1e-13)
censored_mean <- function(b, data) {
  index <- model.matrix(~ x + d, data) %*% b[1:3]
  pnorm(index / exp(b[4])) * index + exp(b[4]) * dnorm(index / exp(b[4]))
}
put_delta("tobit", "slope", "x", slope(censored_mean), c(coef(m), log(m$scale)), vcov(m))
put_both <- function(model, predicted, b, variance) {
  put_delta(model, "slope", "x", slope(predicted), b, variance)
  put_delta(model, "predict", "average", function(b) mean(predicted(b, firms)), b, variance)
}
m <- AER::tobit(pmin(pmax(y, -0.5), 3) ~ x + d, -0.5, 3, data = firms, rel.tolerance = 1e-13)
put_both("two_limits", function(b, data) {
  index <- model.matrix(~ x + d, data) %*% b[1:3]
  low <- (-0.5 - index) / exp(b[4])
  high <- (3 - index) / exp(b[4])
  -0.5 * pnorm(low) + 3 * pnorm(-high) + index * (pnorm(high) - pnorm(low)) +
    exp(b[4]) * (dnorm(low) - dnorm(high))
}, c(coef(m), log(m$scale)), vcov(m))
chance <- function(b, data)
  pnorm(model.matrix(~ x + z, data) %*% b[1:3] / exp(b[4] * data$w + b[5] * data$x))
peak <- maximised(function(b) dbinom(firms$hit, 1, chance(b, firms), log = TRUE), c(0, 1, 0, 0, 0))
put_both("heteroskedastic", chance, peak$b, peak$iid)
count <- function(b, data) data$w * exp(model.matrix(~ x + z, data) %*% b[1:3])
peak <- maximised(function(b) dnbinom(firms$visits, exp(-b[4]), mu = count(b, firms), log = TRUE), c(0.5, 0.4, 0, -0.5))
put_both("negative_binomial", count, peak$b, peak$iid)
levels <- list(
  ordered = function(b, data) {
    below <- plogis(outer(-b[1] * data$x - b[2] * data$z, c(-Inf, b[3:5], Inf), "+"))
    below[, -1] - below[, -5]
  },
  multinomial = function(b, data) proportions(exp(cbind(0, model.matrix(~ x + z, data) %*% matrix(b, 3))), 1))
starts <- list(ordered = c(1, 0, -1, 0.3, 1.5), multinomial = rep(0, 9))
for (model in names(levels)) {
  rows <- function(b) log(pmax(levels[[model]](b, firms)[cbind(1:n, firms$grade + 1)], 0))
  peak <- maximised(rows, starts[[model]])
  put_delta(model, "slope", paste0(0:3, "/x"), slope(levels[[model]]), peak$b, peak$iid)
}
from("R: marginaleffects")
put("logit", "effect", "x", estimate = found$estimate[found$term == "x"])
from("R: car")
put("logit", "test", "", statistic = equal$Chisq[2], p_value = equal$`Pr(>Chisq)`[2])
write_figures("analyses")
