"""A fit's coefficients on reweighted rows: what bootstraps and jackknives are made of."""

import itertools
from dataclasses import replace
from functools import cache

import numpy as np

from asprinted.arrays import Array, row_blocks
from asprinted.columns.values import Groups
from asprinted.errors import UserError
from asprinted.estimators.batch import estimate
from asprinted.model.design_matrix import INTERCEPT
from asprinted.model.fit import Fit
from asprinted.model.scores import QRScores
from asprinted.model.shared_qr import grouped_products

BLOCK_VALUES = 2**21
SINGULAR = 1e-11
MOST_DUMMIES = 80


def by_products(fit: Fit, groups: Groups | None) -> QRScores | None:
    """Give the fit's scores if refitting on these units needs only cross-products, and
    else None.
    """
    scores = fit.scores
    if not isinstance(scores, QRScores) or not fit.spec.estimator.traits.refits_by_products:
        return None
    absorbed = fit.sample.absorbed
    return scores if absorbed is None or (groups and all(absorbed.nested(groups))) else None


def with_dummies(fit: Fit, groups: Groups | None) -> Fit:
    """Fit the same model with dummies for small effects that cross the groups, so that
    `by_products` applies.

    The fit's own terms come last. Where the effects are too large, the fit itself is returned.
    """
    problem, absorbed = fit.problem, fit.sample.absorbed
    if (
        absorbed is None
        or not fit.spec.estimator.traits.refits_by_products
        or by_products(fit, groups)
    ):
        return fit
    nested = absorbed.nested(*filter(None, [groups]))
    crossing = [index for index, inside in enumerate(nested) if not inside]
    size = sum(absorbed.effects[index].size for index in crossing)
    if size > MOST_DUMMIES or size * len(fit.sample) > 2**26:
        return fit
    dummies = problem.columns_for(
        trend * (effect.groups.codes == level)
        for effect in (absorbed.effects[index] for index in crossing)
        for level, trend in itertools.product(range(effect.groups.count), (1.0, *effect.trends))
    )
    sample = replace(
        fit.sample, fixed_effects=tuple(itertools.compress(fit.sample.fixed_effects, nested))
    )
    own = tuple(column for column in problem.exogenous if column in fit.columns)
    wider = estimate(replace(problem.with_arrays([*dummies, *own], dummies), sample=sample))
    return wider if wider.terms[-len(fit.terms) :] == fit.terms else fit


def reweighted_products(scores: QRScores, groups: Groups | None, counts: Array) -> Array:
    """Give q'q (D, p, p) for each of D draws, in which the units are taken `counts` (D, units)
    times.

    The units are the groups, or else the rows. A row with frequency weights is counted in copies.
    """
    qr = scores.qr
    q, freq_weights = qr.q, qr.sample.freq_weights
    width = q.shape[1]
    if groups is not None and qr.affords(groups):
        flat = qr.cross_products(groups).reshape(groups.count, -1)
        return np.asarray((counts @ flat).reshape(-1, width, width))
    upper, lower = _pairs(width)
    packed = np.zeros((len(counts), len(upper)))
    for rows in row_blocks(len(q), len(upper) // 2):
        block = q[rows].T
        pairs = block[upper] * block[lower]
        if groups is None and freq_weights is not None:
            pairs /= freq_weights[rows]
        packed += counts[:, rows if groups is None else groups.codes[rows]].astype(float) @ pairs.T
    products = np.empty((len(counts), width, width))
    products[:, upper, lower] = products[:, lower, upper] = packed
    return products


@cache
def _pairs(width: int) -> tuple[Array, Array]:
    upper, lower = np.triu_indices(width)
    return upper, lower


def solve_products(fit: Fit, scores: QRScores, products: Array) -> Array:
    """Solve for the coefficients (D, k) from cross-products (D, p, p). What a draw cannot identify
    is NaN.
    """
    normal, moment = _normal_equations(fit, scores, products)
    try:
        if np.einsum("dii->di", np.linalg.cholesky(normal)).min() ** 2 > 1e3 * SINGULAR:
            return np.asarray(
                fit.coef + np.linalg.solve(normal, moment[..., None])[..., 0] @ fit.bread_root.T
            )
    except np.linalg.LinAlgError:
        pass
    sizes, directions = np.linalg.eigh(normal)
    lost = sizes < SINGULAR * np.maximum(sizes[:, -1:], 1)
    loadings = fit.bread_root @ directions
    steps = np.einsum("dji,dj->di", directions, moment) / np.where(lost, np.inf, sizes)
    unidentified = (loadings**2 * lost[:, None]).sum(axis=2) > 1e-10 * (fit.bread_root**2).sum(
        axis=1
    )
    return np.where(unidentified, np.nan, fit.coef + np.einsum("dki,di->dk", loadings, steps))


def without_each(fit: Fit, scores: QRScores, groups: Groups) -> Array:
    """Give the coefficients (G, k) without each group in turn, by taking its cross-products from
    the sample's.
    """
    q = scores.qr.q
    whole, step = q.T @ q, max(1, BLOCK_VALUES // q.shape[1] ** 2)
    ends, found = np.append(0, groups.sizes.cumsum()), []
    for start in range(0, groups.count, step):
        stop = min(start + step, groups.count)
        if stop - start == groups.count:
            own = grouped_products(q, groups)
        else:
            rows = groups.order[ends[start] : ends[stop]]
            own = grouped_products(q[rows], Groups(groups.codes[rows] - start, stop - start))
        found.append(solve_products(fit, scores, whole - own))
    return np.concatenate(found)


def _normal_equations(fit: Fit, scores: QRScores, products: Array) -> tuple[Array, Array]:
    """For the step from the full sample's coefficients, in the coordinates of its scores."""
    if fit.family != "iv":
        left = scores.basis.T @ products
        return left @ scores.basis, left @ scores.resid_coords
    problem = fit.problem
    instruments = scores.qr.span(problem.exogenous + problem.instruments).basis
    regressors = scores.qr.of(fit.columns) @ fit.bread_root
    left = instruments.T @ products
    first = np.linalg.pinv(left @ instruments, SINGULAR, hermitian=True) @ left @ regressors
    fitted = first.transpose(0, 2, 1) @ left
    return fitted @ regressors, fitted @ scores.resid_coords


def refit(fit: Fit, groups: Groups | None, counts: Array) -> Array:
    """Run the estimator again with each unit taken `counts` times, and give its coefficients (k,).
    What that does not identify is NaN.
    """
    sample = fit.sample
    if groups is not None:
        counts = counts[groups.codes] * (1 if sample.freq_weights is None else sample.freq_weights)
    try:
        again = estimate(fit.problem.on(sample.resampled(counts)))
    except UserError:
        return np.full(len(fit.terms), np.nan)
    found = dict(zip(again.terms, again.coef, strict=True))
    for term in set(again.omitted) - set(fit.omitted):
        found.pop(term, None)
    # A category that loses a level may have lost its reference, and its terms their meaning.
    broken = {column.term for column in fit.columns if column.name not in found}
    for column in fit.columns:
        if column.term in broken or (broken and column == INTERCEPT):
            found.pop(column.name, None)
    return np.array([found.get(term, np.nan) for term in fit.terms])
