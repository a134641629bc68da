"""Weighted moments, and the tests of a descriptive table, as Stata defines them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.columns.values import group_by
from asprinted.records import Statistics
from asprinted.study.descriptives import Statistic
from asprinted.study.models import WeightKind


@dataclass(frozen=True, eq=False)
class Weighted:
    """Rows with positive weights. Without any, each has a frequency of one."""

    weights: Array
    kind: WeightKind

    @property
    def n(self) -> float:
        return float(self.weights.sum() if self.kind == "frequency" else len(self.weights))

    def at(self, rows: Array) -> "Weighted":
        return Weighted(self.weights[rows], self.kind)

    def mean(self, values: Array) -> np.float64:
        """Taken about the first value, so that a constant's deviations are exactly zero."""
        return np.float64(values[0] + self.weights @ (values - values[0]) / self.weights.sum())

    def covariance(self, x: Array, y: Array) -> np.float64:
        return self.mean((x - self.mean(x)) * (y - self.mean(y))) * self.n / (self.n - 1)

    def linearised(self, values: Array) -> float:
        """Σ w²(x − mean)² / (Σ w)²: the variance of a mean under sampling weights."""
        return float(
            ((self.weights * (values - self.mean(values)) / self.weights.sum()) ** 2).sum()
        )

    def summary(self, values: Array) -> Statistics:
        """Skewness is m₃/m₂^1.5 and kurtosis m₄/m₂², which is 3 for a normal variable."""
        present = ~np.isnan(values)
        own, x = self.at(present), values[present]
        counts = {"nobs": own.n, "missing": self.at(~present).n}
        if not len(x):
            return dict.fromkeys(get_args(Statistic), math.nan) | counts
        mean, variance = own.mean(x), own.covariance(x, x)
        m2, m3, m4 = (own.mean((x - mean) ** power) for power in (2, 3, 4))
        of_mean = variance / own.n
        if self.kind == "sampling":
            of_mean = np.float64(own.linearised(x)) * own.n / (own.n - 1)
        found = {
            "mean": mean,
            "sd": np.sqrt(variance),
            "variance": variance,
            "std_error": np.sqrt(of_mean),
            **own._order_statistics(x),
            "skewness": m3 / m2**1.5,
            "kurtosis": m4 / m2**2,
        }
        return counts | {name: float(value) for name, value in found.items()}

    def _order_statistics(self, x: Array) -> Statistics:
        """The median splits the weight in half. Of several modes, the smallest is given."""
        ties = group_by(x)
        values, mass = x[ties.first], ties.sum(self.weights)
        running = np.cumsum(mass) / mass.sum()
        middle = values[np.searchsorted(running, [0.5 - 1e-12, 0.5 + 1e-12])]
        return {
            "median": middle.mean(),
            "mode": values[mass.argmax()] if ties.count < self.n else math.nan,
            "min": values[0],
            "max": values[-1],
            "range": values[-1] - values[0],
        }

    def association(self, x: Array, y: Array) -> Statistics:
        """The p-value is that of t = r √((n − 2)/(1 − r²)), which sampling weights do not allow."""
        both = r = np.float64("nan")
        if len(x):
            both = self.covariance(x, y)
            r = np.clip(both / np.sqrt(self.covariance(x, x) * self.covariance(y, y)), -1, 1)
        found = {"correlation": float(r), "covariance": float(both), "nobs": self.n}
        if self.kind != "sampling":
            found["p_value"] = float(special.betainc((self.n - 2) / 2, 0.5, 1 - r**2))
        return found


def compare_means(samples: Sequence[tuple[Weighted, Array]], welch: bool, two: bool) -> Statistics:
    """F = Σ (mean − m)²/v / (k − 1), with v each mean's variance and m their mean weighted by 1/v.

    With pooled v this is the analysis of variance, and for two groups t². Under sampling weights
    it is the robust (HC1) test of a regression on the groups.
    """
    k = len(samples)
    if k < 2:
        return {"p_value": math.nan}
    n, mass, means = np.array([(w.n, w.weights.sum(), w.mean(x)) for w, x in samples]).T
    squares = np.array([w.weights @ (x - w.mean(x)) ** 2 for w, x in samples])
    df, shrink = n.sum() - k, 1.0
    if samples[0][0].kind == "sampling":
        variances = np.array([w.linearised(x) for w, x in samples]) * n.sum() / df
    elif welch:
        variances = squares / mass / (n - 1)
        uneven = ((1 - 1 / variances / (1 / variances).sum()) ** 2 / (n - 1)).sum()
        if k == 2:  # The same, and defined when one group is constant.
            uneven = (variances**2 / (n - 1)).sum() / variances.sum() ** 2
        df, shrink = (k**2 - 1) / (3 * uneven), 1 + 2 * (k - 2) * uneven / (k**2 - 1)
    else:
        variances = squares.sum() / df / mass
    if two:
        gap, error = means[0] - means[1], np.sqrt(variances.sum())
        t = gap / (error or math.nan)
        found = {"difference": gap, "difference_std_error": error, "t": t, "df": df}
        found["p_value"] = 2 * special.stdtr(df, -abs(t))
    else:
        centre = (means / variances).sum() / (1 / variances).sum()
        f = ((means - centre) ** 2 / variances).sum() / (k - 1) / shrink
        found = {"f": f, "df": df, "p_value": special.fdtrc(k - 1, df, f)}
    return {name: float(value) for name, value in found.items()}


def independence(counts: Array) -> Statistics:
    """Pearson's χ², with no correction for continuity."""
    counts = counts[:, counts.sum(axis=0) > 0]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    chi2 = float(((counts - expected) ** 2 / expected).sum()) if df else math.nan
    return {
        "chi2": chi2,
        "df": df,
        "p_value": float(special.chdtrc(df, chi2)),
        "least_expected": float(expected.min()),
    }
