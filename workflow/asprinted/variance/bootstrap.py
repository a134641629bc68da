"""The pairs and cluster bootstraps."""

import math

import numpy as np

from asprinted.arrays import Array
from asprinted.conventions import LARGE, SMALL, SMALL_GROUPS, Scale
from asprinted.errors import UserError
from asprinted.estimators.fit import Fit
from asprinted.estimators.refits import by_products, refit, reweighted_products, solve_products
from asprinted.language.values import Groups
from asprinted.study.standard_errors import Bootstrap
from asprinted.variance.adjustment import applied, chosen
from asprinted.variance.cluster import clusters_of
from asprinted.variance.draws import generator, over_draws
from asprinted.variance.inference import Inference
from asprinted.wording import named

# Above this N, copies are drawn from the multinomial and not one by one.
MOST_LISTED_COPIES = 20_000_000
LEAST_USABLE = 0.5


def bootstrap(fit: Fit, se: Bootstrap) -> Inference:
    """The spread of refits on resampled rows or clusters, with the percentile interval."""
    groups = clusters_of(fit, se.by[0]) if se.by else None
    draws = _coefficients(fit, se, groups)
    usable = ~np.isnan(draws)
    lost = usable.sum(axis=0) < max(2, LEAST_USABLE * se.reps)
    if lost.all():
        cause = "the model cannot be fitted on most bootstrap draws"
        raise UserError(cause, "Use fewer terms, or another kind of error.", about="bootstrap")
    kept = usable[:, ~lost].all(axis=1)
    if kept.sum() < LEAST_USABLE * se.reps:
        lost, kept = ~usable.all(axis=0), np.ones(se.reps, bool)
    draws = np.where(lost, 0.0, draws)[kept]
    spread = draws.std(axis=0, ddof=1)
    scaled = (draws - draws.mean(axis=0)) / np.where(spread > 0, spread, 1)
    small = (SMALL if groups is None else SMALL_GROUPS)._replace(scale=Scale.NONE)
    ends = np.quantile(draws, [(1 - fit.spec.level) / 2, (1 + fit.spec.level) / 2], axis=0)
    ends[:, lost] = math.nan
    units = f"clusters of {named(se.by[0])}" if se.by else "rows"
    return Inference(
        fit,
        root=np.diag(np.where(lost, 1.0, spread)),
        meat=scaled.T @ scaled / (len(draws) - 1),
        df=applied(fit, chosen(se, LARGE, small), groups.count if groups else 0).df,
        words=f"bootstrapped ({se.reps:,} draws of {units}; percentile intervals)",
        clusters=(groups.count,) if groups else (),
        notes=_notes(se.reps - len(draws), se.reps, int(lost.sum())),
        blind=np.eye(len(lost))[lost],
        own={
            term: {"conf_low": low, "conf_high": high}
            for term, (low, high) in zip(fit.terms, ends.T, strict=True)
        },
        draws=np.where(lost, math.nan, draws),
    )


def _notes(failed: int, reps: int, lost: int) -> tuple[str, ...]:
    notes = []
    if failed:
        notes.append(
            f"{failed:,} of {reps:,} bootstrap draws could not be fitted and are left out."
        )
    if lost:
        notes.append("Terms that too few draws identify have no bootstrap error.")
    return tuple(notes)


def _coefficients(fit: Fit, se: Bootstrap, groups: Groups | None) -> Array:
    """(reps, k), with NaN for what a draw does not identify."""
    units = len(fit.sample) if groups is None else groups.count
    scores = by_products(fit, groups)

    def counts(block: range) -> Array:
        return _counts(fit, groups, block)

    def compute(block: range) -> Array:
        if scores is None:
            return np.array([refit(fit, groups, row) for row in counts(block)])
        key = ("bootstrap", se, fit.spec.seed, block)
        products = scores.factor.stored(
            key, lambda: reweighted_products(scores, groups, counts(block))
        )
        return solve_products(fit, scores, products)

    width = 0 if scores is None else scores.factor.q.shape[1]
    return over_draws(se.reps, max(units, 32 * width**2), compute)


def _counts(fit: Fit, groups: Groups | None, block: range) -> Array:
    """(draws, units): how often each unit is drawn."""
    sample, seed = fit.sample, fit.spec.seed
    units = len(sample) if groups is None else groups.count
    copies = sample.copies if groups is None else None
    total = units if copies is None else int(sample.nobs)
    if copies is not None and total > MOST_LISTED_COPIES:
        return np.array(
            [generator(seed, draw).multinomial(total, copies / total) for draw in block]
        )
    owners = None if copies is None else np.repeat(np.arange(units), copies.astype(np.intp))
    found = np.empty((len(block), units), np.uint8 if copies is None else np.int32)
    for row, draw in zip(found, block, strict=True):
        picks = generator(seed, draw).integers(total, size=total)
        row[:] = np.bincount(picks if owners is None else owners[picks], minlength=units)
    return found
