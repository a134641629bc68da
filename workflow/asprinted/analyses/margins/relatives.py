"""Columns of the data that are another's square or product, which no formula shows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import is_text
from asprinted.formula.tree import Name, Node
from asprinted.model.fit import Fit
from asprinted.model.sample import Sample
from asprinted.model.scores import squared_rows

ROWS = 2_000
# Such columns are often stored in single precision.
SAME = 1e-13
# A mean below this share of a column's size is zero, to single precision.
CENTRED = 1e-6


class Relative(NamedTuple):
    """A regressor that is a variable times another factor, with `words` that say so.

    Where that factor `is_centred`, the regressor adds nothing to a linear model's average slope.
    """

    words: str
    is_centred: bool


def hidden_relatives(fit: Fit, source: Node, candidates: tuple[str, ...] = ()) -> list[Relative]:
    """List the regressors that must move with `source`, though a slope holds them still.

    The other factor of a product is sought among the fit's own columns. A grid gives all of its
    columns as `candidates`, so that d_age is known in a specification that leaves out age.
    """
    if not isinstance(source, Name):
        return []
    sample, among = fit.sample.origin or fit.sample, candidates or tuple(_plain_columns(fit))
    key = ("relatives", source.name, among)
    found = sample.memo(key, lambda: dict(_relatives(sample, source, among)))
    return [found[name] for name in _plain_columns(fit) if name in found] if found else []


def _plain_columns(fit: Fit) -> list[str]:
    """The columns of the data that enter the fit's terms as they are, in any of its equations."""
    indices = (index for response in fit.responses for index in response.indices)
    columns = [*fit.problem.regressors, *(column for index in indices for column in index.columns)]
    nodes = (node for column in columns for node, _ in column.factors)
    return list(dict.fromkeys(node.name for node in nodes if isinstance(node, Name)))


def _relatives(
    sample: Sample, source: Name, among: tuple[str, ...]
) -> Iterator[tuple[str, Relative]]:
    """Each of the columns `among` that is a power of `source` or a product of it.

    Pairs are screened on some of the rows, and then confirmed on all.
    """
    if is_text(own := sample.values(source)):
        return
    step = max(1, len(sample) // ROWS)
    every = ((name, sample.values(Name(name))) for name in among if name != source.name)
    some = {name: values[::step].copy() for name, values in every if not is_text(values)}
    if not some:
        return
    names, x, others = list(some), own[::step], np.array(list(some.values()))
    # The factors by which `source` may have been multiplied: itself, its square, or another column.
    with np.errstate(over="ignore", invalid="ignore"):
        products = x * np.vstack([x, x**2, others])
    likely = _proportional(others, products) & ~_proportional(others, x[None])
    likely[:, 2:] &= ~_proportional(others, others)
    for place in np.flatnonzero(likely.any(axis=1)):
        node = Name(names[place])
        for at in np.flatnonzero(likely[place]):
            if at < 2:
                factor, words = own ** (at + 1), f"a power of {source}; write it as"
                words += f" I({source}^{at + 2})"
            else:
                partner = Name(names[at - 2])
                factor = sample.numbers(partner)
                words = f"an interaction; write it as {source}:{partner}"
            if _proportional(sample.numbers(node)[None], (own * factor)[None]).item():
                is_centred = abs(sample.mean(factor)) <= CENTRED * sample.mean(abs(factor))
                yield node.name, Relative(f"{node} is {words}", is_centred)
                break


def _proportional(left: Array, right: Array) -> Array:
    """Whether each row of `left` (a, n) is a multiple of each row of `right` (b, n), as (a, b)."""
    with np.errstate(all="ignore"):
        sizes = np.outer(squared_rows(left), squared_rows(right))
        return np.asarray((sizes > 0) & ((left @ right.T) ** 2 > (1 - SAME) * sizes))
