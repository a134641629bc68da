"""A convention's finite-sample factor and distribution, applied to one fit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from asprinted.columns.values import Groups
from asprinted.conventions import LARGE, SMALL, Adjustment, Distribution, Scale
from asprinted.model.fit import Fit
from asprinted.study.standard_errors import StandardError


class Applied(NamedTuple):
    factor: float
    df: float
    words: str


def chosen(se: StandardError, usual: Adjustment, small: Adjustment = SMALL) -> Adjustment:
    """The convention's own, unless `small` forces or drops the finite-sample rules."""
    return usual if se.small is None else small if se.small else LARGE


def parameters(fit: Fit, clusters: Sequence[Groups] = ()) -> int:
    """K: the estimated coefficients, and the absorbed parameters that the convention counts."""
    absorbed = fit.sample.absorbed
    if absorbed is None:
        return fit.rank
    counts = {"none": 0, "first": 1, "nested": len(absorbed.effects)}[fit.rule.uncounted]
    nested = absorbed.nested(*clusters) if counts else ()
    uncounted = [inside and index < counts for index, inside in enumerate(nested)]
    return fit.rank + absorbed.parameters(fit.spec.rules.redundancy, uncounted)


def applied(
    fit: Fit, adjustment: Adjustment, groups: int = 0, clusters: Sequence[Groups] = ()
) -> Applied:
    """`groups` is G: the number of clusters, or of periods."""
    n, k = fit.sample.nobs, parameters(fit, clusters)
    ratio = groups / (groups - 1) if groups > 1 else math.nan
    factor = {
        Scale.NONE: 1.0,
        Scale.HC1: n / (n - k),
        Scale.N: n / (n - 1),
        Scale.M: (n - 1) / (n - k),
        Scale.G: ratio,
        Scale.CR1: ratio * (n - 1) / (n - k),
    }[adjustment.scale]
    df = {
        Distribution.NORMAL: math.inf,
        Distribution.RESIDUAL: n - k,
        Distribution.GROUPS: groups - 1.0,
    }[adjustment.law]
    scale = "no factor" if adjustment.scale is Scale.NONE else f"factor {adjustment.scale.value}"
    law = "normal tests" if adjustment.law is Distribution.NORMAL else adjustment.law.value
    return Applied(factor, df, f"{scale}, {law}")


def attributed(fit: Fit, se: StandardError, rules: Applied) -> str:
    return f"{rules.words}, as in {fit.rule.command}" if se.small is None else rules.words
