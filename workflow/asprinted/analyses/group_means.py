"""The outcome's mean and SD in a model's control group, and in its treated group."""

import numpy as np

from asprinted.arrays import Array
from asprinted.columns.values import Groups, is_binary
from asprinted.columns.weighted import Grouped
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
    if is_categorical(part, sample):
        present = levels(part.node, sample)
        names = list(map(level_name, present))
        reference = present[0 if part.reference is None else names.index(part.reference)]
        groups = ("control", "treated") if len(present) == 2 else ("control",)
    elif is_binary(sample.values(part.node)):
        reference, groups = 0.0, ("control", "treated")
    else:
        return {}
    arms = Groups(np.asarray(sample.values(part.node) != reference, np.intp), 2)
    grouped = Grouped(outcome, arms, sample.weights, sample.freq_weights is not None)
    found = {"mean": grouped.mean(), "sd": grouped.sd()}
    return {
        f"{group}_{name}": float(values[arm])
        for arm, group in enumerate(groups)
        for name, values in found.items()
    }
