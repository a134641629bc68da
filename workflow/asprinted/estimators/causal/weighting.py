"""Inverse-probability weighting, and its doubly robust augmentation (AIPW)."""

from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.causal.propensity import ESTIMANDS, Reweighting, propensity_of
from asprinted.estimators.custom_fit import bare_fit, row_weights
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.study.estimators.causal import Weighting

# The share of the outcome that rounding may leave in the influence, where nothing is unexplained.
EXACT = 1e-13


def ipw(problem: Problem) -> Fit:
    """The difference of the arms' inverse-probability-weighted means, as Stata's teffects ipw."""
    return _weighted_effect(problem, augmented=False)


def doubly_robust(problem: Problem) -> Fit:
    """Weighting augmented by a regression in each arm, as Stata's teffects aipw."""
    return _weighted_effect(problem, augmented=True)


def _weighted_effect(problem: Problem, augmented: bool) -> Fit:
    """A row's influence includes what it does to the first steps."""
    options = problem.spec.estimator_as(Weighting)
    propensity = propensity_of(problem, options.estimand)
    treated, p, design = propensity.treated, propensity.score, propensity.design
    weights, outcome = row_weights(problem), problem.values(problem.outcome)
    # Each row's tilt towards the target population, and its log's derivative by the logit's index.
    if options.estimand == "ate":
        target, tilt, rate = weights, 1 / np.where(treated, p, 1 - p), p - treated
    else:
        target, tilt, rate = weights * treated, np.where(treated, 1, p / (1 - p)), 1.0 - treated
    effect, influence, balancing = 0.0, np.zeros(len(p)), np.zeros(len(p))
    for sign, arm in ((1, treated), (-1, ~treated)):
        tilted = weights * tilt * arm
        shares = tilted / tilted.sum()
        balancing += shares
        if not augmented:
            mean = float(shares @ outcome)
            dfbeta = weighted = shares * (outcome - mean)
        else:
            total = target.sum()
            mean, dfbeta, weighted = _augmented(
                design, outcome, weights * arm, tilted / total, target / total
            )
        by_score = design @ (propensity.bread @ (design.T @ (weighted * rate)))
        effect += sign * mean
        influence += sign * (dfbeta + by_score * weights * (treated - p))
    if np.linalg.norm(influence) <= EXACT * np.linalg.norm(balancing * outcome):
        influence[:] = 0
    fit = bare_fit(problem, [propensity.treatment.name], np.array([effect]), influence[:, None])
    steps = "the score and each arm's regression" if augmented else "the score"
    note = (
        f"The estimate is the {ESTIMANDS[options.estimand]}, and its error allows for having"
        f" estimated {steps}."
    )
    detail = Reweighting(propensity, balancing, options.estimand, "Weighting")
    return replace(fit, notes=(note,), detail=detail)


def _augmented(
    design: Array, outcome: Array, weights: Array, tilted: Array, target: Array
) -> tuple[float, Array, Array]:
    """One arm's mean, Σ target·m + Σ tilted·(y − m), where m is its regression under `weights`.

    With it, each row's influence at a fixed score, and its term of the second sum.
    """
    normal = design.T @ (design * weights[:, None])
    inverse = np.linalg.pinv(normal, 1e-11, hermitian=True)
    reach = design.T @ (target - tilted)
    if np.linalg.norm(reach - normal @ (inverse @ reach)) > 1e-7:
        cause = "doubly_robust cannot fit its regression on the controls within one of the arms"
        raise UserError(cause, "Use fewer controls, or ipw.", about="doubly_robust")
    predicted = design @ (inverse @ (design.T @ (weights * outcome)))
    residual = outcome - predicted
    mean = float(target @ predicted + tilted @ residual)
    by_regression = design @ (inverse @ reach) * weights * residual
    return mean, target * (predicted - mean) + tilted * residual + by_regression, tilted * residual
