"""The fast ways against the definitions, done the slow way."""

import itertools

import numpy as np
import pandas as pd
import pytest

from asprinted.variance.draws import generator
from asprinted.variance.registry import infer
from support import coefficients, firms, fit, refusal


def dummies(frame, *effects):
    return np.column_stack(
        [frame.x, frame.d, *(pd.get_dummies(frame[e], dtype=float) for e in effects)]
    )


def wild_p(frame, effects, null, tested):
    root = np.sqrt(frame.w.to_numpy())
    x, groups = (
        dummies(frame, *effects) * root[:, None],
        pd.get_dummies(frame.state, dtype=float).to_numpy(),
    )
    y = frame.y.to_numpy() * root - x[:, :tested] @ null
    inverse = np.linalg.pinv(x)
    restricted = y - x[:, tested:] @ np.linalg.pinv(x[:, tested:]) @ y

    def wald(outcome):
        b = inverse @ outcome
        sums = (inverse[:tested] * (outcome - x @ b)) @ groups
        return b[:tested] @ np.linalg.solve(sums @ sums.T, b[:tested])

    signs = itertools.product([-1, 1], repeat=groups.shape[1])
    return np.mean([wald(restricted * (groups @ v)) > wald(y) * (1 + 1e-8) for v in signs])


@pytest.mark.parametrize("effects", [["firm"], ["firm", "year"], ["year", "kind"]])
def test_wild_bootstrap(effects):
    frame = firms(units=36).eval("y = y - 0.4 * x + 0.7 * d")
    keys = {"se": {"type": "wild", "by": "state"}, "weights": {"inverse_variance": "w"}}
    model = fit(frame, f"y ~ x + d | {' + '.join(effects)}", **keys)
    inference = infer(model, model.spec.se[0])
    ours = inference.coefficients()["x"]
    assert ours["p_value"] == wild_p(frame, effects, [0], 1)
    assert wild_p(frame, effects, [ours["conf_high"] - 1e-5], 1) > 0.05
    assert wild_p(frame, effects, [ours["conf_high"] + 1e-5], 1) <= 0.05
    assert inference.jointly_zero(["x", "d"])["p_value"] == wild_p(frame, effects, [0, 0], 2)


@pytest.mark.parametrize(
    "formula", ["y ~ x + d", "y ~ x | firm + year", "y ~ x | year | d ~ z + z2"]
)
def test_cluster_bootstrap_and_jackknife_equal_refits(formula):
    frame = firms()
    states = [rows for _, rows in frame.groupby("state")]

    def slope(chosen):
        found = fit(pd.concat([states[index] for index in chosen]), formula, convention="areg")
        return found.coef[found.index("x")]

    def error(se):
        return coefficients(frame, formula, se={"by": "state", **se}, convention="areg").std_error[
            "x"
        ]

    draws = [slope(generator(0, draw).integers(10, size=10)) for draw in range(20)]
    assert error({"type": "bootstrap", "reps": 20}) == pytest.approx(np.std(draws, ddof=1))
    moves = np.array([slope(np.delete(range(10), gone)) for gone in range(10)]) - slope(range(10))
    assert error({"type": "cr3"}) == pytest.approx((0.9 * moves @ moves) ** 0.5)


@pytest.mark.parametrize("km", [30, 300])
def test_conley_equals_every_pair(km):
    rng = np.random.default_rng(3)
    frame = firms(units=250).assign(lat=lambda f: rng.uniform(55, 65, len(f)))
    frame["lon"] = (rng.uniform(170, 190, len(frame)) + 180) % 360 - 180
    lat, lon = np.radians(frame[["lat", "lon"]].to_numpy().T)
    half = np.sin((lat - lat[:, None]) / 2) ** 2
    half += np.outer(np.cos(lat), np.cos(lat)) * np.sin((lon - lon[:, None]) / 2) ** 2
    x = np.column_stack([np.ones(len(frame)), frame.x])
    pull = np.linalg.pinv(x)[1] * (frame.y - x @ np.linalg.pinv(x) @ frame.y).to_numpy()
    expected = pull @ (2 * 6371.0088 * np.arcsin(half**0.5) <= km) @ pull
    se = {"type": "conley", "lat": "lat", "lon": "lon", "km": km, "small": False}
    assert coefficients(frame, "y ~ x", se=se).std_error["x"] ** 2 == pytest.approx(expected)


def test_a_stratified_mean_has_the_textbook_variance():
    frame = firms().assign(population=lambda f: 100 + 10 * f.state)
    strata = frame.groupby("state")
    frame["pw"] = frame.population / strata.y.transform("size")
    n, total = strata.size(), strata.population.first()
    expected = ((total / total.sum()) ** 2 * (1 - n / total) * strata.y.var() / n).sum()
    se = {"type": "survey", "strata": "state", "fpc": "population"}
    ours = coefficients(frame, "y ~ 1", se=se, weights={"sampling": "pw"}).loc["Intercept"]
    assert (ours.std_error**2, ours.df) == pytest.approx((expected, len(frame) - 10))


def test_a_term_that_rests_on_one_cluster_has_no_jackknife_error():
    frame = firms().eval("treated = state == 0")
    ours = coefficients(frame, "y ~ x + treated", se={"type": "cr3", "by": "state"}).std_error
    assert list(ours.isna()) == [False, False, True]


def test_blocks_do_not_cross_gaps():
    se = {"type": "bootstrap", "block": 2, "time": "year"}
    assert "gaps" in refusal(coefficients, firms().query("year != 2004"), "y ~ x", se=se)
