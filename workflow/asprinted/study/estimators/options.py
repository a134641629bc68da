"""What the options of every estimator have in common."""

from typing import ClassVar

from asprinted.errors import UserError, listing
from asprinted.study.fields import Options


class EstimatorOptions(Options):
    """`module` is in `asprinted.estimators`, has `estimate(problem) -> Fit`, and loads on use.

    `errors` and `analyses` list those that have a meaning for it, where not all do.
    """

    module: ClassVar[str]
    errors: ClassVar[tuple[str, ...] | None] = None
    analyses: ClassVar[tuple[str, ...] | None] = None
    type: str

    @property
    def expressions(self) -> tuple[str, ...]:
        """What a row needs a value for, beside the formula."""
        return ()

    @property
    def parameters(self) -> tuple[str, ...]:
        """Its terms, where they are not the formula's. One of them may be the `treatment`."""
        return ()

    def check_error(self, kind: str) -> None:
        if self.errors is not None and kind not in self.errors:
            cause = f"{kind} errors are not valid for {self.type}"
            raise UserError(cause, f"Choose from: {listing(self.errors, 20)}.", about=kind)

    def check_analysis(self, kind: str) -> None:
        if self.analyses is not None and kind not in self.analyses:
            cause = f"the analysis is not defined for {self.type}"
            advice = f"Ask for {kind} on a model fitted by ols, or for: {listing(self.analyses)}."
            raise UserError(cause, advice, about=kind)
