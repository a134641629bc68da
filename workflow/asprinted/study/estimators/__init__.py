"""The table of estimators."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from asprinted.study.estimators.designs import Design, ErrorModel
from asprinted.study.estimators.likelihood import Likelihood
from asprinted.study.estimators.linear import Linear
from asprinted.study.fields import name_alone

Estimator = Annotated[
    Linear | Likelihood | Design | ErrorModel,
    Field(discriminator="type"),
    BeforeValidator(name_alone),
]
