"""Matching's error equals Stata's, and is also held to the spread of its estimates."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from support import coefficients

SAMPLES, ROWS = 300, 600


@pytest.mark.slow
@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_the_error_is_the_spread_of_the_estimate_over_samples(estimand):
    rng, found = np.random.default_rng(0), []
    estimator = {"type": "matching", "estimand": estimand}
    for _ in range(SAMPLES):
        x, z = rng.uniform(-1, 1, (2, ROWS))
        on = 1 * (rng.random(ROWS) < expit(x + z))
        # x − z moves the outcome and not the score, so estimating the score lowers the variance.
        y = on * (1 + x) + 3 * (x - z) + rng.normal(size=ROWS)
        frame = pd.DataFrame({"y": y, "on": on, "x": x, "z": z})
        row = coefficients(frame, "y ~ on + x + z", treatment="on", estimator=estimator).loc["on"]
        found.append((row.estimate, row.std_error))
    estimates, errors = np.transpose(found)
    # Three standard deviations of a simulated spread.
    allowed = 3 / (2 * SAMPLES) ** 0.5
    assert np.mean(errors**2) ** 0.5 == pytest.approx(estimates.std(ddof=1), rel=allowed)
