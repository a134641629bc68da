"""Summary statistics of the variables that a study's models use."""

from collections.abc import Iterable

import numpy as np

from asprinted.data.dataset import Dataset
from asprinted.language.summaries import SUMMARY, Grouped
from asprinted.language.values import aligned, finite
from asprinted.records import DataSummary

OF_NUMBERS = ("mean", "sd", "min", "median", "max")


def summarise_data(data: Dataset, names: Iterable[str]) -> DataSummary:
    scope, numbers = data.scope(), {}
    for name in names:
        if name not in data.frame.columns:
            continue  # The model that names it reports the mistake.
        (values,), levels = aligned([scope.column(name)])
        grouped = Grouped(values, scope.groups)
        with np.errstate(all="ignore"):
            wanted = OF_NUMBERS if levels is None else ("ndistinct",)
            found = {
                statistic: float(finite(SUMMARY[statistic](grouped))[0]) for statistic in wanted
            }
        count = len(grouped.values)
        numbers[name] = {"nobs": count, "missing": len(values) - count, **found}
    return DataSummary(numbers=numbers, facts=data.facts)
