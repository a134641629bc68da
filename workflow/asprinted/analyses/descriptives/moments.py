"""Weighted moments, and the tests of a descriptive table, as Stata defines them.

statsmodels is slow to import, so it is loaded only when a table is computed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.columns.values import group_by
from asprinted.columns.weighted import weighted_percentiles
from asprinted.records import Statistics
from asprinted.study.descriptives import PERCENTILES, MeansTest, PercentileRule, Statistic
from asprinted.study.traits import WeightKind


@dataclass(frozen=True, eq=False)
class Weighted:
    """This holds the positive weights of some rows. Unweighted rows have a frequency of one."""

    weights: Array
    kind: WeightKind

    @property
    def n(self) -> float:
        """Count the observations, which are the rows unless the weights are frequencies."""
        return float(self.weights.sum() if self.kind == "frequency" else len(self.weights))

    def at(self, rows: Array) -> "Weighted":
        """Keep the weights of some of the rows."""
        return Weighted(self.weights[rows], self.kind)

    def moments(self, values: Array, scale: float | None = None) -> Any:
        """Give statsmodels' weighted moments, with the weights scaled to sum to N or by `scale`."""
        from statsmodels.stats.weightstats import DescrStatsW

        return DescrStatsW(values, self.weights * (scale or self.n / self.weights.sum()), ddof=1)

    def linearised(self, values: Array) -> float:
        """Compute Σ w²(x − mean)² / (Σ w)², the robust variance of a mean. A frequency counts
        repeated rows, and so is not squared.
        """
        squares = self.weights if self.kind == "frequency" else self.weights**2
        return float(squares @ self.moments(values).demeaned ** 2 / self.weights.sum() ** 2)

    def summary(self, values: Array, rule: PercentileRule = "stata") -> Statistics:
        """Compute every statistic of a summary table, over the values that are present.

        Skewness is m₃/m₂^1.5 and kurtosis m₄/m₂², which is 3 for a normal variable. Of several
        modes, the smallest is given.
        """
        present = ~np.isnan(values)
        own, x = self.at(present), values[present]
        counts = {"nobs": own.n, "missing": self.at(~present).n}
        if not len(x):
            return dict.fromkeys(get_args(Statistic), math.nan) | counts
        # About the first value, a constant's deviations are exactly zero.
        about, ties = own.moments(x - x[0]), group_by(x)
        variance = about.var if own.n > 1 else np.float64("nan")
        m2, m3, m4 = (own.moments(about.demeaned**power).mean for power in (2, 3, 4))
        of_mean = variance / own.n
        if self.kind == "sampling":
            of_mean = np.float64(own.linearised(x - x[0])) * own.n / (own.n - 1)
        mode = x[ties.first[ties.sum(own.weights).argmax()]]
        percentiles = weighted_percentiles(
            x, PERCENTILES, own.weights, self.kind == "frequency", rule == "interpolated"
        )
        found = {
            "mean": x[0] + about.mean,
            "sd": np.sqrt(variance),
            "variance": variance,
            "std_error": np.sqrt(of_mean),
            "median": percentiles["p50"],
            "mode": mode if ties.count < own.n else math.nan,
            "min": x.min(),
            "max": x.max(),
            "range": np.ptp(x),
            "skewness": m3 / m2**1.5,
            "kurtosis": m4 / m2**2,
        }
        return counts | {name: float(value) for name, value in found.items()} | percentiles

    def association(self, x: Array, y: Array) -> Statistics:
        """Compute the correlation and covariance of two variables.

        The p-value is that of t = r √((n − 2)/(1 − r²)), which sampling weights do not allow.
        """
        both = r = np.float64("nan")
        if self.n > 1:
            (xx, both), (_, yy) = self.moments(np.column_stack([x - x[0], y - y[0]])).cov
            r = np.clip(both / np.sqrt(xx * yy), -1, 1)
        found = {"correlation": float(r), "covariance": float(both), "nobs": self.n}
        if self.kind != "sampling":
            found["p_value"] = float(special.betainc((self.n - 2) / 2, 0.5, 1 - r**2))
        return found


def compare_means(
    samples: Sequence[tuple[Weighted, Array]], kind: MeansTest, two: bool
) -> Statistics:
    """Test that the groups have one mean: by t for a table of `two`, and otherwise by F.

    The variance is pooled, as in the analysis of variance, or for Welch's each group's own. The
    robust (HC1) test is that of a regression on the groups, and sampling weights always get it.
    """
    from statsmodels.stats.weightstats import CompareMeans

    if len(samples) < 2:
        return {"p_value": math.nan}
    total = sum(rows.n for rows, _ in samples)
    origin, df = samples[0][1][0], total - len(samples)
    is_robust = kind == "robust" or samples[0][0].kind == "sampling"
    is_welch = kind == "welch" and not is_robust
    scale = None if is_welch else total / sum(rows.weights.sum() for rows, _ in samples)
    groups = [rows.moments(x - origin, scale) for rows, x in samples]
    means, sizes, squares = np.array([(g.mean, g.nobs, g.sumsquares) for g in groups]).T
    if is_robust:
        of_means = np.array([rows.linearised(x - origin) for rows, x in samples]) * total / df
    else:
        of_means = (squares / (sizes - 1) if is_welch else squares.sum() / df) / sizes
    if two:
        df = CompareMeans(*groups).dof_satt() if is_welch else df
        difference, std_error = means[0] - means[1], np.sqrt(of_means.sum())
        t = difference / (std_error or math.nan)
        found = {"difference": difference, "difference_std_error": std_error, "t": t, "df": df}
        found["p_value"] = 2 * special.stdtr(df, -abs(t))
    else:
        from statsmodels.stats.oneway import anova_generic

        # Without Welch's correction this is the Wald test of means with the given variances.
        test = anova_generic(means, of_means * sizes, sizes, "unequal", welch_correction=is_welch)
        df = test.df_denom if is_welch else df
        found = {"f": test.statistic, "df": df}
        found["p_value"] = special.fdtrc(len(samples) - 1, df, test.statistic)
    return {name: float(value) for name, value in found.items()}


def independence(counts: Array) -> Statistics:
    """Test a cross-table's independence by Pearson's χ², with no correction for continuity."""
    from statsmodels.stats.contingency_tables import Table

    table = Table(counts[:, counts.sum(axis=0) > 0], shift_zeros=False)
    df = math.prod(size - 1 for size in table.table.shape)
    chi2 = float(table.chi2_contribs.sum()) if df else math.nan
    return {
        "chi2": chi2,
        "df": df,
        "p_value": float(special.chdtrc(df, chi2)),
        "least_expected": float(table.fittedvalues.min()),
    }
