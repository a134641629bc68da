import pytest

from support import coefficients, firms, run_model


def finding(frame, by, formula="y ~ x"):
    keys = {"treatment": formula[4:], "se": {"type": "cluster", "by": by}}
    return run_model(frame, formula=formula, **keys).findings["m"].found.get("few_clusters")


def test_few_clusters_bring_the_methods_made_for_them():
    found = finding(firms(), "state")
    alone = coefficients(firms(), "y ~ x", se={"type": "cr2", "by": "state"})
    assert "only 10 clusters" in found.sentence
    assert list(found.numbers) == ["declared", "cr2", "cr3", "wild"]
    assert found.numbers["cr2"]["p_value"] == pytest.approx(alone.p_value["x"])


def test_many_clusters_are_flagged_only_if_few_are_treated_or_one_dominates():
    frame = firms(units=120).eval("treated = firm < 3").assign(g=lambda f: f.firm.clip(50))
    assert finding(frame, "firm") is None
    assert "3 clusters have treated rows" in finding(frame, "firm", "y ~ treated").sentence
    assert "one cluster holds" in finding(frame, "g").sentence
