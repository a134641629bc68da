"""The options of estimators of a treatment's effect."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from asprinted.study.estimators.options import EstimatorOptions, Positive
from asprinted.study.fields import Expression, Some

Bandwidths = Annotated[Some[Positive], Field(max_length=2)]


class Weighting(EstimatorOptions):
    """The keys of inverse-probability weighting, plain or doubly robust."""

    type: Literal["ipw", "doubly_robust"]
    estimand: Literal["ate", "att"] = "ate"


class Matching(EstimatorOptions):
    """The keys of matching on the propensity score."""

    type: Literal["matching"]
    estimand: Literal["ate", "att"] = "ate"
    neighbors: int = Field(1, ge=1, le=1_000)
    caliper: Positive | None = None


class Discontinuity(EstimatorOptions):
    """The keys of a discontinuity. From `p` on, they are rdrobust's, and so are their defaults."""

    own: ClassVar[set[str]] = {"type", "running", "cutoff", "fuzzy", "vce"}
    type: Literal["rd"]
    running: Expression
    cutoff: float = 0.0
    fuzzy: Expression | None = None
    p: int | None = Field(None, ge=0, le=8)
    q: int | None = Field(None, ge=1, le=9)
    deriv: int | None = Field(None, ge=0, le=8)
    h: Bandwidths | None = None
    b: Bandwidths | None = None
    rho: Positive | None = None
    kernel: Literal["triangular", "tri", "epanechnikov", "epa", "uniform", "uni"] = "triangular"
    bwselect: Annotated[str, Field(pattern="^(mse|cer)(rd|two|sum|comb1|comb2)$")] | None = None
    vce: Literal["nn", "hc0", "hc1", "hc2", "hc3"] = "nn"
    nnmatch: int | None = Field(None, ge=1)
    masspoints: Literal["adjust", "check", "off"] | None = None
    scalepar: float | None = None
    scaleregul: float | None = Field(None, ge=0)
    bwcheck: int | None = Field(None, ge=1)
    bwrestrict: bool | None = None
    sharpbw: bool | None = None
    stdvars: bool | None = None

    @property
    def expressions(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.running, self.fuzzy]))

    @property
    def parameters(self) -> tuple[str, ...]:
        return ("conventional", "robust")
