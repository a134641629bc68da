"""The outcome's mean and SD in a model's control group, and in its treated group."""

import math

import numpy as np

from asprinted.analyses.statistics import sample_variance
from asprinted.arrays import Array
from asprinted.columns.values import is_binary
from asprinted.formula.tree import level_name
from asprinted.model.design_matrix import is_categorical, levels
from asprinted.model.sample import Sample
from asprinted.model.spec import Spec
from asprinted.records import Statistics


def group_means(spec: Spec, sample: Sample, outcome: Array) -> Statistics:
    """Give the weighted mean and SD of `outcome` (n,) in the treatment's reference arm, and in the
    other arm if there is just one. A treatment that is not 0/1 or a category has no arms.
    """
    treatment = spec.treatment
    if treatment is None or len(treatment.parts) > 1 or spec.estimator.parameters:
        return {}
    (part,) = treatment.parts
    values = sample.values(part.node)
    if is_categorical(part, sample):
        present = levels(part.node, sample)
        names = list(map(level_name, present))
        reference = present[0 if part.reference is None else names.index(part.reference)]
        is_control = np.asarray(values == reference)
        groups = {"control": is_control} | ({"treated": ~is_control} if len(present) == 2 else {})
    elif is_binary(values):
        groups = {"control": np.asarray(values == 0), "treated": np.asarray(values == 1)}
    else:
        return {}
    found = {}
    for group, is_member in groups.items():
        if len(rows := np.flatnonzero(is_member)):
            weights = None if sample.weights is None else sample.weights[rows]
            found[f"{group}_mean"] = float(np.average(outcome[rows], weights=weights))
            found[f"{group}_sd"] = math.sqrt(sample_variance(sample, outcome, rows))
    return found
