"""How a model's prediction depends on its linear indices. Effects are written once on this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from asprinted.arrays import Array
from asprinted.formula.tree import Node
from asprinted.model.design_matrix import Column


class Derivatives(NamedTuple):
    """The value of a function of m indices in each row, with its derivatives `first[j]` and
    `second[j][l]` by them.
    """

    value: Array
    first: Sequence[Array]
    second: Sequence[Sequence[Array]]


Curve: TypeAlias = Callable[[Sequence[Array]], Derivatives]


@dataclass(frozen=True)
class Index:
    """A linear index: `columns` times the coefficients from `start` on, plus the `offset`."""

    columns: tuple[Column, ...]
    start: int = 0
    offset: Node | None = None

    @property
    def places(self) -> slice:
        """The places of its coefficients among all of the model's."""
        return slice(self.start, self.start + len(self.columns))


@dataclass(frozen=True)
class Response:
    """What a model predicts, as a `curve` of its linear `indices`.

    `level` names the category whose probability this is, if the outcome has several.
    """

    indices: tuple[Index, ...]
    curve: Curve
    level: str = ""


def identity(indices: Sequence[Array]) -> Derivatives:
    """Predict the index itself, as a linear model does."""
    (index,) = indices
    return Derivatives(index, [np.ones_like(index)], [[np.zeros_like(index)]])


def exponential(indices: Sequence[Array]) -> Derivatives:
    """Predict the exponential of the index, as a model of counts does."""
    mean = np.exp(indices[0])
    return Derivatives(mean, [mean], [[mean]])
