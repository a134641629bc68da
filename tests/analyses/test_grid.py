import math

import numpy as np
import pytest

from support import coefficients, firms, refusal, run_study

ERRORS = ["robust", "hc3", {"type": "cluster", "by": "firm"}, {"type": "bootstrap", "reps": 50}]
SUBSETS = {"all": None, "late": "year > 2004"}


def grid(frame, **keys):
    model = {"formula": "y ~ x + z", "treatment": "x", "se": ERRORS}
    study = {"data": {"d": {"file": "data/d.csv"}}, "models": {"m": model}}
    return run_study({**study, "grids": {"g": {"like": "m", **keys}}}, d=frame).grids["g"]


def test_a_grid_equals_its_members_fitted_alone():
    frame = firms()
    frame.loc[::9, "d"] = np.nan
    controls = {"any_of": ["z", "d", "kind", "z2"]}
    rows = grid(frame, vary={"outcome": ["y", "log(w)"], "controls": controls, "subset": SUBSETS})
    assert len(rows) == 2 * 16 * 2 * len(ERRORS)
    for index, row in list(enumerate(rows))[::7]:
        formula = f"{row.outcome} ~ x + {row.controls or 1}"
        alone = coefficients(frame, formula, subset=SUBSETS[row.subset], se=ERRORS[index % 4]).loc[
            "x"
        ]
        assert (row.estimate, row.std_error, row.conf_low) == pytest.approx(
            (alone.estimate, alone.std_error, alone.conf_low), rel=1e-9
        )


def test_a_cell_that_cannot_be_fitted_keeps_its_row():
    rows = grid(firms(), vary={"subset": {"all": None, "none": "year > 3000"}})
    assert [math.isnan(row.estimate) for row in rows] == [False] * 4 + [True] * 4
    assert "no rows" in rows[-1].note


def test_common_sample_and_exclusions():
    frame = firms()
    frame.loc[:9, "d"] = np.nan
    vary = {"controls": {"any_of": ["z", "d"]}}
    rows = grid(frame, vary=vary, sample="common", exclude={"controls": ["z", "d"]})
    assert {(row.controls, row.nobs) for row in rows} == {
        (c, len(frame) - 10) for c in ("", "z", "d")
    }


def test_a_misspelt_control_stops_the_run():
    assert "Did you mean 'kind'" in refusal(grid, firms(), vary={"controls": {"any_of": "knd"}})


def test_controls_enter_as_written_whatever_the_treatment():
    rows = grid(firms(), vary={"treatment": ["d"], "controls": {"sets": [["x:z"]]}})
    assert rows[0].estimate == pytest.approx(coefficients(firms(), "y ~ d + x:z").estimate["d"])


def test_choices_that_would_share_a_name_are_told_apart():
    rows = grid(firms(), vary={"weights": [{"frequency": "copies"}, {"sampling": "copies"}, None]})
    assert {row.weights for row in rows} == {"copies (frequency)", "copies (sampling)", ""}
