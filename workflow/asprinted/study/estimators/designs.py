"""The options of penalised fits, of estimators of a design, and of other error structures."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from asprinted.errors import UserError
from asprinted.study.estimators.options import EstimatorOptions, Traits
from asprinted.study.fields import ColumnName, Expression, Many, Some, TermsText

Positive = Annotated[float, Field(gt=0)]
Bandwidths = Annotated[Some[Positive], Field(max_length=2)]
SANDWICHES = ("robust", "hc0", "hc1", "cluster", "hac", "driscoll_kraay", "conley", "survey")
OF_COEFFICIENTS = ("combine", "test", "slope", "predict", "leave_one_out", "placebo", "bounds")
OF_COVARIATES = ("balance", "overlap", "permutation")


class Penalised(EstimatorOptions):
    """`penalty` is glmnet's lambda, and `mix` its alpha."""

    TRAITS: ClassVar = dict.fromkeys(
        ["lasso", "ridge", "elastic_net"],
        Traits(
            absorbs=True,
            follows_errors=True,
            analyses=(
                "combine",
                "slope",
                "predict",
                "leave_one_out",
                "bounds",
                "balance",
                "overlap",
            ),
        ),
    )
    type: Literal["lasso", "ridge", "elastic_net"]
    penalty: Positive | None = None
    folds: int = Field(10, ge=2, le=100)
    mix: float | None = Field(None, ge=0, le=1)
    keep: Many[TermsText] = ()

    @property
    def share_of_lasso(self) -> float:
        usual = {"ridge": 0.0, "elastic_net": 0.5}.get(self.type, 1.0)
        return usual if self.mix is None else self.mix

    @model_validator(mode="after")
    def _mix_is_free(self) -> Self:
        if self.mix is not None and self.type in ("lasso", "ridge"):
            raise UserError(f"{self.type} has no `mix`", "Use elastic_net.", about="mix")
        return self


class Selection(Penalised):
    TRAITS: ClassVar = dict.fromkeys(
        ["post_lasso", "double_selection"],
        Traits(
            absorbs=True,
            follows_errors=True,
            errors=(*SANDWICHES, "iid", "hc2", "hc3", "cr2", "cr3", "wild"),
            analyses=(*OF_COEFFICIENTS, "balance", "overlap", "vif"),
        ),
    )
    type: Literal["post_lasso", "double_selection"]  # type: ignore[assignment]
    mix: float | None = Field(None, gt=0, le=1)


class Weighting(EstimatorOptions):
    TRAITS: ClassVar = dict.fromkeys(
        ["ipw", "doubly_robust"],
        Traits(
            weights=("frequency", "sampling"),
            errors=(*SANDWICHES, "cr3", "bootstrap"),
            analyses=(*OF_COEFFICIENTS, *OF_COVARIATES),
        ),
    )
    type: Literal["ipw", "doubly_robust"]
    estimand: Literal["ate", "att"] = "ate"


class Matching(EstimatorOptions):
    TRAITS: ClassVar = {
        # Abadie and Imbens (2008) show that the bootstrap fails for matching.
        "matching": Traits(
            weights=("frequency",), errors=("robust",), analyses=(*OF_COEFFICIENTS, *OF_COVARIATES)
        )
    }
    type: Literal["matching"]
    estimand: Literal["ate", "att"] = "ate"
    neighbors: int = Field(1, ge=1, le=1_000)
    caliper: Positive | None = None


class Discontinuity(EstimatorOptions):
    """From `p` on, the options are rdrobust's, and so are their defaults."""

    own: ClassVar[set[str]] = {"type", "running", "cutoff", "fuzzy", "vce"}
    TRAITS: ClassVar = {
        "rd": Traits(
            errors=("robust", "hc0", "hc1", "hc2", "hc3", "cluster", "cr2", "cr3"),
            analyses=("combine",),
            follows_errors=True,
        )
    }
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


class FeasibleGls(EstimatorOptions):
    TRAITS: ClassVar = {
        "fgls": Traits(weights=("frequency", "sampling"), least_squares="transformed")
    }
    type: Literal["fgls"]


class Prais(EstimatorOptions):
    TRAITS: ClassVar = {"prais": Traits(weights=(), panel="time", least_squares="transformed")}
    type: Literal["prais"]


class Curve(EstimatorOptions):
    TRAITS: ClassVar = {"nls": Traits(analyses=("combine", "test", "leave_one_out"))}
    type: Literal["nls"]
    start: dict[ColumnName, float] = Field(min_length=1)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.start)


class Deming(EstimatorOptions):
    """`ratio` is the outcome's error variance over the regressor's."""

    TRAITS: ClassVar = {
        "deming": Traits(errors=(*SANDWICHES, "cr3", "bootstrap"), analyses=OF_COEFFICIENTS)
    }
    type: Literal["deming"]
    ratio: Positive = 1.0


class Meta(EstimatorOptions):
    """`label` names each study in the forest plot."""

    TRAITS: ClassVar = {
        "meta": Traits(
            weights=(),
            errors=("iid", "robust", "hc0", "hc1", "hc2", "hc3", "cluster", "cr2", "cr3", "wild"),
            analyses=("combine", "test", "slope", "predict", "leave_one_out"),
            least_squares="transformed",
        )
    }
    type: Literal["meta"]
    std_error: Expression
    effects: Literal["fixed", "random"] = "random"
    label: ColumnName | None = None

    @property
    def expressions(self) -> tuple[str, ...]:
        return (self.std_error,)


Design = Penalised | Selection | Weighting | Matching | Discontinuity
ErrorModel = FeasibleGls | Prais | Curve | Deming | Meta
