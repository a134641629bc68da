"""What Stata's xtreg prints above and below its table: three R², and the share of the effects."""

import math

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.model.design_matrix import matrix
from asprinted.model.fit import Fit
from asprinted.records import Statistics

# A spread below this share of the values' size is only rounding.
NO_VARIATION = 1e-10


def panel_statistics(fit: Fit) -> Statistics:
    """Give the squared correlations of y with xb over all rows, between units and within them.

    The fit is of random effects, of the units' means, or absorbs its units. With `sigma_u` and
    `sigma_e` comes `rho`, the effects' share of the error's variance. Any other fit gives nothing,
    and neither does one with further absorbed effects, since xtreg would count those in xb.
    As in xtreg, the correlations take no weights but frequencies, and each unit counts once.
    """
    sample = fit.sample.origin or fit.sample
    if (units := _units(fit)) is None:
        return {}
    values = matrix([*fit.columns, fit.problem.outcome], sample)
    pair = np.column_stack([values[:, :-1] @ fit.coef, values[:, -1]])
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    means = units.sum(pair * weights[:, None]) / units.sum(weights)[:, None]
    floors = NO_VARIATION * abs(pair).max(axis=0)
    sizes = units.sizes if sample.freq_weights is None else units.sum(sample.freq_weights)
    found = {
        "overall_r2": _correlation(pair, floors, sample.freq_weights) ** 2,
        "between_r2": _correlation(means, floors) ** 2,
        "units": units.count,
        "group_min": float(sizes.min()),
        "group_mean": float(sizes.mean()),
        "group_max": float(sizes.max()),
    }
    if sample.absorbed:
        effects = means[:, 1] - means[:, 0]
        sigma_u = float(np.std(effects, ddof=1)) if units.count > 1 else math.nan
        beside = np.column_stack([pair[:, 0], effects[units.codes]])
        found["corr_u_xb"] = _correlation(beside, floors, sample.freq_weights)
        found |= {"sigma_u": sigma_u, "sigma_e": fit.statistics["sigma"]}
    else:
        found["within_r2"] = _correlation(pair - means[units.codes], floors) ** 2
    both = fit.statistics | found
    if "sigma_u" in both:
        total = both["sigma_u"] ** 2 + both["sigma_e"] ** 2
        found["rho"] = both["sigma_u"] ** 2 / total if total else math.nan
    return found


def _units(fit: Fit) -> Groups | None:
    sample = fit.sample.origin or fit.sample
    if fit.spec.estimator.traits.panel == "unit":
        return sample.groups(str(fit.spec.panel.unit))
    if sample.absorbed is None or "sigma" not in fit.statistics:
        return None
    first, *others = sample.absorbed.effects
    return None if others or first.trends else first.groups


def _correlation(pair: Array, floors: Array, weights: Array | None = None) -> float:
    """Of two columns. It is zero where one does not vary, as xb does not between balanced units."""
    covariance = np.cov(pair.T, aweights=weights, ddof=0)
    if (covariance.diagonal() <= floors**2).any():
        return 0.0
    return float(covariance[0, 1] / covariance.diagonal().prod() ** 0.5)


def within_first_effect(fit: Fit) -> float:
    """Give R² within the first absorbed effect, with any others counted as xtreg's dummies are."""
    sample = fit.sample
    assert sample.absorbed is not None
    if _units(fit) is not None:
        return fit.statistics["within_r2"]
    units, outcome = sample.absorbed.effects[0].groups, fit.problem.values(fit.problem.outcome)
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    means = units.sum(outcome * weights) / units.sum(weights)
    return 1 - fit.dispersion / sample.mean((outcome - means[units.codes]) ** 2)
