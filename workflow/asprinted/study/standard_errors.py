"""The kinds of standard error: their options, and the traits that other code asks them for."""

from typing import Annotated, ClassVar, Literal, NamedTuple, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from asprinted.errors import UserError
from asprinted.formula.tree import Name, Node
from asprinted.study.fields import ColumnName, Draws, Many, Options, Some, name_alone

OneColumn = Annotated[Some[ColumnName], Field(max_length=1)]
# One way of clustering: a cluster is each combination of these keys, as in `sample.groups(*way)`.
Way: TypeAlias = tuple[Node, ...]


class Dependence(NamedTuple):
    """The correlation between rows that a standard error allows for. By default there is none.

    clusters  the ways of clustering. A survey's one way is its units within their strata
    serial    whether rows that are near in time may be correlated
    spatial   whether rows that are near in space may be correlated
    """

    clusters: tuple[Way, ...] = ()
    serial: bool = False
    spatial: bool = False


class ErrorOptions(Options):
    """What every kind of standard error has. The traits here are those of independent rows."""

    # Whether each of its draws fits the model again.
    refits: ClassVar[bool] = False
    # Whether its tests may refer to another distribution than the convention's.
    takes_distribution: ClassVar[bool] = False
    type: str
    name: str | None = None
    small: bool | None = None
    distribution: Literal["normal", "t"] | None = None

    @model_validator(mode="after")
    def _distribution_applies(self) -> Self:
        if self.distribution and not self.takes_distribution:
            cause = f"the error '{self.type}' has a distribution of its own"
            raise UserError(cause, "Remove `distribution`.", about="distribution")
        return self

    @property
    def label(self) -> str:
        """The error's name in addresses: its own `name`, or else its type."""
        return self.name or self.type

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a row needs to be in the sample."""
        return ()

    @property
    def dependence(self) -> Dependence:
        """The dependence that the options declare. `Fit.dependence` adds the convention's."""
        return Dependence()

    @property
    def resamples(self) -> int:
        """The number of random draws that it asks for, which is zero for a formula."""
        return 0

    @property
    def is_classical(self) -> bool:
        """Whether it assumes that all rows have one variance."""
        return False

    @property
    def follows_convention(self) -> bool:
        """Whether the convention chooses its method, and not only its factor."""
        return False

    @property
    def names_its_factor(self) -> bool:
        """Whether forcing or dropping its small-sample factor makes it an error of another name."""
        return False

    @property
    def is_separable(self) -> bool:
        """Whether one coefficient's variance can be had without the others'."""
        return False

    def as_sandwich(self) -> "StandardError":
        """The error that allows for the same dependence and needs only scores and a bread.

        A sandwich returns itself. `Fit.sandwich` also knows when `robust` needs a leverage.
        """
        raise NotImplementedError

    def in_panel(self, unit: str | None, time: str | None) -> Self:
        """A copy in which the model's `panel` fills in a `time` or `unit` that was left out."""
        return self


class Independent(ErrorOptions):
    """The classical and the heteroskedasticity-robust errors, which take rows to be independent."""

    takes_distribution = True
    type: Literal["iid", "robust", "hc0", "hc1", "hc2", "hc3"]

    @property
    def names_its_factor(self) -> bool:
        return self.type in ("hc0", "hc1")

    @property
    def is_classical(self) -> bool:
        return self.type == "iid"

    @property
    def follows_convention(self) -> bool:
        return self.type == "robust"

    @property
    def is_separable(self) -> bool:
        return True

    def as_sandwich(self) -> "StandardError":
        if self.type in ("robust", "hc0", "hc1"):
            return self
        return self.model_copy(update={"type": "hc1", "name": None})


class ByClusters(ErrorOptions):
    """What the errors share that cluster on the columns in `by`."""

    by: Many[ColumnName]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.by

    @property
    def dependence(self) -> Dependence:
        return Dependence(tuple((Name(name),) for name in dict.fromkeys(self.by)))

    def as_sandwich(self) -> "StandardError":
        return Cluster(type="cluster", by=self.by, small=self.small)


class Cluster(ByClusters):
    """Cluster-robust errors, in one way or several."""

    takes_distribution = True
    type: Literal["cluster"]
    by: Annotated[Some[ColumnName], Field(max_length=6)]

    @property
    def is_separable(self) -> bool:
        return len(self.by) == 1

    def as_sandwich(self) -> Self:
        return self


class FewClusters(ByClusters):
    """The CR2 and CR3 errors, which are made for few clusters."""

    type: Literal["cr2", "cr3"]
    by: OneColumn


class Wild(ByClusters):
    """The wild cluster bootstrap."""

    type: Literal["wild"]
    by: OneColumn
    reps: Draws = 9999
    draws: Literal["rademacher", "webb"] = "rademacher"

    @property
    def resamples(self) -> int:
        return self.reps


class Hac(ErrorOptions):
    """Newey-West or Driscoll-Kraay errors, which allow for correlation over time."""

    type: Literal["hac", "driscoll_kraay"]
    time: ColumnName | None = None
    unit: ColumnName | None = None
    lags: int | None = Field(default=None, ge=0, le=1_000_000)
    prewhite: bool | None = None

    @property
    def sums_periods(self) -> bool:
        """Whether the rows of one period may be correlated too, as Driscoll and Kraay allow."""
        return self.type == "driscoll_kraay"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.time, self.unit]))

    @property
    def dependence(self) -> Dependence:
        return Dependence(serial=True)

    def as_sandwich(self) -> Self:
        return self

    def in_panel(self, unit: str | None, time: str | None) -> Self:
        return self.model_copy(update={"unit": self.unit or unit, "time": self.time or time})


class Conley(ErrorOptions):
    """Conley's errors, which allow for correlation between rows within `km` of each other."""

    type: Literal["conley"]
    lat: ColumnName
    lon: ColumnName
    km: float = Field(gt=0)

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.lat, self.lon)

    @property
    def dependence(self) -> Dependence:
        return Dependence(spatial=True)

    def as_sandwich(self) -> Self:
        return self


class Survey(ErrorOptions):
    """The linearised errors of a survey with strata, sampling units and a finite population."""

    type: Literal["survey"]
    strata: ColumnName | None = None
    psu: ColumnName | None = None
    fpc: ColumnName | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.strata, self.psu, self.fpc]))

    @property
    def dependence(self) -> Dependence:
        if not self.psu:
            return Dependence()
        return Dependence((tuple(Name(name) for name in (self.strata, self.psu) if name),))

    def as_sandwich(self) -> Self:
        return self


class Bootstrap(ByClusters):
    """The bootstrap of rows, of the clusters in `by`, or of blocks of periods."""

    refits = True
    type: Literal["bootstrap"]
    reps: Draws = 2000
    by: Annotated[Many[ColumnName], Field(max_length=1)] = ()
    block: int | None = Field(None, ge=1)
    time: ColumnName | None = None

    @model_validator(mode="after")
    def _one_scheme(self) -> Self:
        if (self.by and self.block) or (self.time and not self.block):
            advice = "Give `by` for clusters, or `block` and `time` for a series."
            raise UserError("the bootstrap draws rows, clusters or blocks of periods", advice)
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.time,) if self.time else self.by

    @property
    def dependence(self) -> Dependence:
        return Dependence(serial=True) if self.block else super().dependence

    @property
    def resamples(self) -> int:
        return self.reps

    def as_sandwich(self) -> "StandardError":
        if self.block:
            # A block holds every unit's rows, and rows j periods apart share 1 − j/block of them.
            lags = self.block - 1
            return Hac(type="driscoll_kraay", time=self.time, lags=lags, small=self.small)
        return super().as_sandwich() if self.by else Independent(type="hc1", small=self.small)

    def in_panel(self, unit: str | None, time: str | None) -> Self:
        return self.model_copy(update={"time": self.time or time}) if self.block else self


StandardError = Annotated[
    Independent | Cluster | FewClusters | Wild | Hac | Conley | Survey | Bootstrap,
    Field(discriminator="type"),
    BeforeValidator(name_alone),
]
