"""Cluster-robust variances, in one way or several."""

from collections.abc import Sequence

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.conventions import SMALL_GROUPS
from asprinted.errors import UserError
from asprinted.formula.tree import Node, plain
from asprinted.model.equations import EstimatingEquations
from asprinted.study.standard_errors import Cluster, StandardError
from asprinted.variance.adjustment import applied, attributed, chosen
from asprinted.variance.inference import VANISHING, Inference
from asprinted.wording import in_words, named

REPAIRED = (
    "A variance came out negative, so the negative eigenvalues of the covariance were set to zero."
    " Packages differ in this repair."
)
CLIPPED = (
    "The covariance had negative eigenvalues, which were set to zero as in {}. The result depends"
    " on how the regressors are scaled, and packages differ in this repair."
)


def clusters_of(equations: EstimatingEquations, *keys: Node | str) -> Groups:
    """Group the sample's rows into clusters, and refuse fewer than two."""
    groups = equations.sample.groups(*keys)
    if groups.count < 2:
        name = "^".join(map(str, keys))
        cause = f"'{name}' gives one cluster in this sample, and at least two are needed"
        raise UserError(cause, "Cluster on another column, or widen the subset.", about=name)
    return groups


def clustered(equations: EstimatingEquations, se: Cluster) -> Inference:
    """Give the cluster-robust covariance on the columns in `by`."""
    return on_ways(equations, se, se.dependence.clusters)


def on_ways(
    equations: EstimatingEquations, se: StandardError, ways: Sequence[tuple[Node, ...]]
) -> Inference:
    """Give the cluster-robust covariance, one-way or multi-way (Cameron, Gelbach and Miller 2011).

    V = q·B(Σ s_g s_g')B, with the intersections of several ways added and subtracted. q is the
    convention's finite-sample factor.
    """
    clusters = [clusters_of(equations, *way) for way in ways]
    adjustment = chosen(se, equations.rule.cluster, SMALL_GROUPS)
    rules = applied(equations, adjustment, min(groups.count for groups in clusters), clusters)
    meat = np.zeros((equations.bread_root.shape[1],) * 2)
    each = len(ways) > 1 and equations.rule.multiway == "each"
    for sign, groups in equations.sample.intersections(ways):
        factor = (applied(equations, adjustment, groups.count, clusters) if each else rules).factor
        sums = equations.scores.sums(groups)
        meat += sign * factor * (sums.T @ sums)
    how = attributed(equations, se, rules)
    notes: tuple[str, ...] = ()
    if len(ways) > 1:
        meat, usual = _repaired_as_by_package(equations, meat)
        meat, needed = repaired(equations, meat)
        notes = usual or needed
        how += (
            "; each term with its own G"
            if equations.rule.multiway == "each"
            else "; the smallest G"
        )
    names = in_words(" × ".join(named(plain(key)) for key in way) for way in ways)
    counts = tuple(groups.count for groups in clusters)
    return Inference(
        equations,
        equations.bread_root,
        meat,
        rules.df,
        f"clustered by {names} ({how})",
        counts,
        notes,
    )


def repaired(equations: EstimatingEquations, meat: Array) -> tuple[Array, tuple[str, ...]]:
    """Set the meat's negative eigenvalues to zero if some variance would be negative, and give a
    note if so. This is done in coordinates that have no units.
    """
    bread_root = equations.bread_root
    rounding = VANISHING * equations.scores.scale * (bread_root**2).sum(axis=1)
    if ((bread_root @ meat * bread_root).sum(axis=1) >= -rounding).all():
        return meat, ()
    sizes, directions = np.linalg.eigh(meat)
    return directions * np.maximum(sizes, 0) @ directions.T, (REPAIRED,)


def _repaired_as_by_package(
    equations: EstimatingEquations, meat: Array
) -> tuple[Array, tuple[str, ...]]:
    """fixest and reghdfe clip every negative eigenvalue, though no variance is negative."""
    own_terms = equations.terms == tuple(column.name for column in equations.columns)
    if not equations.rule.repair or not own_terms or equations.bread_root.shape != meat.shape:
        return meat, ()
    spectrum = np.linalg.eigvalsh(meat)
    if spectrum[0] >= -VANISHING * max(spectrum[-1], equations.scores.scale):
        return meat, ()
    bread_root = equations.bread_root
    if equations.rule.repair == "standardised":
        values = map(equations.problem.values, equations.columns)
        freq_weights = equations.sample.freq_weights
        bread_root = bread_root * np.sqrt(
            [[np.cov(one, ddof=0, aweights=freq_weights)] for one in values]
        )
    # Only what is added passes through the regressors' units, so the rest loses no digits.
    sizes, directions = np.linalg.eigh(bread_root @ meat @ bread_root.T)
    added = np.linalg.solve(bread_root, directions * np.sqrt(np.maximum(-sizes, 0)))
    return meat + added @ added.T, (CLIPPED.format(equations.rule.command),)
