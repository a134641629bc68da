"""Matching on the propensity score, with replacement. All tied neighbours share the weight."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.causal.neighbors import Matches, nearest_means
from asprinted.estimators.causal.propensity import (
    ESTIMANDS,
    Propensity,
    Reweighting,
    propensity_of,
)
from asprinted.estimators.custom_fit import bare_fit, row_weights
from asprinted.model.design_matrix import matrix
from asprinted.model.fit import Fit, OwnVariance
from asprinted.model.problem import Problem
from asprinted.study.estimators.causal import Matching
from asprinted.wording import counted

# The share of the outcome that rounding may leave in the error, where nothing is unexplained.
EXACT = 1e-12
# So many neighbours give a variance or covariance at one score, as in Stata's vce(robust, nn(2)).
FOR_VARIANCE = 2


def estimate(problem: Problem) -> Fit:
    """Estimate an average effect by matching, with the variance of Abadie and Imbens (2006, 2016).

    The estimate and its error are those of Stata's teffects psmatch.
    """
    options = problem.spec.estimator_as(Matching)
    propensity = propensity_of(problem, options.estimand)
    score, freq_weights, outcome = (
        propensity.score,
        row_weights(problem),
        problem.values(problem.outcome),
    )
    order = np.argsort(score)
    arms = [order[propensity.treated[order]], order[~propensity.treated[order]]]
    matched, gaps, used, squared, noise = np.zeros((5, len(score)))
    sides = [(1, arms[0], arms[1])]
    if options.estimand == "ate":
        sides.append((-1, arms[1], arms[0]))
    for sign, rows, pool in sides:
        if freq_weights[pool].sum() < options.neighbors:
            cause = f"matching finds fewer than {options.neighbors} rows in one arm"
            raise UserError(cause, "Ask for fewer `neighbors`.", about="neighbors")
        found = Matches.of(
            rows, pool, score, freq_weights, options.neighbors, options.caliper or 1.0
        )
        matched[found.rows], gaps[found.rows] = (
            1,
            sign * (outcome[found.rows] - found.means(outcome)),
        )
        used[pool], squared[pool] = found.uses(1), found.uses(2)
        alike = Matches.of(pool, pool, score, freq_weights, FOR_VARIANCE, 1.0)
        noise[pool] = alike.covariances(outcome, outcome)
    if (total := float(freq_weights @ matched)) < 2:
        raise UserError("matching finds next to no match", "Widen the `caliper`.", about="caliper")
    effect = float(freq_weights @ gaps) / total
    spread = matched * (gaps - effect)
    reuse = used**2 + 2 * used * matched - squared
    known = float(freq_weights @ (spread**2 + reuse * noise)) / total**2
    weights = freq_weights * (matched + used) / total

    @cache
    def own_variance() -> OwnVariance:
        variance = 0.0
        is_exact = known <= EXACT**2 * float(weights**2 @ outcome**2)
        if not is_exact:
            variance = known + _for_the_score(problem, propensity, arms, options, effect) / total**2
        how = "allowing for the estimated score" if variance > 0 else "taking the score as known"
        error = math.sqrt(variance if variance > 0 or is_exact else known)
        return OwnVariance(f"Abadie and Imbens' ({how}; normal tests)", np.array([[error]]))

    unmatched = float(sum(freq_weights[rows].sum() for _, rows, _ in sides)) - total
    nearest = "row" if options.neighbors == 1 else counted(options.neighbors, "row")
    note = (
        f"The estimate is the {ESTIMANDS[options.estimand]}, from the nearest {nearest} of the"
        " other arm by propensity score, and any ties."
    )
    if unmatched:
        note += (
            f" It leaves out {counted(unmatched, 'row')} with no match within the caliper, and"
            " holds for the others only."
        )
    fit = bare_fit(problem, [propensity.treatment.name], np.array([effect]))
    return replace(
        fit,
        statistics=fit.statistics | {"unmatched": unmatched},
        notes=(note,),
        own_variance=lambda _: own_variance(),
        detail=Reweighting(propensity, weights, options.estimand, "Matching"),
    )


def _for_the_score(
    problem: Problem, propensity: Propensity, arms: list[Array], options: Matching, effect: float
) -> float:
    """What estimating the score adds to the sum of squares: −c'Bc, and for the treated + d'Bd.

    c is the estimate's covariance with the logit's scores, and d the estimand's derivative by the
    logit's coefficients. Both sum over the rows that have a match within the caliper.
    """
    score, design, freq_weights = propensity.score, propensity.design, row_weights(problem)
    outcome, density = problem.values(problem.outcome), score * (1 - score)
    is_att = options.estimand == "att"
    # What multiplies a row's covariance among the treated, and among the untreated.
    loads = (density, score**2) if is_att else (1 - score, score)
    c, d = np.zeros((2, design.shape[1]))
    for place, sign in enumerate((1, -1)):
        arm, other = arms[place], arms[1 - place]
        rows = Matches.of(arm, other, score, freq_weights, 1, options.caliper or 1.0).rows
        near = [Matches.of(rows, pool, score, freq_weights, FOR_VARIANCE, 1.0) for pool in arms]
        for matches, load in zip(near, loads, strict=True):
            mass = (freq_weights * load)[rows]
            c += [mass @ matches.covariances(column, outcome) for column in design.T]
        if not is_att or not len(rows):
            continue
        own = Matches.of(rows, arm, score, freq_weights, FOR_VARIANCE + 1, 1.0)
        without_itself = (own.means(outcome) * own.sizes - outcome[rows]) / (own.sizes - 1)
        controls = matrix(propensity.controls, problem.sample)
        by_controls = nearest_means(
            controls[rows], controls[other], outcome[other], freq_weights[other], options.neighbors
        )
        weighted = design[rows].T * (freq_weights * density)[rows]
        c += weighted @ (sign * (without_itself - near[1 - place].means(outcome)) - effect)
        d += weighted @ (sign * (outcome[rows] - by_controls) - effect)
    return float(d @ propensity.bread @ d - c @ propensity.bread @ c)
