"""What each error allows for is said once, and holds for whatever is built on a fit."""

import numpy as np
import pandas as pd
import pytest

from asprinted.analyses.fitted_model import FittedModel
from asprinted.analyses.stacked import stacked_row
from support import firms, fit

PANEL = {"unit": "firm", "time": "year"}


@pytest.mark.parametrize(
    ("keys", "ways"),
    [
        ({"se": "robust"}, []),
        ({"se": "robust", "convention": "xtreg"}, [["firm"]]),
        ({"se": "hc1", "convention": "xtreg"}, []),
        ({"se": {"type": "cluster", "by": ["firm", "year"]}}, [["firm"], ["year"]]),
        ({"se": {"type": "wild", "by": "state"}}, [["state"]]),
        ({"se": {"type": "survey", "strata": "state", "psu": "firm"}}, [["state", "firm"]]),
        ({"se": {"type": "bootstrap", "block": 2}}, []),
    ],
    ids=str,
)
def test_an_error_and_its_sandwich_cluster_on_the_same_columns(keys, ways):
    found = fit(firms(), "y ~ x | firm", panel=PANEL, **keys)
    assert [list(map(str, way)) for way in found.dependence().clusters] == ways
    assert found.dependence(found.sandwich()) == found.dependence()


def test_under_a_block_bootstrap_a_stacked_test_holds_its_size_against_common_shocks():
    rng, periods, units = np.random.default_rng(0), 80, 15
    year, firm = np.repeat(np.arange(periods), units), np.tile(np.arange(units), periods)
    rejected = 0
    for _ in range(200):
        x, y = rng.normal(size=(2, periods))[:, year] + 0.3 * rng.normal(size=(2, len(year)))
        frame = pd.DataFrame({"firm": firm, "year": year, "x": x, "y": y})
        found = fit(frame, "y ~ x", panel=PANEL, se={"type": "bootstrap", "block": 3})
        influence = FittedModel(found).of_coefficient("x").influence()
        rejected += stacked_row(found, found.coef[1], influence)["p_value"] < 0.05
    # Newey-West within units rejects over half of these.
    assert 2 <= rejected <= 22
