"""What the options of every estimator have in common."""

from typing import ClassVar

from asprinted.study.fields import Keys


class EstimatorKeys(Keys):
    """`module` is in `asprinted.estimators`, has `estimate(problem) -> Fit`, and loads on use."""

    module: ClassVar[str]
    type: str

    @property
    def expressions(self) -> tuple[str, ...]:
        """What a row needs a value for, beside the formula."""
        return ()
