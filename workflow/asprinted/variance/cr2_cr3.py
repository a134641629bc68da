"""CR2 and CR3, which undo what each cluster's leverage does to its own residuals."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from asprinted.arrays import Array, in_parallel
from asprinted.columns.values import Groups
from asprinted.conventions import LARGE, SMALL_GROUPS
from asprinted.errors import UserError
from asprinted.estimators.refit import by_products, refit, without_each
from asprinted.model.fit import Fit
from asprinted.model.scores import IndexScores
from asprinted.model.shared_qr import grouped_rows
from asprinted.records import Statistics
from asprinted.study.standard_errors import FewClusters
from asprinted.variance.adjustment import applied, chosen
from asprinted.variance.cluster import clusters_of
from asprinted.variance.hc import LEVERAGE_ONE, working_weights
from asprinted.variance.inference import Inference, tested
from asprinted.variance.weighted_cr2 import WeightedCR2
from asprinted.wording import named

MOST_VALUES = 2**28
MOST_REFITTED_ROWS = 10**9
# Rows times the square of absorbed levels.
MOST_WORK = 2e10
TOO_MANY_LEVELS = (
    "The absorbed effects have too many levels for estimatr's weighted CR2, so this CR2 corrects"
    " the weighted rows, and differs a little from it."
)


class Spectrum(NamedTuple):
    """The leverages of a batch of clusters, as B_g'B_g = V·diag(sizes)·V', with the moments
    V'B_g'e_g.

    B (n, K) is an orthonormal basis of the regressors, followed by one of the absorbed effects.
    """

    directions: Array
    sizes: Array
    moments: Array

    def stretch(self, power: float) -> Array:
        """Give (1 − h)^−power for each eigenvalue h, and zero where the cluster is
        fitted exactly.
        """
        one_minus_h = 1 - self.sizes
        return np.asarray(np.where(one_minus_h < LEVERAGE_ONE, np.inf, one_minus_h) ** -power)

    def adjusted_sums(self, power: float, width: int) -> Array:
        """Give each cluster's sum of scores, with its residuals multiplied by (I − H_g)^−power."""
        scaled = self.stretch(power) * self.moments
        return np.asarray(np.einsum("gij,gj->gi", self.directions[:, :width], scaled))


def _basis(fit: Fit, scores: IndexScores, groups: Groups) -> Array:
    """An effect nested in the clusters is orthogonal to all else in each, and can be left out."""
    absorbed = fit.sample.absorbed
    if absorbed is None or all(absorbed.nested(groups)):
        return scores.design
    projection = absorbed.projection(working_weights(fit))
    crosses = not projection.largest.groups.nested_in(groups)
    if (width := absorbed.minor_levels + crosses * projection.largest.size) * len(
        fit.sample
    ) > MOST_VALUES:
        cause = (
            f"{width:,} absorbed levels cross the clusters, too many to find each one's leverage"
        )
        raise UserError(cause, "Use cluster or wild errors.", about="se")
    largest = [projection.e.toarray()] if crosses else []
    return np.hstack([scores.design, projection.second_basis(slice(None)), *largest])


def _index_scores(fit: Fit, kind: str) -> IndexScores:
    if not isinstance(fit.scores, IndexScores):
        cause = f"{kind} needs a leverage, which {fit.spec.estimator.type} does not have"
        raise UserError(cause, "Use cluster or bootstrap errors.", about=kind)
    return fit.scores


def _spectra(fit: Fit, groups: Groups, kind: str) -> list[Spectrum]:
    scores = _index_scores(fit, kind)
    basis, residual = _basis(fit, scores, groups), scores.residual

    def spectrum(batch: tuple[Array, Array]) -> Spectrum:
        rows = basis[batch[1]]
        across = rows.transpose(0, 2, 1)
        if rows.shape[1] >= rows.shape[2]:
            sizes, directions = np.linalg.eigh(across @ rows)
        else:
            directions, roots, _ = np.linalg.svd(across, full_matrices=False)
            sizes = roots**2
        sums = (across @ residual[batch[1]][..., None])[..., 0]
        return Spectrum(directions, sizes, np.einsum("gij,gi->gj", directions, sums))

    return in_parallel(spectrum, grouped_rows(groups, basis.shape[1]))


def bias_reduced(fit: Fit, se: FewClusters) -> Inference:
    """Give Bell and McCaffrey's CR2 covariance with Satterthwaite's degrees of freedom, as estimatr
    does.
    """
    groups, width = clusters_of(fit, se.by[0]), fit.bread_root.shape[1]
    weighted, notes = _of_equal_variances(fit, groups)
    spectra = [] if weighted else _spectra(fit, groups, "cr2")
    sums = (
        weighted.sums
        if weighted
        else np.concatenate([one.adjusted_sums(0.5, width) for one in spectra])
    )
    satterthwaite = weighted.satterthwaite if weighted else partial(_satterthwaite, spectra)

    def own_df(rows: list[Statistics], gradient: Array) -> list[Statistics]:
        dfs = map(satterthwaite, gradient @ fit.bread_root)
        return [
            tested(row["estimate"], row["std_error"], df, fit.spec.level) | {"df": df}
            for row, df in zip(rows, dfs, strict=True)
        ]

    large = se.small is False
    tests = "normal tests" if large else "Satterthwaite t"
    return Inference(
        fit,
        fit.bread_root,
        sums.T @ sums,
        df=applied(fit, chosen(se, SMALL_GROUPS, SMALL_GROUPS), groups.count).df,
        words=f"CR2, clustered by {named(se.by[0])} ({tests})",
        clusters=(groups.count,),
        notes=notes,
        refine=None if large else own_df,
    )


def _of_equal_variances(fit: Fit, groups: Groups) -> tuple[WeightedCR2 | None, tuple[str, ...]]:
    """estimatr's correction, where the convention has it and it differs from the usual one."""
    sample = fit.sample
    is_weighted = sample.weights is not None and sample.freq_weights is None
    if not is_weighted or fit.family == "ml" or fit.spec.rules.weighted_cr2 == "weighted_rows":
        return None, ()
    scores = _index_scores(fit, "cr2")
    basis = scores.design
    if absorbed := sample.absorbed:  # Under this correction nested effects matter too.
        if len(sample) * sum(effect.size for effect in absorbed.effects) ** 2 > MOST_WORK:
            return None, (TOO_MANY_LEVELS,)
        projection = absorbed.projection(sample.weights)
        basis = np.hstack([basis, projection.second_basis(slice(None)), projection.e.toarray()])
    roots = np.asarray(sample.root_weights)
    return WeightedCR2.of(basis, scores.residual, roots, groups, fit.bread_root.shape[1]), ()


def _satterthwaite(spectra: list[Spectrum], loading: Array) -> float:
    """tr(Ω)²/tr(Ω²), where Ω = diag(d) − WW' is never formed."""
    own, spills = [], []
    for spectrum in spectra:
        stretched = spectrum.stretch(0.5) * (loading @ spectrum.directions[:, : len(loading)])
        own.append((spectrum.sizes * stretched**2).sum(axis=1))
        spills.append(np.einsum("gij,gj->gi", spectrum.directions, spectrum.sizes * stretched))
    d, w = np.concatenate(own), np.concatenate(spills)
    reach = (w**2).sum(axis=1)
    squares = d @ d - 2 * d @ reach + ((w.T @ w) ** 2).sum()
    return float((d.sum() - reach.sum()) ** 2 / squares) if squares > 0 else np.nan


def jackknife(fit: Fit, se: FewClusters) -> Inference:
    """Give the CR3 or cluster jackknife covariance, (G−1)/G·Σ(b₋g − b)(b₋g − b)', in which b₋g is
    the fit without cluster g.
    """
    groups, width = clusters_of(fit, se.by[0]), fit.bread_root.shape[1]
    if fit.family == "ols" and isinstance(fit.scores, IndexScores):
        spectra = _spectra(fit, groups, "cr3")
        bread_root, steps = (
            fit.bread_root,
            np.concatenate([one.adjusted_sums(1, width) for one in spectra]),
        )
        unidentified = np.concatenate(list(_fitted_exactly(spectra, width)))
    else:
        moves = _refitted(fit, groups) - fit.coef
        lost = np.isnan(moves).any(axis=0)
        sizes = np.linalg.norm(fit.bread_root, axis=1)
        bread_root, steps, unidentified = (
            np.diag(sizes),
            np.nan_to_num(moves) / sizes,
            np.eye(len(lost))[lost],
        )
    factor = 1 if se.small is False else (groups.count - 1) / groups.count
    rules = applied(fit, LARGE if se.small is False else SMALL_GROUPS, groups.count)
    words = f"CR3, leaving out each {named(se.by[0])} in turn"
    words += " (no factor, normal tests)" if se.small is False else " (factor (G−1)/G, t(G−1))"
    note = "A term that cannot be estimated without some one cluster has no CR3 error."
    notes = (note,) if (abs(unidentified) > 1e-6).any() else ()
    return Inference(
        fit,
        bread_root,
        factor * steps.T @ steps,
        rules.df,
        words,
        (groups.count,),
        notes,
        unidentified,
    )


def _fitted_exactly(spectra: list[Spectrum], width: int) -> Iterator[Array]:
    for spectrum in spectra:
        yield spectrum.directions[:, :width].transpose(0, 2, 1)[spectrum.stretch(1) == 0]


def _refitted(fit: Fit, groups: Groups) -> Array:
    """(G, k): the coefficients without each cluster."""
    if scores := by_products(fit, groups):
        return without_each(fit, scores, groups)
    if groups.count * len(fit.sample) > MOST_REFITTED_ROWS:
        cause = f"cr3 would refit {fit.spec.estimator.type} {groups.count:,} times"
        raise UserError(cause, "With so many clusters, use cluster.", about="cr3")
    every = np.arange(groups.count)
    return np.array(in_parallel(lambda gone: refit(fit, groups, 1 * (every != gone)), every))
