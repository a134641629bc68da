"""Cluster-robust variances."""

from asprinted.conventions import SMALL_GROUPS
from asprinted.errors import UserError
from asprinted.estimators.fit import Fit
from asprinted.language.values import Groups
from asprinted.study.standard_errors import Cluster
from asprinted.variance.adjustment import applied, attributed, chosen
from asprinted.variance.inference import Inference
from asprinted.wording import named


def clusters_of(fit: Fit, name: str) -> Groups:
    groups = fit.sample.groups(name)
    if groups.count < 2:
        cause = f"'{name}' gives one cluster in this sample, and at least two are needed"
        raise UserError(cause, "Cluster on another column, or widen the subset.", about=name)
    return groups


def clustered(fit: Fit, se: Cluster) -> Inference:
    """V = q·B(Σ s_g s_g')B, as Stata's vce(cluster)."""
    if len(se.by) > 1:
        raise UserError("clustering takes one column", "Name one in `by`.", about="by")
    groups = clusters_of(fit, se.by[0])
    rules = applied(fit, chosen(se, fit.rule.cluster, SMALL_GROUPS), groups.count, [groups])
    sums = fit.scores.sums(groups)
    words = f"clustered by {named(se.by[0])} ({attributed(fit, se, rules)})"
    return Inference(fit, fit.root, rules.factor * sums.T @ sums, rules.df, words, (groups.count,))
