"""Which of a model's absorbed effects are the units, and which the periods."""

import itertools
from typing import NamedTuple

import numpy as np

from asprinted.analyses.fitted_model import FittedModel
from asprinted.arrays import Array
from asprinted.columns.values import Groups
from asprinted.formula.tree import Name, Node


class TwoWay(NamedTuple):
    units: Groups
    periods: Groups
    time: Node


def rising_in_time(model: FittedModel, values: Array) -> list[TwoWay]:
    """The readings of the effects under which `values` never falls within a unit.

    A treatment that is adopted for good does so, and so does the time since an event.
    """
    panel, effects, sample = model.spec.panel, model.spec.formula.effects, model.sample
    nodes = dict.fromkeys(node for effect in effects for node in effect.groups)
    pairs = [
        (unit, time)
        for unit, time in itertools.permutations(nodes, 2)
        if any(effect.groups == (unit,) for effect in effects)
        and (not panel.time or time == Name(panel.time))
    ]
    pairs = [pair for pair in pairs if panel.unit and pair[0] == Name(panel.unit)] or pairs
    found = [TwoWay(sample.groups(unit), sample.groups(time), time) for unit, time in pairs]
    return sorted((way for way in found if _rises(way, values)), key=lambda way: way.units.count)


def _rises(way: TwoWay, values: Array) -> bool:
    cells = way.units.codes * way.periods.count + way.periods.codes
    order = np.argsort(cells, kind="stable")
    steps, same_unit = np.diff(values[order]), np.diff(way.units.codes[order]) == 0
    falls = (steps[same_unit] < 0).any() or steps[np.diff(cells[order]) == 0].any()
    return bool(not falls and steps[same_unit].any())
