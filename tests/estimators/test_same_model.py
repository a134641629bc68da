"""Two ways of writing one model give one answer."""

import numpy as np
import pytest

from pairings import FRAME
from support import coefficients, run_model


def test_a_category_is_kept_from_the_penalty_under_either_name():
    """So large a penalty removes x, and leaves least squares on what is kept."""
    plain = coefficients(FRAME, "y ~ C(kind)").estimate
    for keep in ("kind", "C(kind)"):
        estimator = {"type": "lasso", "penalty": 100, "keep": keep}
        shrunk = coefficients(FRAME, "y ~ x + C(kind)", estimator=estimator).estimate
        assert dict(shrunk) == pytest.approx(dict(plain) | {"x": 0})


def test_an_outcome_of_yes_and_no_is_one_of_ones_and_zeros():
    words = FRAME.assign(hit=np.where(FRAME.hit, "yes", "no"))
    ours, coded = (run_model(f, formula="hit ~ x", estimator="logit") for f in (words, FRAME))
    at = ("m", "coef", "robust", "x", "estimate")
    assert ours.number(*at) == pytest.approx(coded.number(*at))


def test_rows_that_a_term_and_an_effect_separate_together_are_as_good_as_absent():
    """`early` equals one year's dummy, but for some rows without visits in other years."""
    separated = (FRAME.visits == 0) & (FRAME.year > 2006)
    frame = FRAME.assign(early=1 * ((FRAME.year == 2001) | separated))
    assert separated.any()
    ours = coefficients(frame, "visits ~ x + early | year", estimator="poisson").loc["x"]
    theirs = coefficients(frame[~separated], "visits ~ x | year", estimator="poisson").loc["x"]
    assert (ours.estimate, ours.std_error) == pytest.approx((theirs.estimate, theirs.std_error))
