"""The table of estimators."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from asprinted.study.estimators.likelihood import Likelihood
from asprinted.study.estimators.linear import Linear
from asprinted.study.fields import name_alone

Estimator = Annotated[
    Linear | Likelihood,
    Field(discriminator="type"),
    BeforeValidator(name_alone),
]
