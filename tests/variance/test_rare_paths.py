"""Cases that ordinary data do not reach, each against its definition."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.spatial.distance import cdist

from asprinted.variance import cr2_cr3
from asprinted.variance.registry import infer
from support import coefficients, firms, fit, refusal, run_model


def test_conley_on_thousands_of_places_equals_every_pair():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (3000, 3)), columns=["lat", "lon", "y"])
    lat, lon = np.radians([frame.lat, frame.lon])
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    se = {"type": "conley", "lat": "lat", "lon": "lon", "km": 300, "small": False}
    near = cdist(points, points) <= 2 * np.sin(300 / 6371.0088 / 2)
    frame["y"] += frame.lat
    pull = (frame.y - frame.y.mean()).to_numpy() / len(frame)
    ours = coefficients(frame, "y ~ 1", se=se).std_error["Intercept"]
    assert ours == pytest.approx((pull @ near @ pull) ** 0.5)
    assert "one cluster" in refusal(coefficients, frame, "y ~ 1", se=se | {"km": 5000})


@pytest.mark.parametrize("reps", [99, 199])
def test_a_wild_p_value_counts_the_sample_as_one_of_its_draws(reps):
    """No draw comes near so large an effect."""
    frame = firms().eval("y = y + 10 * z")
    se = {"type": "wild", "by": "firm", "reps": reps}
    assert coefficients(frame, "y ~ z", se=se).p_value["z"] == pytest.approx(1 / (reps + 1))


def test_a_term_that_most_cluster_draws_lose_has_no_bootstrap_error():
    """A draw of ten states holds both of two given states 41% of the time."""
    frame = firms().assign(pair=lambda f: 1 * (f.state < 2), first=lambda f: 1 * (f.state == 0))
    se = {"type": "bootstrap", "by": "state", "reps": 400}
    errors = coefficients(frame, "y ~ x + pair + first", se=se).std_error
    assert np.isnan(errors["first"])
    assert errors["x"] > 0


def test_the_jackknife_with_instruments_leaves_empty_only_the_term_of_one_cluster():
    frame = firms().assign(first=lambda f: 1 * (f.state == 0))
    formula = "y ~ x + first | d ~ z + z2"
    ours = coefficients(frame, formula, se={"type": "cr3", "by": "state"})
    refits = [coefficients(frame[frame.state != s], formula).estimate["d"] for s in range(10)]
    moves = np.array(refits) - ours.estimate["d"]
    assert ours.std_error["d"] == pytest.approx((0.9 * moves @ moves) ** 0.5)
    assert np.isnan(ours.std_error["first"])


def test_leaving_out_each_of_many_rows_of_a_wide_model_equals_statsmodels():
    frame = firms(units=80).assign(row=lambda f: f.index)
    formula, analysis = "y ~ d + C(firm)", {"type": "leave_one_out", "by": "row"}
    results = run_model(frame, formula=formula, treatment="d", analyses=analysis)
    ours = [results.number("m", "leave_one_out", "", f"row={r}", "estimate") for r in frame.row]
    theirs = smf.ols(formula, frame).fit()
    moves = np.linalg.pinv(theirs.model.exog)[-1] * theirs.get_influence().resid_press
    assert ours == pytest.approx(list(theirs.params["d"] - moves))


def test_small_sets_the_factor_of_a_survey_without_strata():
    frame = firms()
    sums = (frame.y - frame.y.mean()).groupby(frame.firm).sum() / len(frame)
    for small, factor in ((True, 40 / 39), (False, 1)):
        se = {"type": "survey", "psu": "firm", "small": small}
        error = coefficients(frame, "y ~ 1", se=se).std_error["Intercept"]
        assert error**2 == pytest.approx(factor * sums @ sums)


def test_five_clusters_of_signs_get_a_warning():
    model = fit(firms(units=20), "y ~ x", se={"type": "wild", "by": "state"})
    assert "one sample of 16" in infer(model, model.spec.se[0]).notes[0]


def test_weighted_cr2_says_when_the_effects_are_too_large_for_estimatrs(monkeypatch):
    keys = {"se": {"type": "cr2", "by": "state"}, "weights": {"sampling": "w"}}
    monkeypatch.setattr(cr2_cr3, "MOST_WORK", 0)
    as_r, usual = (fit(firms(), "y ~ x | firm", convention=c, **keys) for c in ("r", "areg"))
    found = infer(as_r, as_r.spec.se[0])
    assert "too many levels" in found.notes[0]
    assert found.std_errors() == pytest.approx(infer(usual, usual.spec.se[0]).std_errors())
