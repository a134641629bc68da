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
    HC1 = "N/(N−K)"
    N = "N/(N−1)"
    M = "(N−1)/(N−K)"
    G = "G/(G−1)"
    CR1 = "G/(G−1)·(N−1)/(N−K)"


class Distribution(Enum):
    """The distribution that tests and intervals refer to."""

    NORMAL = "normal"
    RESIDUAL = "t(N−K)"
    GROUPS = "t(G−1)"


class Adjustment(NamedTuple):
    """A finite-sample factor, and the distribution that tests then refer to."""

    scale: Scale
    distribution: Distribution


@dataclass(frozen=True)
class SmallSampleRule:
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

    def without_leverage(self) -> "SmallSampleRule":
        """Give this rule for an estimator that has no leverage, for which R's sandwich() gives HC0
        in the place of HC3.
        """
        if self.robust != "hc3":
            return self
        hetero = self.hetero._replace(scale=Scale.NONE)
        return replace(self, command="R's sandwich", robust="hetero", hetero=hetero)


@dataclass(frozen=True)
class Convention:
    """One package's choices: its rules without and with absorbed effects, and how it counts and
    weights.
    """

    plain: dict[Family, SmallSampleRule]
    absorbed: dict[Family, SmallSampleRule]
    drops_singletons: bool = False
    redundancy: Redundancy = "exact"
    prewhitens: bool = False
    information: Literal["observed", "expected"] = "observed"
    # Whether inverse-variance weights enter sigma and a likelihood with a mean of one.
    rescales_weights: bool = True
    sigma_is_parameter: bool = False
    # What its tables call RMSE: the root of Σe² over N−K, or over N.
    rmse: Literal["sigma", "rmse"] = "sigma"
    # A survey's df is units less strata. svyglm leaves out the units that a subpopulation misses,
    # and loses one more for each slope.
    survey_df: Literal["svy", "svyglm"] = "svy"

    def rule(self, family: Family, absorbs: bool) -> SmallSampleRule:
        """Look up the rule for a family of estimators, with or without absorbed effects."""
        return (self.absorbed if absorbs else self.plain)[family]


LARGE = Adjustment(Scale.NONE, Distribution.NORMAL)
SMALL = Adjustment(Scale.HC1, Distribution.RESIDUAL)
SMALL_GROUPS = Adjustment(Scale.CR1, Distribution.GROUPS)


def _z(scale: Scale) -> Adjustment:
    return Adjustment(scale, Distribution.NORMAL)


def _t(scale: Scale) -> Adjustment:
    return Adjustment(scale, Distribution.RESIDUAL)


def _large(command: str) -> SmallSampleRule:
    return SmallSampleRule(command, LARGE, LARGE, LARGE, LARGE)


REGRESS = SmallSampleRule("Stata's regress", SMALL, SMALL, SMALL_GROUPS, SMALL)
STATA_ML = SmallSampleRule(
    "Stata's maximum likelihood", LARGE, _z(Scale.N), _z(Scale.G), _z(Scale.N)
)
REGHDFE = replace(REGRESS, command="Stata's reghdfe", multiway="min", uncounted="nested")
AREG = replace(REGRESS, command="Stata's areg")
XTREG = replace(REGRESS, command="Stata's xtreg, fe", robust="first_effect", uncounted="first")
RANDOM = SmallSampleRule("R's plm", _z(Scale.HC1), _z(Scale.HC1), _z(Scale.CR1), _z(Scale.HC1))
STATA: dict[Family, SmallSampleRule] = {
    "ols": REGRESS,
    "iv": _large("Stata's ivregress"),
    "ml": STATA_ML,
    "random": replace(RANDOM, command="Stata's xtreg, re", robust="first_effect"),
}

R_LM = SmallSampleRule(
    "R's lm with sandwich", SMALL, SMALL, _t(Scale.CR1), _t(Scale.NONE), robust="hc3"
)
R: dict[Family, SmallSampleRule] = {
    "ols": replace(R_LM, driscoll_kraay=SMALL),
    "random": RANDOM,
    "iv": replace(R_LM, command="R's ivreg with sandwich", cluster=_t(Scale.G)),
    "ml": SmallSampleRule(
        "R's glm with sandwich", LARGE, _z(Scale.HC1), _z(Scale.G), LARGE, robust="hc3"
    ),
}

FEOLS = replace(REGHDFE, command="fixest's feols", hac=SMALL_GROUPS, repair="own")
FEGLM = SmallSampleRule("fixest's feglm", _z(Scale.M), _z(Scale.HC1), _z(Scale.CR1), _z(Scale.CR1))
FIXEST: dict[Family, SmallSampleRule] = {
    "ols": FEOLS,
    "iv": FEOLS,
    "random": RANDOM,
    "ml": replace(FEGLM, multiway="min", uncounted="nested", repair="own"),
}

STATSMODELS: dict[Family, SmallSampleRule] = {
    "ols": SmallSampleRule("statsmodels' OLS", SMALL, _z(Scale.HC1), _z(Scale.CR1), LARGE),
    "iv": _large("linearmodels' IV2SLS"),
    "random": SmallSampleRule("linearmodels' RandomEffects", SMALL, SMALL, SMALL, SMALL),
    "ml": replace(_large("statsmodels' maximum likelihood"), cluster=_z(Scale.CR1)),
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
        survey_df="svyglm",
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
