"""A fit's coefficients on reweighted rows: what bootstraps and jackknives are made of."""

from functools import cache

import numpy as np

from asprinted.arrays import Array, row_blocks
from asprinted.errors import UserError
from asprinted.estimators.design import INTERCEPT
from asprinted.estimators.fit import Fit
from asprinted.estimators.fitting import estimate
from asprinted.estimators.scores import FactoredScores
from asprinted.language.values import Groups

SINGULAR = 1e-11


def by_products(fit: Fit, groups: Groups | None) -> FactoredScores | None:
    """The fit's scores, if cross-products are all that refitting on these units needs."""
    scores = fit.scores
    linear = fit.spec.estimator.type == "ols" and isinstance(scores, FactoredScores)
    return scores if linear and isinstance(scores, FactoredScores) else None


def reweighted_products(scores: FactoredScores, groups: Groups | None, counts: Array) -> Array:
    """(D, p, p): q'q with each unit taken `counts` (D, units) times.

    The units are the groups, or else the rows. A row with frequency weights is counted in copies.
    """
    factor = scores.factor
    q, copies = factor.q, factor.sample.copies
    width = q.shape[1]
    if groups is not None and factor.affords(groups):
        flat = factor.cross_products(groups).reshape(groups.count, -1)
        return np.asarray((counts @ flat).reshape(-1, width, width))
    upper, lower = _pairs(width)
    packed = np.zeros((len(counts), len(upper)))
    for rows in row_blocks(len(q), len(upper) // 2):
        block = q[rows].T
        pairs = block[upper] * block[lower]
        if groups is None and copies is not None:
            pairs /= copies[rows]
        packed += counts[:, rows if groups is None else groups.codes[rows]].astype(float) @ pairs.T
    products = np.empty((len(counts), width, width))
    products[:, upper, lower] = products[:, lower, upper] = packed
    return products


@cache
def _pairs(width: int) -> tuple[Array, Array]:
    upper, lower = np.triu_indices(width)
    return upper, lower


def solve_products(fit: Fit, scores: FactoredScores, products: Array) -> Array:
    """(D, k) coefficients from (D, p, p) cross-products; NaN for what a draw cannot identify."""
    left = scores.basis.T @ products
    normal, moment = left @ scores.basis, left @ scores.gap
    try:
        if np.einsum("dii->di", np.linalg.cholesky(normal)).min() ** 2 > 1e3 * SINGULAR:
            return np.asarray(
                fit.coef + np.linalg.solve(normal, moment[..., None])[..., 0] @ fit.root.T
            )
    except np.linalg.LinAlgError:
        pass
    sizes, directions = np.linalg.eigh(normal)
    lost = sizes < SINGULAR * np.maximum(sizes[:, -1:], 1)
    loadings = fit.root @ directions
    steps = np.einsum("dji,dj->di", directions, moment) / np.where(lost, np.inf, sizes)
    blind = (loadings**2 * lost[:, None]).sum(axis=2) > 1e-10 * (fit.root**2).sum(axis=1)
    return np.where(blind, np.nan, fit.coef + np.einsum("dki,di->dk", loadings, steps))


def refit(fit: Fit, groups: Groups | None, counts: Array) -> Array:
    """(k,) coefficients with each unit taken `counts` times, by running the estimator again."""
    sample = fit.sample
    if groups is not None:
        counts = counts[groups.codes] * (1 if sample.copies is None else sample.copies)
    try:
        again = estimate(fit.problem.on(sample.resampled(counts)))
    except UserError:
        return np.full(len(fit.terms), np.nan)
    found = dict(zip(again.terms, again.coef, strict=True))
    # A category that loses a level may have lost its reference, and its terms their meaning.
    broken = {column.term for column in fit.columns if column.name not in found}
    for column in fit.columns:
        if column.term in broken or (broken and column == INTERCEPT):
            found.pop(column.name, None)
    return np.array([found.get(term, np.nan) for term in fit.terms])
