# What the scripts here share: the data, and the writing of a table of figures.
suppressMessages({ library(sandwich); library(lmtest); library(numDeriv) })
firms <- read.csv("firms.csv")
n <- nrow(firms)
tight <- glm.control(epsilon = 1e-14, maxit = 200)
figures <- NULL

# Names the program or the definition behind the figures that follow.
from <- function(source) origin <<- source

# Each further argument is a statistic, with a value for each term.
put <- function(model, analysis, term, ..., se = "", tolerance = 1e-6) {
  values <- list(...)
  for (statistic in names(values)) {
    value <- signif(as.numeric(values[[statistic]]), 12)
    stopifnot(length(value) == length(term), !anyNA(value))
    rows <- data.frame(model, analysis, se, term, statistic, value, tolerance, source = origin)
    figures <<- rbind(figures, rows)
  }
}

spelt <- function(terms) {
  terms <- sub("(Intercept)", "Intercept", terms, fixed = TRUE)
  sub("^kind(.)$", "kind[\\1]", sub("^fit_", "", terms))
}

# A table with estimates, errors, statistics and p-values, as coeftest() gives. Of the p-values
# the largest is kept, which tells the distribution as well as any.
put_table <- function(model, se, table, terms = spelt(rownames(table)), ...) {
  put(model, "coef", terms, se = se, estimate = table[, 1], std_error = table[, 2], ...)
  weakest <- which.max(table[, 4])
  put(model, "coef", terms[weakest], se = se, p_value = table[weakest, 4], ...)
}

tested <- function(b, variance, df = Inf) {
  error <- sqrt(diag(as.matrix(variance)))
  cbind(b, error, b / error, 2 * pt(-abs(b / error), df))
}

put_test <- function(model, analysis, term, test, ...)
  put(model, analysis, term, statistic = test$statistic, p_value = test$p.value, ...)

# The derivatives of an estimator by each row's weight, (n, k). Their cross-product is HC0.
influence_of <- function(estimator, weights = rep(1, n), step = 1e-4) {
  moved <- function(row, by) estimator(replace(weights, row, weights[row] * (1 + by)))
  do.call(rbind, lapply(seq_along(weights), function(row)
    (moved(row, step) - moved(row, -step)) / (2 * step)))
}

# Newton's method on a log likelihood that is written for each row, with numerical derivatives.
maximised <- function(rows, b) {
  total <- function(b) sum(rows(b))
  b <- optim(b, total, method = "BFGS", control = list(fnscale = -1))$par
  for (step in 1:5) b <- b - solve(hessian(total, b), grad(total, b))
  bread <- solve(-hessian(total, b))
  list(b = b, iid = bread, hc0 = crossprod(jacobian(rows, b) %*% bread), loglik = total(b))
}

write_figures <- function(name) write.csv(figures, paste0(name, ".csv"), row.names = FALSE)
