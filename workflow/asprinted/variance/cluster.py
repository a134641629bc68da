"""Cluster-robust variances, in one way or several."""

import itertools
from collections.abc import Sequence

import numpy as np

from asprinted.arrays import Array
from asprinted.conventions import SMALL_GROUPS
from asprinted.errors import UserError
from asprinted.estimators.fit import Fit
from asprinted.language.tree import Name, Node, plain
from asprinted.language.values import Groups
from asprinted.study.standard_errors import Cluster, StandardError
from asprinted.variance.adjustment import applied, attributed, chosen
from asprinted.variance.inference import Inference
from asprinted.wording import in_words, named

REPAIRED = (
    "A variance came out negative, so the negative eigenvalues of the covariance were set to zero."
    " Packages differ in this repair."
)


def clusters_of(fit: Fit, *keys: Node | str) -> Groups:
    groups = fit.sample.groups(*keys)
    if groups.count < 2:
        name = "^".join(map(str, keys))
        cause = f"'{name}' gives one cluster in this sample, and at least two are needed"
        raise UserError(cause, "Cluster on another column, or widen the subset.", about=name)
    return groups


def clustered(fit: Fit, se: Cluster) -> Inference:
    return on_ways(fit, se, [(Name(name),) for name in dict.fromkeys(se.by)])


def on_ways(fit: Fit, se: StandardError, ways: Sequence[tuple[Node, ...]]) -> Inference:
    """V = q·B(Σ s_g s_g')B. Several ways add and subtract their intersections."""
    clusters = [clusters_of(fit, *way) for way in ways]
    adjustment = chosen(se, fit.rule.cluster, SMALL_GROUPS)
    rules = applied(fit, adjustment, min(groups.count for groups in clusters), clusters)
    meat = np.zeros((fit.root.shape[1],) * 2)
    for size in range(1, len(ways) + 1):
        for some in itertools.combinations(ways, size):
            groups = fit.sample.groups(*itertools.chain(*some))
            each = len(ways) > 1 and fit.rule.multiway == "each"
            factor = (applied(fit, adjustment, groups.count, clusters) if each else rules).factor
            sums = fit.scores.sums(groups)
            meat += (factor if size % 2 else -factor) * (sums.T @ sums)
    how = attributed(fit, se, rules)
    notes: tuple[str, ...] = ()
    if len(ways) > 1:
        meat, notes = repaired(fit, meat)
        how += "; each term with its own G" if fit.rule.multiway == "each" else "; the smallest G"
    names = in_words(" × ".join(named(plain(key)) for key in way) for way in ways)
    counts = tuple(groups.count for groups in clusters)
    return Inference(fit, fit.root, meat, rules.df, f"clustered by {names} ({how})", counts, notes)


def repaired(fit: Fit, meat: Array) -> tuple[Array, tuple[str, ...]]:
    """Clipped only where a variance would be negative, and in coordinates that have no units."""
    if ((fit.root @ meat * fit.root).sum(axis=1) >= 0).all():
        return meat, ()
    sizes, directions = np.linalg.eigh(meat)
    return directions * np.maximum(sizes, 0) @ directions.T, (REPAIRED,)
