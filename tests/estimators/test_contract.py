"""What every estimator owes: each pairing works or is refused by name, and the invariances hold."""

import typing

import numpy as np
import pytest
from pydantic import ValidationError

from asprinted.errors import UserError
from asprinted.study.estimators import Estimator
from asprinted.study.traits import ESTIMATORS
from pairings import ERRORS, FRAME, MODELS, SHRUNKEN, TERMS
from support import coefficients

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
    assert kinds == set(map(kind_of, MODELS)) == set(ESTIMATORS)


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
