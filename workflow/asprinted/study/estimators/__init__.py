"""The table of estimators."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from asprinted.study.estimators.linear import Linear
from asprinted.study.fields import name_alone

Estimator = Annotated[
    Linear,
    Field(discriminator="type"),
    BeforeValidator(name_alone),
]
