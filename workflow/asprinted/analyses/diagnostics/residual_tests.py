"""Tests on residuals, each by an auxiliary regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from asprinted.arrays import Array, row_blocks
from asprinted.columns.timeline import Timeline
from asprinted.columns.values import Groups
from asprinted.records import Statistics


@dataclass(frozen=True)
class Residuals:
    """`errors` (n,) are weighted so that they should have one variance; `mass` counts each row."""

    errors: Array
    mass: Array
    residual_df: float

    @property
    def weighted(self) -> Array:
        return np.asarray(self.errors * np.sqrt(self.mass))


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


def _chi_squared(statistic: float, df: int) -> Statistics:
    return {"statistic": statistic, "df": df, "p_value": float(special.chdtrc(df, statistic))}


def heteroskedasticity(
    of: Residuals, regressors: Callable[[slice], Array], products: bool
) -> Statistics:
    """N·R² of the squared residuals on the regressors (Koenker), or their products too (White).

    `regressors` gives a block of rows of columns that are centred, uncorrelated and of length one.
    """
    n, root = of.mass.sum(), np.sqrt(of.mass)
    target = (of.errors**2 - np.average(of.errors**2, weights=of.mass)) * root
    width = regressors(slice(1)).shape[1] + 1
    left, right = np.triu_indices(width) if products else (np.zeros(width, int), np.arange(width))

    def columns(rows: slice) -> Array:
        block = np.vstack([np.ones(rows.stop - rows.start), regressors(rows).T * n**0.5])
        return np.asarray((block[left] * block[right] * root[rows]).T)

    explained, rank = _explained(target, columns, len(left))
    # Residuals that all have one size leave their squares nothing to explain.
    usable = 1 < rank < n and target @ target > 1e-24 * (of.mass @ of.errors**4)
    return _chi_squared(n * explained / (target @ target) if usable else np.nan, rank - 1)


def added_columns(of: Residuals, added: Array) -> Statistics:
    """The classical F for `added` (n, m): orthonormal, and orthogonal to the model's columns."""
    target, count = of.weighted, added.shape[1]
    explained, df = float(((target @ added) ** 2).sum()), of.residual_df - count
    left = max(target @ target - explained, 1e-16 * explained)
    size = explained / count / (left / df) if count and df > 0 and left else np.nan
    return {"statistic": size, "df": count, "p_value": float(special.fdtrc(count, df, size))}


def jarque_bera(of: Residuals) -> Statistics:
    centred = of.errors - np.average(of.errors, weights=of.mass)
    squares = centred**2
    second, third, fourth = (
        np.average(power, weights=of.mass) for power in (squares, squares * centred, squares**2)
    )
    if not second > 1e-24 * np.average(of.errors**2, weights=of.mass):
        return _chi_squared(np.nan, 2)
    departure = third**2 / second**3 + (fourth / second**2 - 3) ** 2 / 4
    return _chi_squared(of.mass.sum() / 6 * departure, 2)


def serial_correlation(of: Residuals, design: Array, timeline: Timeline) -> dict[str, Statistics]:
    """Durbin and Watson's d, and the Breusch-Godfrey LM test of order 1, zero-filled."""
    errors, source = of.weighted, timeline.earlier(1)
    follows, squares = source >= 0, errors @ errors
    before = np.where(follows, errors[source], 0.0)
    scaled = (before / squares**0.5)[:, None]
    width = design.shape[1] + 1
    explained, _ = _explained(errors, lambda at: np.hstack([design[at], scaled[at]]), width)
    known = 1.0 if follows.any() else np.nan
    return {
        "durbin_watson": {"statistic": known * ((errors - before)[follows] ** 2).sum() / squares},
        "breusch_godfrey": _chi_squared(known * len(errors) * explained / squares, 1),
    }


def wooldridge(errors: Array, timeline: Timeline, units: Groups) -> Statistics:
    """Without serial correlation, successive differences correlate by −½, whatever the effects.

    Wooldridge's test, in its score form, with the variance clustered by unit.
    """
    source = timeline.earlier(1)
    change = np.where(source >= 0, errors - errors[source], np.nan)
    before = np.where(source >= 0, change[source], np.nan)
    sums = units.sum(np.nan_to_num(before * (change + before / 2)))
    return _chi_squared(
        sums.sum() ** 2 / (sums @ sums) if np.count_nonzero(sums) > 1 else np.nan, 1
    )


def autocorrelations(errors: Array, timeline: Timeline, lags: int) -> Array:
    """Of lags 1 to `lags`, by the value of time and inside each unit, as R's acf for one series."""
    sources = (timeline.earlier(lag) for lag in range(1, lags + 1))
    total = errors @ errors
    return np.array([errors[at >= 0] @ errors[at[at >= 0]] / total for at in sources])
