"""Our standard errors as requests that a library can answer, and statsmodels' answers to them."""

import numpy as np

from asprinted.arrays import Array
from asprinted.study.standard_errors import Cluster, Hac, Independent, StandardError
from asprinted.verification.rows import Rows, Sandwich

MOST_PLACES = 2**20


def as_asked(rows: Rows, se: StandardError) -> Sandwich | None:
    """The covariance that `se` is, apart from its factor, or None if no library has it."""
    fit = rows.fit
    if isinstance(se, Hac):
        return _over_time(rows, se)
    if not isinstance(se, Independent | Cluster):
        return None
    if ways := fit.dependence(se).clusters:
        return Sandwich("cluster", tuple(rows.repeated(fit.sample.groups(*w).codes) for w in ways))
    if se.type == "iid" or se.type == "hc2" or se.type == "hc3":
        return Sandwich(se.type)
    return Sandwich("hc3" if se.type == "robust" and fit.rule.robust == "hc3" else "hc0")


def _over_time(rows: Rows, se: Hac) -> Sandwich | None:
    """Units are laid end to end with empty periods between them, since statsmodels counts rows."""
    sample, by_period = rows.fit.sample, se.type == "driscoll_kraay"
    usual = rows.fit.spec.rules.prewhitens and not by_period
    if se.lags is None or not se.time or (usual if se.prewhite is None else se.prewhite):
        return None
    timeline = sample.periods(se.time)[1] if by_period else sample.timeline(se.time, se.unit)
    order, keys = timeline.sorted
    places = (keys + keys // timeline.span * se.lags)[np.argsort(order)]
    if places.max() > MOST_PLACES or se.lags >= places.max():
        return None
    places = places[sample.groups(se.time).codes] if by_period else places
    return Sandwich("hac", places=rows.repeated(places), lags=se.lags)


def sandwich_of(scores: Array, bread: Array, asked: Sandwich) -> Array | None:
    """The covariance that statsmodels makes of scores (n, k) and a bread (k, k), if it can."""
    from statsmodels.stats import sandwich_covariance as sandwiches

    if asked.kind == "hc0":
        return np.asarray(sandwiches.cov_white_simple((scores, bread), use_correction=False))
    if asked.places is not None:
        series = np.zeros((asked.places.max() + 1, scores.shape[1]))
        np.add.at(series, asked.places, scores)
        return np.asarray(
            sandwiches.cov_hac_simple((series, bread), asked.lags, use_correction=False)
        )
    if len(asked.clusters) == 1:
        return np.asarray(
            sandwiches.cov_cluster((scores, bread), *asked.clusters, use_correction=False)
        )
    if len(asked.clusters) == 2:
        both = sandwiches.cov_cluster_2groups(
            (scores, bread), *asked.clusters, use_correction=False
        )
        return np.asarray(both[0])
    return None
