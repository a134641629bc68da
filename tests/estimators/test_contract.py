"""What every estimator owes: each pairing works or is refused by name, and the invariances hold."""

import typing

import numpy as np
import pytest
from pydantic import ValidationError

from asprinted.errors import UserError
from asprinted.study.estimators import Estimator
from support import coefficients, firms

FRAME = firms(seed=1, units=48).assign(
    hit=lambda f: 1 * (f.y > 1),
    visits=lambda f: np.floor(f.w**2 * np.exp(f.y / 3)),
    grade=lambda f: np.digitize(f.y, [0, 2]),
    floor=lambda f: f.y.clip(0),
    lat=lambda f: 40 + f.firm / 4,
    lon=lambda f: f.z,
    on=lambda f: 1 * (f.d > 0),
)
PANEL = {"panel": {"unit": "firm", "time": "year"}}
SHRUNKEN = ("lasso", "ridge", "elastic_net")
MODELS = {
    "ols": {"formula": "y ~ x + z"},
    "absorbed": {"formula": "y ~ x + z | firm + year"},
    "2sls": {"formula": "y ~ x | d ~ z + z2"},
    "absorbed 2sls": {"formula": "y ~ x | year | d ~ z + z2"},
    **{name: {"formula": "y ~ x | d ~ z + z2", "estimator": name} for name in ("liml", "gmm")},
    **{
        name: {"formula": "y ~ x + z", "estimator": name, **PANEL}
        for name in ("random_effects", "between", "first_difference", "fama_macbeth")
    },
    **{
        name: {"formula": "hit ~ x + z", "estimator": name} for name in ("logit", "probit", "firth")
    },
    **{
        name: {"formula": "visits ~ x + z", "estimator": name}
        for name in ("poisson", "negative_binomial")
    },
    **{
        name: {"formula": "grade ~ x + z", "estimator": name}
        for name in ("multinomial", "ordered_logit", "ordered_probit")
    },
    "absorbed poisson": {"formula": "visits ~ x + z | year", "estimator": "poisson"},
    "tobit": {"formula": "floor ~ x + z", "estimator": {"type": "tobit", "left": 0}},
    "heteroskedastic": {
        "formula": "hit ~ x + z",
        "estimator": {"type": "heteroskedastic_probit", "variance": "w"},
    },
    **{name: {"formula": "y ~ x + z", "estimator": name, **PANEL} for name in ("fgls", "prais")},
    **{
        name: {
            "formula": "y ~ x + z + d",
            "treatment": "x",
            "estimator": {"type": name, "penalty": 0.05},
        }
        for name in (*SHRUNKEN, "post_lasso", "double_selection")
    },
    **{
        name: {"formula": "y ~ on + z", "treatment": "on", "estimator": name}
        for name in ("ipw", "doubly_robust", "matching")
    },
    "rd": {"formula": "y ~ z", "estimator": {"type": "rd", "running": "d", "h": 2}},
    "nls": {
        "formula": "y ~ a + b * x / sd(x)",
        "estimator": {"type": "nls", "start": {"a": 0, "b": 1}},
    },
    "deming": {"formula": "y ~ d", "estimator": "deming"},
    "meta": {"formula": "y ~ x", "estimator": {"type": "meta", "std_error": "w"}},
}
# Where the term followed is not x, so that its size does not depend on the units of x.
TERMS = {"rd": "robust", "nls": "b", "deming": "d"}
TERMS |= dict.fromkeys(["ipw", "doubly_robust", "matching"], "on")
ERRORS = [
    *({"type": name} for name in ("iid", "robust", "hc0", "hc1", "hc2", "hc3")),
    *({"type": name, "by": "state"} for name in ("cluster", "cr2", "cr3")),
    {"type": "cluster", "by": ["firm", "year"]},
    {"type": "wild", "by": "state", "reps": 99},
    {"type": "hac", "time": "year", "unit": "firm", "lags": 1},
    {"type": "driscoll_kraay", "time": "year", "lags": 1},
    {"type": "conley", "lat": "lat", "lon": "lon", "km": 50},
    {"type": "survey", "strata": "state", "psu": "firm"},
    {"type": "bootstrap", "reps": 8},
    {"type": "bootstrap", "reps": 8, "by": "firm"},
    {"type": "bootstrap", "reps": 8, "block": 2, "time": "year"},
]
WEIGHTS = [None, {"frequency": "copies"}, {"inverse_variance": "w"}, {"sampling": "w"}]


def slopes(frame, name, **keys):
    """The estimates and errors of the terms in x, or the refusal."""
    try:
        found = coefficients(frame, **{**MODELS[name], **keys})
    except UserError as error:
        return error
    except ValidationError as error:
        return error.errors()[0]["ctx"]["error"]
    own = found[[term.rpartition("/")[2] == TERMS.get(name, "x") for term in found.index]]
    assert len(own)
    if name in SHRUNKEN:
        assert own.std_error.isna().all()
        return own[["estimate"]].to_numpy()
    return own[["estimate", "std_error"]].to_numpy()


def kind_of(name):
    estimator = MODELS[name].get("estimator", "ols")
    return estimator if isinstance(estimator, str) else estimator["type"]


def test_every_estimator_is_held_to_the_contract():
    options = typing.get_args(typing.get_args(Estimator)[0])
    kinds = {
        kind for keys in options for kind in typing.get_args(keys.model_fields["type"].annotation)
    }
    assert kinds == set(map(kind_of, MODELS))


@pytest.mark.parametrize("name", MODELS)
def test_each_pairing_works_or_is_refused_by_name(name):
    worked = 0
    for weights in WEIGHTS:
        for se in ERRORS:
            found = slopes(FRAME, name, se=se, weights=weights)
            if isinstance(found, UserError):
                assert any(
                    word in found.cause for word in [kind_of(name), se["type"], *(weights or ())]
                )
            else:
                assert np.isfinite(found).all(), (se, weights)
                worked += 1
    assert worked >= (2 if name == "matching" else 4)  # It has one variance, and one weight.


@pytest.mark.parametrize("name", MODELS)
def test_weights_move_the_estimate_or_are_refused(name):
    for weights in WEIGHTS[1:]:
        found = slopes(FRAME, name, weights=weights)
        assert isinstance(found, UserError) or not np.allclose(
            found[:, 0], slopes(FRAME, name)[:, 0]
        )


@pytest.mark.parametrize("name", MODELS)
def test_frequency_weights_equal_repeated_rows(name):
    repeated = FRAME.loc[FRAME.index.repeat(FRAME.copies)]
    for se in ERRORS:
        weighted = slopes(FRAME, name, se=se, weights={"frequency": "copies"})
        if isinstance(weighted, UserError):
            assert any(word in weighted.cause for word in ("frequency", se["type"]))
        else:
            np.testing.assert_allclose(
                weighted, slopes(repeated, name, se=se), 1e-6, err_msg=str(se)
            )


@pytest.mark.parametrize("name", MODELS)
def test_the_order_of_rows_and_the_units_of_a_column_change_nothing(name):
    other = FRAME.sample(frac=1, random_state=0).eval("x = x * 1e6").eval("z = z / 1e6")
    # A pairs bootstrap numbers the rows, so another order is another set of draws.
    for se in (se for se in ERRORS if se != {"type": "bootstrap", "reps": 8}):
        before = slopes(FRAME, name, se=se)
        if not isinstance(before, UserError):
            np.testing.assert_allclose(
                (1 if name in TERMS else 1e6) * slopes(other, name, se=se),
                before,
                1e-6,
                err_msg=str(se),
            )


@pytest.mark.parametrize("weights", WEIGHTS, ids=str)
@pytest.mark.parametrize(
    ("name", "dummies"),
    [
        ("absorbed", "y ~ C(firm) + C(year) + x + z"),
        ("absorbed 2sls", "y ~ C(year) + x | d ~ z + z2"),
        ("absorbed poisson", "visits ~ C(year) + x + z"),
    ],
)
def test_absorbing_equals_dummies(name, dummies, weights):
    for se in ERRORS:
        keys = {"se": se, "weights": weights, "convention": "statsmodels"}
        absorbed, written = (
            slopes(FRAME, name, **keys),
            slopes(FRAME, name, formula=dummies, **keys),
        )
        assert isinstance(absorbed, UserError) == isinstance(written, UserError)
        # Dummies' own variances can be negative, and their repair then moves every other.
        if (
            not isinstance(absorbed, UserError)
            and se["type"] != "conley"
            and "year" not in se.get("by", "")
        ):
            np.testing.assert_allclose(absorbed, written, 1e-6, err_msg=str(se))
