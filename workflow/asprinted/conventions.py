"""Whose standard errors a study reproduces. A convention is a row of data, never a branch."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal, NamedTuple, TypeAlias

ConventionName: TypeAlias = Literal["stata", "areg", "xtreg", "r", "fixest", "statsmodels"]
Family: TypeAlias = Literal["ols", "iv", "ml", "random"]
# Absorbed levels that K leaves out as redundant: one for each further effect, as many as pairs
# of effects have separate networks, or all that dummies would lose.
Redundancy: TypeAlias = Literal["one", "pairs", "exact"]


class Scale(Enum):
    """The finite-sample factor, for N observations, K parameters and G clusters or periods."""

    NONE = "1"
    H = "N/(N−K)"
    N = "N/(N−1)"
    M = "(N−1)/(N−K)"
    G = "G/(G−1)"
    C = "G/(G−1)·(N−1)/(N−K)"


class Law(Enum):
    """The distribution that tests and intervals refer to."""

    NORMAL = "normal"
    RESIDUAL = "t(N−K)"
    GROUPS = "t(G−1)"


class Adjustment(NamedTuple):
    scale: Scale
    law: Law


@dataclass(frozen=True)
class Rule:
    """How one command of one package finishes each kind of variance."""

    command: str
    iid: Adjustment
    hetero: Adjustment
    cluster: Adjustment
    hac: Adjustment
    robust: Literal["hetero", "hc3", "first_effect"] = "hetero"
    # Several ways of clustering: each term with its own G, or one factor from the smallest.
    multiway: Literal["each", "min"] = "each"
    # The units in which a multi-way covariance loses any negative eigenvalue, needed or not.
    repair: Literal["own", "standardised"] | None = None
    # Absorbed effects left out of K when clustering: none, those nested in clusters, the first.
    uncounted: Literal["none", "nested", "first"] = "none"
    # Where Driscoll-Kraay is not finished as clustering on the period is.
    driscoll_kraay: Adjustment | None = None

    def without_leverage(self) -> "Rule":
        """HC3 needs a leverage. Where an estimator has none, R's sandwich() gives HC0."""
        if self.robust != "hc3":
            return self
        hetero = self.hetero._replace(scale=Scale.NONE)
        return replace(self, command="R's sandwich", robust="hetero", hetero=hetero)


@dataclass(frozen=True)
class Convention:
    plain: dict[Family, Rule]
    absorbed: dict[Family, Rule]
    drops_singletons: bool = False
    redundancy: Redundancy = "exact"
    prewhitens: bool = False
    information: Literal["observed", "expected"] = "observed"
    # Whether inverse-variance weights enter sigma and a likelihood with a mean of one.
    rescales_weights: bool = True
    sigma_is_parameter: bool = False
    # What its tables call RMSE: the root of Σe² over N−K, or over N.
    rmse: Literal["sigma", "rmse"] = "sigma"
    survey_df_loses_slopes: bool = False

    def rule(self, family: Family, absorbs: bool) -> Rule:
        return (self.absorbed if absorbs else self.plain)[family]


LARGE = Adjustment(Scale.NONE, Law.NORMAL)
SMALL = Adjustment(Scale.H, Law.RESIDUAL)
SMALL_GROUPS = Adjustment(Scale.C, Law.GROUPS)


def _z(scale: Scale) -> Adjustment:
    return Adjustment(scale, Law.NORMAL)


def _t(scale: Scale) -> Adjustment:
    return Adjustment(scale, Law.RESIDUAL)


def _large(command: str) -> Rule:
    return Rule(command, LARGE, LARGE, LARGE, LARGE)


REGRESS = Rule("Stata's regress", SMALL, SMALL, SMALL_GROUPS, SMALL)
STATA_ML = Rule("Stata's maximum likelihood", LARGE, _z(Scale.N), _z(Scale.G), _z(Scale.N))
REGHDFE = replace(REGRESS, command="Stata's reghdfe", multiway="min", uncounted="nested")
AREG = replace(REGRESS, command="Stata's areg")
XTREG = replace(REGRESS, command="Stata's xtreg, fe", robust="first_effect", uncounted="first")
RANDOM = Rule("R's plm", _z(Scale.H), _z(Scale.H), _z(Scale.C), _z(Scale.H))
STATA: dict[Family, Rule] = {
    "ols": REGRESS,
    "iv": _large("Stata's ivregress"),
    "ml": STATA_ML,
    "random": replace(RANDOM, command="Stata's xtreg, re", robust="first_effect"),
}

R_LM = Rule("R's lm with sandwich", SMALL, SMALL, _t(Scale.C), _t(Scale.NONE), robust="hc3")
R: dict[Family, Rule] = {
    "ols": replace(R_LM, driscoll_kraay=SMALL),
    "random": RANDOM,
    "iv": replace(R_LM, command="R's ivreg with sandwich", cluster=_t(Scale.G)),
    "ml": Rule("R's glm with sandwich", LARGE, _z(Scale.H), _z(Scale.G), LARGE, robust="hc3"),
}

FEOLS = replace(REGHDFE, command="fixest's feols", hac=SMALL_GROUPS, repair="own")
FEGLM = Rule("fixest's feglm", _z(Scale.M), _z(Scale.H), _z(Scale.C), _z(Scale.C))
FIXEST: dict[Family, Rule] = {
    "ols": FEOLS,
    "iv": FEOLS,
    "random": RANDOM,
    "ml": replace(FEGLM, multiway="min", uncounted="nested", repair="own"),
}

STATSMODELS: dict[Family, Rule] = {
    "ols": Rule("statsmodels' OLS", SMALL, _z(Scale.H), _z(Scale.C), LARGE),
    "iv": _large("linearmodels' IV2SLS"),
    "random": Rule("linearmodels' RandomEffects", SMALL, SMALL, SMALL, SMALL),
    "ml": replace(_large("statsmodels' maximum likelihood"), cluster=_z(Scale.C)),
}

CONVENTIONS: dict[ConventionName, Convention] = {
    "stata": Convention(
        STATA,
        {
            "ols": replace(REGHDFE, repair="standardised"),
            "iv": replace(REGHDFE, command="Stata's ivreghdfe"),
            "ml": replace(
                STATA_ML, command="Stata's ppmlhdfe", multiway="min", repair="standardised"
            ),
        },
        drops_singletons=True,
        redundancy="pairs",
    ),
    "areg": Convention(STATA, {"ols": AREG, "iv": AREG, "ml": STATA_ML}, redundancy="one"),
    "xtreg": Convention(
        STATA, {"ols": XTREG, "iv": XTREG, "ml": replace(STATA_ML, robust="first_effect")}
    ),
    "r": Convention(
        R,
        R,
        prewhitens=True,
        information="expected",
        rescales_weights=False,
        rmse="rmse",
        sigma_is_parameter=True,
        survey_df_loses_slopes=True,
    ),
    "fixest": Convention(
        FIXEST,
        FIXEST,
        drops_singletons=True,
        redundancy="one",
        information="expected",
        rescales_weights=False,
        rmse="rmse",
    ),
    "statsmodels": Convention(STATSMODELS, STATSMODELS, rescales_weights=False),
}
