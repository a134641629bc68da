"""How far a simulated figure moves from one run of the draws to the next."""

import math
from statistics import NormalDist

from asprinted.numbers import Address, Numbers
from asprinted.study.analyses.diagnostics import Permutation
from asprinted.study.study import Study

# Three standard deviations of the difference between two runs.
REACH = 3 * math.sqrt(2)


def simulation_margin(study: Study, numbers: Numbers, at: Address) -> float:
    """Give how far a simulated figure may lie from the paper's by chance, or zero if no draw
    touches it. The paper is taken to have as many draws as we do.
    """
    if at.analysis == "family" and at.statistic == "romano_wolf":
        share = numbers[at]
        return (
            REACH * math.sqrt(share * (1 - share) / study.families[at.model].reps)
            if share > 0
            else 0.0
        )
    model = study.models.get(at.model)
    if model is None or at.analysis == "fit":
        return 0.0

    def ours(statistic: str) -> float:
        return numbers.get(at._replace(statistic=statistic), math.nan)

    analysis = next((item for item in model.analyses if item.label == at.analysis), None)
    usual = analysis.se if analysis and analysis.se else model.se[0]
    se = next((se for se in model.se if se.label == at.se), usual)
    if isinstance(analysis, Permutation):
        reps, has_drawn_error = analysis.reps or ours("reps"), False
    else:
        reps, has_drawn_error = se.resamples, se.refits
    if not reps:
        return 0.0
    normal, tail = NormalDist(), (1 - study.level) / 2
    relative, size = 1 / math.sqrt(2 * reps), abs(ours("statistic"))
    quantile = (
        math.sqrt(tail * (1 - tail) / reps) / normal.pdf(normal.inv_cdf(tail)) * ours("std_error")
    )
    spread = {"conf_low": quantile, "conf_high": quantile}
    if has_drawn_error:
        spread |= {"std_error": relative * ours("std_error"), "statistic": relative * size}
        spread["p_value"] = 2 * normal.pdf(size) * size * relative
    else:
        spread["p_value"] = math.sqrt(ours("p_value") * (1 - ours("p_value")) / reps)
    margin = REACH * spread.get(at.statistic, 0.0)
    return margin if math.isfinite(margin) else 0.0
