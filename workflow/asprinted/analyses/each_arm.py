"""An analysis of one effect, run for each of a treatment's arms."""

from collections.abc import Callable

from asprinted.analyses.arms import across_arms
from asprinted.analyses.fitted_model import FittedModel
from asprinted.errors import UserError
from asprinted.records import Finding

# What comes unasked is repeated for no more than these.
MOST_ARMS = 12


def for_each_arm(model: FittedModel, analysis: Callable[[FittedModel], Finding]) -> Finding:
    """Run an analysis for each of the treatment's arms, and join the findings.

    An arm for which it fails leaves a note, so long as another has a finding.
    """
    found, failures = {}, {}
    for arm in model.estimands:
        try:
            found[arm] = analysis(model.following(arm))
        except UserError as error:
            failures[arm] = error
    if not found:
        raise next(iter(failures.values()))
    return across_arms(found, {arm: error.cause for arm, error in failures.items()})
