"""Poisson regression with absorbed effects, by iterated weighted least squares."""

from dataclasses import replace

import numpy as np

from asprinted.arrays import Array
from asprinted.estimators.likelihood.equation import equation_of, index_scores
from asprinted.estimators.likelihood.newton import MOST_HALVINGS, not_converged
from asprinted.estimators.likelihood.outcomes import CountOutcome
from asprinted.estimators.likelihood.separation import Separated, without_separation
from asprinted.model.fit import Fit
from asprinted.model.problem import Problem
from asprinted.model.sample import absorbing

MOST_STEPS = 100
SETTLED = 1e-8
# A step that lowers some zeros by SINKING and moves nothing else by STILL proves separation.
SINKING, STILL = 0.5, 1e-6


def estimate(problem: Problem) -> Fit:
    """Fit Poisson regression with absorbed effects, as Stata's ppmlhdfe and fixest's fepois."""
    return without_separation(problem, _attempt, lambda sample: absorbing(sample, problem.spec))


def _attempt(problem: Problem) -> Fit:
    counts, sample = CountOutcome.of(problem), problem.sample
    absorbed = sample.absorbed
    assert absorbed is not None
    groups = (effect.groups for effect in absorbed.effects)
    idle = np.logical_or.reduce([(each.sum(counts.values) == 0)[each.codes] for each in groups])
    if idle.any():
        raise Separated(idle)
    equation, weights = equation_of(problem), 1.0 if sample.weights is None else sample.weights
    index, design = counts.first_index, equation.design
    parameters = np.zeros(len(design))
    for turn in range(MOST_STEPS):
        mean = np.maximum(np.exp(index + counts.offset), 1e-200)
        working = weights * mean / sample.mean(counts.values)
        # The first index is no sum of terms and effects, so it is projected too; later ones are.
        target = (counts.values - mean) / mean + (0 if turn else index)
        within = absorbed.demean(np.vstack([target, design]).T, working).T
        design = within[1:]
        try:
            change = np.linalg.solve((design * working) @ design.T, design @ (within[0] * working))
        except np.linalg.LinAlgError:
            break
        step = target - within[0] + change @ design
        if not turn:
            index, parameters = step, change
            continue
        _check_separation(counts, step)
        length = _safe_length(counts, index, step)
        index, parameters = index + length * step, parameters + length * change
        if abs(step).max() < SETTLED:
            mean = np.exp(index + counts.offset)
            whitened = index_scores(design, counts.values - mean, mean, sample.weights)
            rank = len(parameters) + problem.absorbed_parameters
            statistics = counts.poisson_statistics(index, rank)
            equation = replace(equation, design=design)
            return counts.fit(equation, equation.names, parameters, whitened, statistics, index)
    raise not_converged()


def _check_separation(counts: CountOutcome, step: Array) -> None:
    """Such a step is a direction of terms and effects along which the likelihood rises for ever."""
    if step.min() < -SINKING and step.max() < STILL and step[counts.values > 0].min() > -STILL:
        raise Separated(step < -SINKING)


def _safe_length(counts: CountOutcome, index: Array, step: Array) -> float:
    """The share of the step to take: halved until the likelihood does not fall."""
    mean, length = np.exp(index + counts.offset), min(1.0, 20 / max(step.max(), 1))
    floor = -1e-12 * counts.sample.mean(counts.values)
    for _ in range(MOST_HALVINGS):
        if (
            counts.sample.mean(counts.values * length * step - mean * np.expm1(length * step))
            > floor
        ):
            return length
        length /= 2
    raise not_converged()
