"""Summary statistics of the variables that a study's models use."""

from collections.abc import Iterable, Sequence

import numpy as np

from asprinted.analyses.nesting import groupings
from asprinted.arrays import in_parallel
from asprinted.columns.values import aligned, finite
from asprinted.columns.weighted import SUMMARY, Grouped
from asprinted.data.dataset import Dataset
from asprinted.formula.terms import Formula
from asprinted.records import DataSummary, Statistics

OF_NUMBERS = ("mean", "sd", "min", "median", "max")


def summarise_data(
    data: Dataset, names: Iterable[str], right_sides: Sequence[Formula] = ()
) -> DataSummary:
    """Count and summarise each of the named columns, without weights, over the whole data set."""
    scope = data.scope()
    groups = scope.groups
    # The model that names a column which is not there reports the mistake.
    present = [name for name in names if name in data.frame.columns]

    def summarise(name: str) -> Statistics:
        (values,), levels = aligned([scope.column(name)])
        grouped = Grouped(values, groups)
        with np.errstate(all="ignore"):
            wanted = OF_NUMBERS if levels is None else ("ndistinct",)
            found = {kind: float(finite(SUMMARY[kind](grouped))[0]) for kind in wanted}
        return {"nobs": len(grouped.values), "missing": len(values) - len(grouped.values), **found}

    numbers = dict(zip(present, in_parallel(summarise, present), strict=True))
    return DataSummary(numbers=numbers, facts=data.facts, groupings=groupings(data, right_sides))
