# Writes likelihoods.csv: the estimators that maximise a likelihood.
source("figures.R")
suppressMessages({ library(MASS); library(fixest) })
put_fit <- function(model, m, null)
  put(model, "fit", "", loglik = logLik(m), aic = AIC(m), bic = BIC(m),
      pseudo_r2 = 1 - logLik(m) / logLik(null), chi2 = 2 * (logLik(m) - logLik(null)))

# glm's variance uses the weights of its last step but one, so it is started again at its answer.
settled <- function(m) update(m, start = coef(m))
from("R: glm, sandwich")
fits <- list(
  logit = glm(hit ~ x + z, binomial, firms, control = tight),
  probit = glm(hit ~ x + z, binomial("probit"), firms, control = tight),
  poisson = glm(visits ~ x + z, poisson, firms, offset = log(w), control = tight))
for (model in names(fits)) {
  m <- settled(fits[[model]])
  variances <- list(iid = vcov(m), robust = vcovHC(m), hc0 = sandwich(m), hc2 = vcovHC(m, "HC2"),
                    cluster = vcovCL(m, ~state), hac = NeweyWest(m, lag = 2))
  for (se in names(variances)) put_table(model, se, coeftest(m, variances[[se]]))
  moves <- sapply(1:10, function(s) coef(update(m, subset = state != s)) - coef(m))
  put(model, "coef", spelt(names(coef(m))), se = "cr3", std_error = sqrt(rowSums(moves^2) * 9 / 10))
  put_fit(model, m, update(m, . ~ 1, start = NULL))
}
m <- settled(fits$logit)
put("logit", "coef", "x", se = "iid", ratio = exp(coef(m)["x"]),
    ratio_low = exp(confint.default(m)["x", 1]))
m <- suppressWarnings(settled(glm(hit ~ x + z, binomial, firms, weights = w, control = tight)))
variances <- list(iid = vcov(m), hc0 = sandwich(m), hc3 = vcovHC(m))
for (se in names(variances)) put_table("weighted_logit", se, coeftest(m, variances[[se]]))

from("R: MASS's glm.nb")
counts <- function(formula) glm.nb(formula, firms, control = glm.control(1e-12, 200))
m <- counts(visits ~ x + z + offset(log(w)))
put_table("negative_binomial", "iid", coef(summary(m)))
put("negative_binomial", "fit", "", alpha = 1 / m$theta)
put_fit("negative_binomial", m, counts(visits ~ offset(log(w))))

from("R: AER's tobit, sandwich")
m <- AER::tobit(pmin(pmax(y, 0), 3) ~ x + d, left = 0, right = 3, data = firms, rel.tolerance = 1e-13)
variances <- list(iid = vcov(m), robust = sandwich(m), cluster = vcovCL(m, firms$state))
for (se in names(variances))
  put_table("tobit", se, tested(c(coef(m), log(m$scale)), variances[[se]]),
            c("Intercept", "x", "d", "ln(sigma)"))
put("tobit", "fit", "", loglik = logLik(m), sigma = m$scale, chi2 = 2 * diff(m$loglik), chi2_df = 2)
from("definition: Stata's tobit tests by t on N less the slopes, on AER's tobit")
table <- tested(coef(m), vcov(m)[1:3, 1:3], n - 2)
put_table("stata_tobit", "iid", table)
put("stata_tobit", "slope", "x", estimate = table["x", 1], std_error = table["x", 2],
    conf_low = table["x", 1] - qt(0.975, n - 2) * table["x", 2])
put("stata_tobit", "predict", "average", estimate = mean(predict(m, type = "lp")))

from("definition: a 0/1 outcome is underdispersed, so the maximum is glm's Poisson")
m <- settled(glm(hit ~ x + z, poisson, firms, control = tight))
put_table("boundary", "iid", coeftest(m))
put("boundary", "fit", "", alpha = 0, loglik = logLik(m), aic = AIC(m) + 2,
    chi2 = m$null.deviance - m$deviance)

put_maximum <- function(model, found, terms) {
  for (se in c("iid", "hc0")) put_table(model, se, tested(found$b, found[[se]]), terms)
  put(model, "fit", "", loglik = found$loglik)
}
X <- model.matrix(~ x + z, firms)

# polr and multinom stop early, so they give the likelihood, and the definition gives the digits.
for (link in c("logit", "probit")) {
  model <- paste0("ordered_", link)
  ordered <- function(formula)
    polr(formula, firms, method = sub("logit", "logistic", link), control = list(reltol = 1e-14))
  m <- ordered(factor(grade) ~ x + z)
  from("R: MASS's polr")
  put(model, "fit", "", aic = AIC(m), pseudo_r2 = 1 - logLik(m) / logLik(ordered(factor(grade) ~ 1)))
  from("definition: the ordered likelihood, started from MASS's polr")
  cdf <- if (link == "logit") plogis else pnorm
  found <- maximised(function(b) {
    cuts <- c(-Inf, b[3:5], Inf)
    index <- drop(X[, -1] %*% b[1:2])
    log(cdf(cuts[firms$grade + 2] - index) - cdf(cuts[firms$grade + 1] - index))
  }, c(coef(m), m$zeta))
  stopifnot(max(abs(found$b - c(coef(m), m$zeta))) < 1e-5)
  put_maximum(model, found, c("x", "z", paste0("cut[", names(m$zeta), "]")))
}
m <- nnet::multinom(grade ~ x + z, firms, reltol = 1e-14, trace = FALSE)
from("R: nnet's multinom")
put("multinomial", "fit", "", aic = AIC(m), chi2_df = 6,
    chi2 = deviance(update(m, . ~ 1)) - deviance(m))
from("definition: the multinomial likelihood, started from nnet's multinom")
found <- maximised(function(b) {
  index <- cbind(0, X %*% matrix(b, 3))
  index[cbind(1:n, firms$grade + 1)] - log(rowSums(exp(index)))
}, c(t(coef(m))))
stopifnot(max(abs(found$b - c(t(coef(m))))) < 1e-5)
put_maximum("multinomial", found, paste0(rep(1:3, each = 3), "/", c("Intercept", "x", "z")))

from("definition: Harvey's (1976) heteroskedastic probit")
found <- maximised(function(b)
  pnorm((2 * firms$hit - 1) * drop(X %*% b[1:3]) / exp(b[4] * firms$w), log.p = TRUE), c(0, 1, 0, 0))
put_maximum("heteroskedastic_probit", found, c("Intercept", "x", "z", "ln(sigma)/w"))

from("definition: Firth's (1993) penalised likelihood, whose peak logistf confirms")
few <- firms$firm <= 5
information <- function(b) crossprod(X[few, ] * sqrt(drop(dlogis(X[few, ] %*% b))))
plain <- function(b) sum(dbinom(firms$hit[few], 1, plogis(X[few, ] %*% b), log = TRUE))
b <- maximised(function(b) plain(b) + log(det(information(b))) / 2, c(0, 0, 0))$b
put_table("firth", "iid", tested(b, solve(information(b))), c("Intercept", "x", "z"))
put("firth", "fit", "", loglik = plain(b))
exactly <- logistf::logistf.control(xconv = 1e-12, gconv = 1e-12, maxit = 200)
stopifnot(all.equal(b, unname(coef(logistf::logistf(hit ~ x + z, firms[few, ], control = exactly))), 1e-7))
from("R: logistf")
for (model in c("logistf", "logistf_weighted")) {
  times <- if (model == "logistf") rep(1, sum(few)) else firms$copies[few]
  m <- logistf::logistf(hit ~ x + z, firms[few, ], weights = times, control = exactly, pl = FALSE)
  put_table(model, "iid", tested(coef(m), vcov(m)))
}

from("R: fixest")
fits <- list(
  feglm = feglm(hit ~ x + z, firms, binomial("probit"), glm.tol = 3e-13, glm.iter = 200),
  weighted_fepois = fepois(visits ~ x + z | year, firms, weights = ~w, glm.tol = 3e-13),
  fepois = fepois(visits ~ x + z | firm + year, firms, glm.tol = 3e-13, fixef.tol = 1e-11))
variances <- list(iid = "iid", robust = "hetero", cluster = ~state, hac = NW(2) ~ firm + year)
for (model in names(fits)) {
  for (se in names(variances)) put_table(model, se, coeftable(fits[[model]], vcov = variances[[se]]))
  put(model, "fit", "", loglik = logLik(fits[[model]]), nobs = nobs(fits[[model]]))
}
m <- fepois(visits ~ x + z + z2 + d + w + kind | firm, firms, glm.tol = 3e-13)
put_table("fepois_two_way", "cluster", suppressWarnings(coeftable(m, vcov = ~state + year)))

from("definition: xtreg's robust clusters on the panel, by fixest with G/(G-1)")
m <- fepois(visits ~ x + z | firm, firms, glm.tol = 3e-13)
put_table("xtpoisson", "robust", coeftable(m, vcov = ~firm, ssc = ssc(K.adj = FALSE)))
write_figures("likelihoods")
