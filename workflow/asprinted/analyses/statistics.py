"""Small statistics that several analyses share."""

import math

import numpy as np
from scipy import special

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.columns.weighted import Grouped
from asprinted.model.sample import Sample
from asprinted.records import Statistics
from asprinted.variance.inference import Inference


def sample_variance(sample: Sample, values: Array, rows: Array | slice = slice(None)) -> float:
    """Compute the weighted variance of `values` (n,) on some rows, as Stata's summarize does."""
    chosen, weights = values[rows], None if sample.weights is None else sample.weights[rows]
    everyone = Groups(np.zeros(len(chosen), np.intp), 1)
    grouped = Grouped(chosen, everyone, weights, sample.freq_weights is not None)
    return float(grouped.var()[0]) if grouped.count()[0] > 1 else math.nan


def chi_squared(statistic: float, df: int) -> Statistics:
    """Give a test statistic with its degrees of freedom and its p-value from χ²."""
    return {"statistic": statistic, "df": df, "p_value": float(special.chdtrc(df, statistic))}


def as_f(test: Statistics, inference: Inference) -> float:
    """Give a Wald test's statistic as an F, which for a χ² is divided by its degrees of freedom."""
    return test["statistic"] / (test["df"] if math.isinf(inference.df) else 1)


def tail_share(draws: Array, observed: float) -> float:
    """Compute a simulated p-value: (1 + draws at least as large as `observed`) / (1 + draws)."""
    return float((1 + (draws >= observed).sum()) / (1 + len(draws)))
