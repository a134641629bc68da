"""Each estimator, and the function that fits it.

A new estimator is a function from a `Problem` to a `Fit`, a line here, and its options and traits
in `asprinted.study.estimators`.
"""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name

from asprinted.model.fit import Fit
from asprinted.model.problem import Problem

# Named as text, so that a job imports only the estimators that it uses.
ESTIMATORS = {
    "ols": "linear.least_squares:estimate",
    "liml": "linear.liml_gmm:liml",
    "gmm": "linear.liml_gmm:gmm",
    "random_effects": "linear.panel:random_effects",
    "between": "linear.panel:between",
    "first_difference": "linear.panel:first_difference",
    "fama_macbeth": "linear.panel:fama_macbeth",
    "fgls": "linear.gls:fgls",
    "prais": "linear.gls:prais",
    "nls": "linear.nls:estimate",
    "deming": "linear.deming:estimate",
    "meta": "linear.meta:estimate",
    "logit": "likelihood.binary:logit",
    "probit": "likelihood.binary:probit",
    "firth": "likelihood.firth:estimate",
    "heteroskedastic_probit": "likelihood.heteroskedastic:estimate",
    "poisson": "likelihood.counts:poisson",
    "negative_binomial": "likelihood.counts:negative_binomial",
    "multinomial": "likelihood.multinomial:estimate",
    "ordered_logit": "likelihood.ordered:estimate",
    "ordered_probit": "likelihood.ordered:estimate",
    "tobit": "likelihood.tobit:estimate",
    "lasso": "penalised.elastic_net:estimate",
    "ridge": "penalised.elastic_net:estimate",
    "elastic_net": "penalised.elastic_net:estimate",
    "post_lasso": "penalised.selection:post_lasso",
    "double_selection": "penalised.selection:double_selection",
    "ipw": "causal.weighting:ipw",
    "doubly_robust": "causal.weighting:doubly_robust",
    "matching": "causal.matching:estimate",
    "rd": "causal.discontinuity:estimate",
}


@cache
def estimator_of(kind: str) -> Callable[[Problem], Fit]:
    """The function that fits the estimator of that name."""
    function: Callable[[Problem], Fit] = resolve_name(f"asprinted.estimators.{ESTIMATORS[kind]}")
    return function
