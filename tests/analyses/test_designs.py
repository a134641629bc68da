"""Designs whose answers are known by construction."""

import numpy as np
import pandas as pd
import pytest

from asprinted.analyses.coefficients import model_result
from findings import finding
from support import firms, fit


def test_two_cohorts_have_the_weights_of_de_chaisemartin_and_dhaultfoeuille():
    frame = pd.DataFrame({"unit": np.repeat(range(4), 3), "year": [1, 2, 3] * 4})
    frame["d"] = 1 * (frame.year >= 2 + frame.unit % 2)
    frame["y"] = frame.unit + frame.year**2 + frame.d * np.where(frame.year == 2, 1 + frame.unit, 9)
    keys = {"treatment": "d", "panel": {"unit": "unit", "time": "year"}}
    found = model_result(fit(frame, "y ~ d | unit + year", **keys)).findings
    weights = found["negative_weights"].numbers["d"]
    assert [weights["share_negative"], weights["sum_negative"]] == pytest.approx([1 / 3, -0.5])
    assert found["sun_abraham"].numbers["sun_abraham"]["estimate"] == pytest.approx(2)


def test_manskis_bounds():
    frame = pd.DataFrame({"d": [1, 1, 1, 0, 0], "y": [1, 1, 0, 1, 0]})
    ends = finding(frame, "y ~ d", "bounds", treatment="d").numbers
    assert [row["estimate"] for row in ends.values()] == pytest.approx([-0.4, 0.6])


def adopters():
    frame = firms(seed=1, units=48)
    start = np.array([2003, 2005, 2006, 3000])[frame.firm % 4]
    frame = frame.assign(start=start, on=1 * (frame.year >= start))
    # Only firms seen in the year of adoption have a cohort that the treatment alone reveals.
    seen = ((frame.year == start) | (start == 3000)).groupby(frame.firm).transform("any")
    return frame[seen]


def test_sun_abraham_equals_fixest():
    """feols(y ~ x + sunab(start, year) | firm + year, cluster = ~firm), with agg = "att"."""
    keys = {"treatment": "on", "se": {"type": "cluster", "by": "firm"}}
    found = model_result(fit(adopters(), "y ~ on + x | firm + year", **keys)).findings
    row = found["sun_abraham"].numbers["sun_abraham"]
    assert [row["estimate"], row["std_error"]] == pytest.approx([-0.0303520665, 0.6515294259])
