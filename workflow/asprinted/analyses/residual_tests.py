"""Classical tests on least-squares residuals, each by an auxiliary regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from asprinted.arrays import Array, row_blocks
from asprinted.language.timeline import Timeline
from asprinted.records import Statistics


@dataclass(frozen=True)
class Residuals:
    """`errors` (n,) are weighted so that they should have one variance; `mass` counts each row.

    `design` (n, k) is an orthonormal basis of the weighted regressors, and `regressors` the same
    without the weights.
    """

    errors: Array
    mass: Array
    design: Array
    regressors: Array
    fitted: Array
    root_weights: Array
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


def heteroskedasticity(of: Residuals, products: bool) -> Statistics:
    """N·R² of the squared residuals on the regressors (Koenker), or their products too (White)."""
    n, root = of.mass.sum(), np.sqrt(of.mass)
    target = (of.errors**2 - np.average(of.errors**2, weights=of.mass)) * root
    width = of.regressors.shape[1] + 1
    left, right = np.triu_indices(width) if products else (np.zeros(width, int), np.arange(width))

    def columns(rows: slice) -> Array:
        block = np.vstack([np.ones(rows.stop - rows.start), of.regressors[rows].T * n**0.5])
        return np.asarray((block[left] * block[right] * root[rows]).T)

    explained, rank = _explained(target, columns, len(left))
    usable = 1 < rank < n
    return _chi_squared(n * explained / (target @ target) if usable else np.nan, rank - 1)


def reset(of: Residuals, centred: bool) -> Statistics:
    """Ramsey's F for the squares and cubes of the fitted values."""
    scaled = of.fitted - centred * of.fitted.mean()
    scaled /= (scaled @ scaled / len(scaled)) ** 0.5 or 1.0
    powers = (
        np.column_stack([scaled**2, scaled**3]) * (of.root_weights / len(scaled) ** 0.5)[:, None]
    )
    width = of.design.shape[1]
    target = of.weighted
    explained, rank = _explained(
        target, lambda at: np.hstack([of.design[at], powers[at]]), width + 2
    )
    added, df = rank - width, of.residual_df - (rank - width)
    size = explained / added / ((target @ target - explained) / df) if added and df > 0 else np.nan
    return {"statistic": size, "df": added, "p_value": float(special.fdtrc(added, df, size))}


def jarque_bera(of: Residuals) -> Statistics:
    centred = of.errors - np.average(of.errors, weights=of.mass)
    squares = centred**2
    second, third, fourth = (
        np.average(power, weights=of.mass) for power in (squares, squares * centred, squares**2)
    )
    departure = third**2 / second**3 + (fourth / second**2 - 3) ** 2 / 4
    return _chi_squared(of.mass.sum() / 6 * departure, 2)


def serial_correlation(of: Residuals, timeline: Timeline) -> dict[str, Statistics]:
    """Durbin and Watson's d, and the Breusch-Godfrey LM test of order 1, zero-filled."""
    errors, source = of.weighted, timeline.earlier(1)
    follows, squares = source >= 0, errors @ errors
    before = np.where(follows, errors[source], 0.0)
    scaled = (before / squares**0.5)[:, None]
    width = of.design.shape[1] + 1
    explained, _ = _explained(errors, lambda at: np.hstack([of.design[at], scaled[at]]), width)
    known = 1.0 if follows.any() else np.nan
    return {
        "durbin_watson": {"statistic": known * ((errors - before)[follows] ** 2).sum() / squares},
        "breusch_godfrey": _chi_squared(known * len(errors) * explained / squares, 1),
    }
