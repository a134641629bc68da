"""The textbook cases of good and bad controls."""

import pytest

from asprinted.report.figures.draw import to_svg
from asprinted.report.findings import labelled
from asprinted.wording import with_labels
from findings import finding
from support import firms, refusal, run_model


@pytest.mark.parametrize(
    ("formula", "arrows", "valid", "words"),
    [
        ("y ~ d + x", ["d <- x -> y"], True, "close every back door"),
        ("y ~ d | firm", ["d <- firm -> y"], True, "close every back door"),
        ("y ~ d", ["d <- x -> y"], False, "d ← x → y. It would be enough to control for x"),
        ("y ~ d + x", ["d <-> y", "x -> y"], False, "No set of the data's columns"),
        ("y ~ d + x", ["d -> x -> y"], False, "x is a mediator"),
        ("y ~ d + z", ["d -> x -> y", "x -> z"], False, "z is a consequence of a mediator"),
        ("y ~ d + x", ["d <-> x <-> y"], False, "d ↔ x ↔ y; x is a collider"),
        ("y ~ d + z", ["d <-> x <-> y", "x -> z"], False, "z is a collider or the consequence"),
        ("y ~ d + x + z", ["d <- z -> x <-> y"], True, "x is a collider"),
        ("y ~ 1 | d ~ z", ["z -> d <-> y"], True, "close every back door"),
        ("y ~ 1 | d ~ z", ["z -> d <-> y", "z -> x -> y"], False, "z → x → y"),
    ],
)
def test_verdict(formula, arrows, valid, words):
    options = {"type": "diagram", "arrows": ["d -> y", *arrows]}
    found = finding(firms(), formula, options, treatment="d")
    assert found.needs_look != valid
    assert words in with_labels(" ".join([found.sentence, *found.notes]), str)


def test_the_drawing_names_every_node():
    options = {"type": "diagram", "arrows": ["d -> x -> y <- talent -> d -> y"]}
    results = run_model(firms(), formula="y ~ d + x", treatment="d", analyses=options)
    svg = to_svg(labelled(results, results.findings["m"].found["diagram"].charts[0], "")).decode()
    assert all(word in svg for word in ("talent", "Controlled for", "Not in the model"))


@pytest.mark.parametrize(
    ("arrows", "words"),
    [("d -> y -> d", "circle"), ("d y", "not a chain"), ("dd -> y", "one node for the treatment")],
)
def test_mistakes(arrows, words):
    options = {"type": "diagram", "arrows": arrows}
    assert words in refusal(run_model, firms(), formula="y ~ d", treatment="d", analyses=options)
