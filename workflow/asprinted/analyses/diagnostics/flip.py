"""The fewest rows whose removal changes the sign of the treatment's effect."""

import math

import numpy as np

from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.errors import UserError
from asprinted.estimators.batch import estimate
from asprinted.model.scores import IndexScores

REFITTED_ROWS = 6_000_000
FEWEST_ROUNDS, MOST_ROUNDS = 3, 100


def rows_to_flip(model: FittedModel) -> float:
    """The smallest count that a refit confirms; NaN if none is found within half of the rows.

    The search is greedy, so a smaller set may exist. Copies count one by one.
    """
    sample = model.sample
    freq_weights = (
        np.broadcast_to(1.0, len(sample)) if sample.freq_weights is None else sample.freq_weights
    )
    rounds = int(np.clip(REFITTED_ROWS / len(sample) / model.effort, FEWEST_ROUNDS, MOST_ROUNDS))
    best = _adaptive(model, freq_weights, rounds)
    if best < math.inf and rounds == MOST_ROUNDS:
        # One ranking, made once, now and then does better than ranking anew.
        for pull in (_pull(model, exact) for exact in (True, False)):
            order = np.argsort(-pull)
            for _ in range(rounds):
                if best == 1 or _state(model, _without(freq_weights, order, best - 1))[0] >= 0:
                    break
                best -= 1
    return best if best < math.inf else math.nan


def _adaptive(model: FittedModel, freq_weights: Array, rounds: int) -> float:
    """Take out some of the rows that should be enough, refit, and rank the rest again."""
    counts, total = freq_weights, model.sample.nobs
    size, pull = abs(model.estimate), _pull(model)
    for left in range(rounds, 0, -1):
        # The last rounds aim past zero, so that the search ends with a confirmed count.
        part = 1.05 if left <= 2 else min(0.9, 15 / rounds)
        fewer = _thinned(counts, pull, size, part, patient=rounds == MOST_ROUNDS)
        if fewer is None:
            break
        counts = fewer
        if counts.sum() < total / 2:
            break
        pull = np.empty(0)  # Freed before the refit, which is where memory peaks.
        size, pull = _state(model, counts)
        if size < 0:
            return float(total - counts.sum())
    return math.inf


def _thinned(counts: Array, pull: Array, size: float, part: float, patient: bool) -> Array | None:
    """Less `part` of the rows whose pull adds up to `size`. The `patient` go on if none do."""
    order = np.flatnonzero(pull > 0)
    order = order[np.argsort(-pull[order])]
    reach, taken = (np.append(0, (counts[order] * by).cumsum()) for by in (pull[order], 1))
    if not len(order) or (reach[-1] < size and not patient):
        return None
    need = part * float(np.interp(size, reach, taken))
    return _without(counts, order, math.ceil(need) if part > 1 else max(1, int(need)))


def _without(counts: Array, order: Array, number: float) -> Array:
    left = counts.copy()
    left[order] = np.clip(counts[order].cumsum() - number, 0, counts[order])
    return left


def _state(model: FittedModel, counts: Array) -> tuple[float, Array]:
    """The effect on what is left, in the direction of the original, and each row's pull."""
    try:
        rest = FittedModel(
            estimate(model.fit.problem.on(model.sample.resampled(counts))), model.arm
        )
        size = float(rest.estimate * np.sign(model.estimate))
    except UserError:
        return math.inf, np.zeros(len(counts))
    rows, own = rest.sample.rows, _pull(rest) if size >= 0 else 0.0
    del rest
    pull = np.zeros(len(counts))
    pull[np.searchsorted(model.sample.rows, rows)] = own
    return size, pull


def _pull(model: FittedModel, exact: bool = True) -> Array:
    """How far removing one copy of each row brings the effect towards zero."""
    freq_weights = 1.0 if model.sample.freq_weights is None else model.sample.freq_weights
    pull = model.influence() / freq_weights * np.sign(model.estimate)
    if exact and isinstance(model.fit.scores, IndexScores):
        room = 1 - model.fit.scores.leverage / freq_weights
        pull /= np.where(room > 1e-9, room, np.inf)
    return np.asarray(pull)
