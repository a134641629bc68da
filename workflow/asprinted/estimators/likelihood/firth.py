"""Firth's logit, whose estimates are finite under separation."""

import math

import numpy as np

from asprinted.arrays import Array
from asprinted.estimators.likelihood.binary import binary_fit, binary_likelihood, events_of
from asprinted.estimators.likelihood.equation import equation_of, index_scores
from asprinted.estimators.likelihood.links import LOGIT
from asprinted.estimators.likelihood.newton import Point, maximise
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem

# Beyond this many products the exact Hessian of the penalty costs more than the steps it saves.
MOST_PRODUCTS = 2e8


def estimate(problem: Problem) -> Fit:
    """Fit Firth's logit, which maximises log L + ½·log|I|, as R's logistf. The bread is the inverse
    of the information I, in which logistf counts each row 1 + h times for its leverage h.
    """
    events, sample = events_of(problem), problem.sample
    equation = equation_of(problem)
    design, weights = equation.design, sample.weights
    plain = binary_likelihood(LOGIT, design, events, weights)

    def penalised(parameters: Array) -> Point:
        point = plain.at(parameters)
        chance, spread, _ = LOGIT.cdf(parameters @ design)
        try:
            white, scores = index_scores(design, chance, spread, weights)
        except np.linalg.LinAlgError:
            return point._replace(loglik=-math.inf)
        return Point(
            parameters,
            point.loglik - float(np.log(white.diagonal()).sum()),
            point.gradient + design @ (scores.leverage * (0.5 - chance)),
            point.information + _penalty_information(design, scores.design, chance),
        )

    parameters = maximise(penalised, np.zeros(len(design))).parameters
    chance, spread, _ = LOGIT.cdf(parameters @ design)
    leverage = index_scores(design, chance, spread, weights)[1].leverage
    leverage = leverage / (1 if weights is None else weights)
    slope = events - chance + (0.5 - chance) * leverage
    if problem.spec.rules.firth_information == "augmented":
        spread = spread * (1 + leverage)
    whitened = index_scores(design, slope, spread, weights)
    return binary_fit(problem, LOGIT, equation, events, plain.at(parameters), whitened)


def _penalty_information(design: Array, orthonormal: Array, chance: Array) -> Array:
    """Minus the Hessian of ½·log|I|; in large designs, its leading term."""
    leverage, spread = (orthonormal**2).sum(axis=1), chance * (1 - chance)
    if design.size * len(design) ** 2 > MOST_PRODUCTS:
        return np.asarray((design * (leverage * spread)) @ design.T)
    changes = np.array(
        [((orthonormal.T * row) @ orthonormal).ravel() for row in design * (1 - 2 * chance)]
    )
    bend = (design * (leverage * (1 - 6 * spread))) @ design.T
    return np.asarray((changes @ changes.T - bend) / 2)
