"""Whether the instruments agree with one another."""

import numpy as np
from scipy import special

from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.headings import TEST
from asprinted.analyses.iv.instruments import moment_variance, need_instruments
from asprinted.errors import UserError
from asprinted.estimators.linear import least_squares
from asprinted.estimators.linear.liml_gmm import bases
from asprinted.model.scores import QRScores
from asprinted.records import Finding, NumberTable
from asprinted.study.analyses.iv import Identification
from asprinted.wording import p_is


def run(model: FittedModel, options: Identification) -> Finding:
    """Sargan's N·R² under iid errors, and otherwise Hansen's J, both from the 2SLS residuals."""
    need_instruments(model)
    fit = least_squares.estimate(model.fit.problem)
    _, extra = bases(fit)
    count = extra.shape[1]
    if not count:
        raise UserError(
            "the model is exactly identified",
            "The test needs more instruments than endogenous terms.",
        )
    assert isinstance(fit.scores, QRScores)
    moments, variance = (
        extra.T @ fit.scores.resid_coords,
        moment_variance(fit, extra, fit.scores.resid_coords),
    )
    spectrum = np.linalg.eigvalsh(np.nan_to_num(variance))
    if (
        not spectrum[0] > 1e-12 * spectrum[-1]
        or min(model.inference.clusters, default=count + 1) <= count
    ):
        raise UserError(
            "there are too few clusters for so many instruments", "Use fewer instruments."
        )
    size = float(moments @ np.linalg.solve(variance, moments))
    p_value = float(special.chdtrc(count, size))
    name = "Sargan's test" if model.spec.se[0].is_classical else "Hansen's J"
    reading = (
        "The instruments disagree, so some may be invalid, or the effect may vary"
        if p_value < model.alpha
        else "The instruments agree, which does not show that they are valid"
    )
    return Finding(
        title="Overidentification",
        sentence=f"{reading} ({p_is(p_value)}).",
        numbers={"": {"statistic": size, "df": count, "p_value": p_value}},
        needs_look=p_value < model.alpha,
        tables=(NumberTable(rows={"": name}, columns=TEST),),
    )
