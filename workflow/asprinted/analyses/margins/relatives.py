"""Columns of the data that are another's square or product, which no formula shows."""

import numpy as np

from asprinted.analyses.margins.averages import Averages
from asprinted.arrays import Array
from asprinted.formula.tree import Name, Node

ROWS = 2_000
# Such columns are often stored in single precision.
SAME = 1e-13


def hidden_relative(averages: Averages, source: Node) -> str | None:
    """Words for a regressor that must move with `source`, though a slope holds it still."""
    sample = averages.sample
    step = max(1, len(sample) // ROWS)
    values = {
        node: found
        for node, level in averages.factors
        if level is None and isinstance(node, Name)
        if isinstance(found := sample.values(node), np.ndarray)
    }
    if (own := values.pop(source, None) if isinstance(source, Name) else None) is None:
        return None
    for node, other in values.items():
        x, y = own[::step], other[::step]
        if _proportional(y, x):
            continue
        for power in (2, 3):
            if _proportional(y, x**power) and _proportional(other, own**power):
                return f"{node} is a power of {source}; write it as I({source}^{power})"
        for partner, third in values.items():
            z = third[::step]
            likely = _proportional(y, x * z) and not _proportional(y, z)
            if likely and _proportional(other, own * third):
                return f"{node} is an interaction; write it as {source}:{partner}"
    return None


def _proportional(left: Array, right: Array) -> bool:
    sizes = float(left @ left) * float(right @ right)
    return 0 < sizes < np.inf and float(left @ right) ** 2 > (1 - SAME) * sizes
