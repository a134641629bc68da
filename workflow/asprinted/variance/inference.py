"""A variance of a fit's coefficients, and the tests and intervals that follow from it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.model.fit import Fit
from asprinted.records import Statistics

NEGLIGIBLE = 1e-7


@dataclass(frozen=True, eq=False)
class Inference:
    """The covariance is `root @ meat @ root.T`. It is kept apart, so contrasts lose no digits.

    df        of the t distribution; infinite for the normal
    words     the rule in use, for a table's note
    blind     (j, m) directions in which the variance cannot be computed
    own       by term, statistics that the method gives itself, such as a percentile interval
    draws     (reps, k) resampled coefficients, where the method has them
    refine    the method's own test of each of some combinations, given the usual one
    joint_p   the method's own p-value for several restrictions
    only      the one term that `coefficients` is to give
    """

    fit: Fit
    root: Array
    meat: Array
    df: float
    words: str
    clusters: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    blind: Array | None = None
    own: Mapping[str, Statistics] = field(default_factory=dict)
    draws: Array | None = None
    refine: Callable[[list[Statistics], Array], list[Statistics]] | None = None
    joint_p: Callable[[Array, Array], float] | None = None
    only: str | None = None

    def covariance(self, gradient: Array | None = None) -> Array:
        """Of the coefficients, or of the combinations `gradient` (q, k) of them."""
        loading = self.root if gradient is None else gradient @ self.root
        found = loading @ self.meat @ loading.T
        unknown = self._unknown(loading)
        found[unknown, :] = found[:, unknown] = np.nan
        return np.asarray(found)

    def errors(self, gradient: Array | None = None) -> Array:
        loading = self.root if gradient is None else gradient @ self.root
        variances = (loading @ self.meat * loading).sum(axis=1)
        usable = (variances >= 0) & ~self._unknown(loading)
        return np.asarray(np.sqrt(np.where(usable, variances, np.nan)))

    def _unknown(self, loading: Array) -> Array:
        if self.blind is None:
            return np.zeros(len(loading), bool)
        reach = abs(loading @ self.blind.T).max(axis=1, initial=0)
        return np.asarray(reach > NEGLIGIBLE * np.linalg.norm(loading, axis=1))

    def coefficients(self) -> dict[str, Statistics]:
        """Inference and `df` for each term."""
        terms = self.fit.terms if self.only is None else (self.only,)
        places = [self.fit.terms.index(term) for term in terms]
        rows = self.combinations(self.fit.coef[places], np.eye(len(self.fit.terms))[places])
        usual = {"df": self.df} if math.isfinite(self.df) and not self.joint_p else {}
        pairs = zip(terms, rows, strict=True)
        return {term: usual | row | self.own.get(term, {}) for term, row in pairs}

    def combinations(self, values: Array, gradient: Array) -> list[Statistics]:
        """Inference by the delta method for `values` (q,), whose gradient is (q, k)."""
        pairs = zip(values, self.errors(gradient), strict=True)
        rows = [tested(value, error, self.df, self.fit.spec.level) for value, error in pairs]
        return self.refine(rows, gradient) if self.refine else rows

    def wald(self, values: Array, gradient: Array) -> Statistics:
        """The test that all `values` are zero: F where the model uses t, else chi-squared."""
        found = self.large_sample_wald(values, gradient)
        if math.isnan(found["statistic"]):
            return found
        if self.joint_p:
            return found | {"p_value": self.joint_p(values, gradient)}
        if self.refine and len(values) == 1:
            return found | {"p_value": self.combinations(values, gradient)[0]["p_value"]}
        return found

    def large_sample_wald(self, values: Array, gradient: Array) -> Statistics:
        """Without the method's own p-value, which may be costly.

        The statistic is NaN when the variance cannot support so many restrictions.
        """
        count, loading = len(values), gradient @ self.root
        size = math.nan
        if 0 < count <= loading.shape[1] and not self._unknown(loading).any():
            basis, triangle = np.linalg.qr(loading.T)
            meat = basis.T @ self.meat @ basis
            distinct = abs(triangle.diagonal()) > 1e-13 * np.linalg.norm(loading, axis=1)
            if distinct.all() and _positive_definite(meat):
                scaled = np.linalg.solve(triangle.T, values)
                size = float(scaled @ np.linalg.solve(meat, scaled))
        if math.isinf(self.df):
            return {"statistic": size, "df": count, "p_value": special.chdtrc(count, size)}
        size /= max(count, 1)
        return {"statistic": size, "df": count, "p_value": special.fdtrc(count, self.df, size)}

    def jointly_zero(self, terms: list[str]) -> Statistics:
        places = [self.fit.index(term) for term in terms]
        return self.wald(self.fit.coef[places], np.eye(len(self.fit.terms))[places])


def _positive_definite(meat: Array) -> bool:
    spectrum = np.linalg.eigvalsh(meat)
    return bool(spectrum[0] > 1e-13 * spectrum[-1] > 0)


@lru_cache(maxsize=256)
def critical_value(df: float, level: float) -> float:
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if math.isinf(df) else special.stdtrit(df, tail))


def tested(estimate: float, error: float, df: float, level: float) -> Statistics:
    estimate, error = float(estimate), float(error)
    size = estimate / error if error > 0 else math.nan
    tail = special.ndtr(-abs(size)) if math.isinf(df) else special.stdtr(df, -abs(size))
    reach = critical_value(df, level) * error
    return {
        "estimate": estimate,
        "std_error": error,
        "statistic": size,
        "p_value": 2 * float(tail),
        "conf_low": estimate - reach,
        "conf_high": estimate + reach,
    }
