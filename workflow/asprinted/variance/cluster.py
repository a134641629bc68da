"""Cluster-robust variances, in one way or several."""

import itertools
from collections.abc import Sequence

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.conventions import SMALL_GROUPS
from asprinted.errors import UserError
from asprinted.formula.tree import Name, Node, plain
from asprinted.model.fit import Fit
from asprinted.study.standard_errors import Cluster, StandardError
from asprinted.variance.adjustment import applied, attributed, chosen
from asprinted.variance.inference import Inference
from asprinted.wording import in_words, named

ROUNDING = 1e-12
REPAIRED = (
    "A variance came out negative, so the negative eigenvalues of the covariance were set to zero."
    " Packages differ in this repair."
)
CLIPPED = (
    "The covariance had negative eigenvalues, which were set to zero as in {}. The result depends"
    " on how the regressors are scaled, and packages differ in this repair."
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
        meat, usual = _repaired_as_by_package(fit, meat)
        meat, needed = repaired(fit, meat)
        notes = usual or needed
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


def _repaired_as_by_package(fit: Fit, meat: Array) -> tuple[Array, tuple[str, ...]]:
    """fixest and reghdfe clip every negative eigenvalue, though no variance is negative."""
    own_terms = fit.terms == tuple(column.name for column in fit.columns)
    if not fit.rule.repair or not own_terms or fit.root.shape != meat.shape:
        return meat, ()
    spectrum = np.linalg.eigvalsh(meat)
    if spectrum[0] >= -ROUNDING * spectrum[-1]:
        return meat, ()
    root = fit.root
    if fit.rule.repair == "standardised":
        root = root * np.array([[fit.problem.values(column).std()] for column in fit.columns])
    # Only what is added passes through the regressors' units, so the rest loses no digits.
    sizes, directions = np.linalg.eigh(root @ meat @ root.T)
    added = np.linalg.solve(root, directions * np.sqrt(np.maximum(-sizes, 0)))
    return meat + added @ added.T, (CLIPPED.format(fit.rule.command),)
