"""Tests on residuals, each by an auxiliary regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from asprinted.analyses.statistics import chi_squared
from asprinted.arrays import Array, row_blocks
from asprinted.columns.timeline import Timeline
from asprinted.columns.values import Groups
from asprinted.records import Statistics


@dataclass(frozen=True)
class ScaledResiduals:
    """Residuals (n,) scaled so that they should have one variance. `mass` counts each row."""

    resid: Array
    mass: Array
    residual_df: float

    @property
    def weighted(self) -> Array:
        """The residuals times the root of each row's count, as least squares sees them."""
        return np.asarray(self.resid * np.sqrt(self.mass))


def _explained(target: Array, columns: Callable[[slice], Array], width: int) -> tuple[float, int]:
    """The sum of squares of `target` that well-scaled columns explain, and their rank."""
    gram, moment = np.zeros((width, width)), np.zeros(width)
    for rows in row_blocks(len(target), width):
        block = columns(rows)
        gram += block.T @ block
        moment += block.T @ target[rows]
    sizes, directions = np.linalg.eigh(gram)
    real = sizes > 1e-11 * sizes[-1]
    return float(((moment @ directions[:, real]) ** 2 / sizes[real]).sum()), int(real.sum())


def heteroskedasticity(
    of: ScaledResiduals, regressors: Callable[[slice], Array], products: bool
) -> Statistics:
    """Test for unequal variance, by N·R² of the squared residuals on the regressors (Koenker's
    Breusch-Pagan test), or on their `products` too (White's).

    `regressors` gives a block of rows of columns that are centred, uncorrelated and of length one.
    """
    n, root = of.mass.sum(), np.sqrt(of.mass)
    target = (of.resid**2 - np.average(of.resid**2, weights=of.mass)) * root
    width = regressors(slice(1)).shape[1] + 1
    left, right = np.triu_indices(width) if products else (np.zeros(width, int), np.arange(width))

    def columns(rows: slice) -> Array:
        block = np.vstack([np.ones(rows.stop - rows.start), regressors(rows).T * n**0.5])
        return np.asarray((block[left] * block[right] * root[rows]).T)

    explained, rank = _explained(target, columns, len(left))
    # Residuals that all have one size leave their squares nothing to explain.
    usable = 1 < rank < n and target @ target > 1e-24 * (of.mass @ of.resid**4)
    return chi_squared(n * explained / (target @ target) if usable else np.nan, rank - 1)


def added_columns(of: ScaledResiduals, added: Array) -> Statistics:
    """Test further columns by the classical F. `added` (n, m) are orthonormal, and orthogonal to
    the model's own.
    """
    target, count = of.weighted, added.shape[1]
    explained, df = float(((target @ added) ** 2).sum()), of.residual_df - count
    left = max(target @ target - explained, 1e-16 * explained)
    size = explained / count / (left / df) if count and df > 0 and left else np.nan
    return {"statistic": size, "df": count, "p_value": float(special.fdtrc(count, df, size))}


def jarque_bera(of: ScaledResiduals) -> Statistics:
    """Test normality by the residuals' skewness and kurtosis (Jarque and Bera)."""
    centred = of.resid - np.average(of.resid, weights=of.mass)
    squares = centred**2
    second, third, fourth = (
        np.average(power, weights=of.mass) for power in (squares, squares * centred, squares**2)
    )
    if not second > 1e-24 * np.average(of.resid**2, weights=of.mass):
        return chi_squared(np.nan, 2)
    departure = third**2 / second**3 + (fourth / second**2 - 3) ** 2 / 4
    return chi_squared(of.mass.sum() / 6 * departure, 2)


def serial_correlation(
    of: ScaledResiduals, design: Array, timeline: Timeline
) -> dict[str, Statistics]:
    """Give Durbin and Watson's d, and the Breusch-Godfrey LM test of order 1, in which a missing
    lag is zero.
    """
    resid, source = of.weighted, timeline.earlier(1)
    follows, squares = source >= 0, resid @ resid
    before = np.where(follows, resid[source], 0.0)
    scaled = (before / squares**0.5)[:, None]
    width = design.shape[1] + 1
    explained, _ = _explained(resid, lambda at: np.hstack([design[at], scaled[at]]), width)
    known = 1.0 if follows.any() else np.nan
    return {
        "durbin_watson": {"statistic": known * ((resid - before)[follows] ** 2).sum() / squares},
        "breusch_godfrey": chi_squared(known * len(resid) * explained / squares, 1),
    }


def wooldridge(resid: Array, timeline: Timeline, units: Groups) -> Statistics:
    """Test for serial correlation in a panel, by the score form of Wooldridge's test.

    Without it, successive differences correlate by −½, whatever the effects. The variance is
    clustered by unit.
    """
    source = timeline.earlier(1)
    change = np.where(source >= 0, resid - resid[source], np.nan)
    before = np.where(source >= 0, change[source], np.nan)
    sums = units.sum(np.nan_to_num(before * (change + before / 2)))
    return chi_squared(sums.sum() ** 2 / (sums @ sums) if np.count_nonzero(sums) > 1 else np.nan, 1)


def autocorrelations(resid: Array, timeline: Timeline, lags: int) -> Array:
    """Give the autocorrelations of lags 1 to `lags`, by the value of time and inside each unit. For
    one series they are those of R's acf.
    """
    sources = (timeline.earlier(lag) for lag in range(1, lags + 1))
    total = resid @ resid
    return np.array([resid[at >= 0] @ resid[at[at >= 0]] / total for at in sources])
