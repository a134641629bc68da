"""Files of R, Stata, SPSS and SAS. files/kinds.R wrote them, and printed the expected figures."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from built import as_lists, built
from support import ROOT, refusal, run_study

FILES = ROOT / "tests/data/files"


def read(file, content=None, uses=(), **keys):
    return built(
        {"d": {"file": file, **keys}}, {file: content or (FILES / file).read_bytes()}, uses
    )


def written(ending, columns, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "file"
        getattr(pyreadstat, f"write_{ending}")(pd.DataFrame(columns), path, **options)
        return path.read_bytes()


@pytest.mark.parametrize("ending", ["dta", "sav", "zsav", "sas7bdat"])
def test_what_haven_writes(ending):
    found = as_lists(read(f"rents.{ending}"))
    if ending == "dta":
        del found["wait"]  # Stata has no type for durations.
    assert found.pop("wait", [90_000, 3_600]) == [25 * 3_600, 3_600]
    assert found == {
        "town": ["Zürich", "Bern"],
        "rent": [1200.5, None],
        "day": ["2020-03-31", "2020-04-01"],
        "new": [1, 0],
        "seen": ["2020-03-31 23:59:59", None],
    }


@pytest.mark.parametrize(
    ("ending", "shown", "stored", "expected"),
    [
        # 1 January 2020 is 60 years and 15 leap days after Stata's day zero.
        ("dta", "%tdMonth_dd,_CCYY", 21_915, "2020-01-01"),
        ("dta", "%-td", -0.5, "1959-12-31"),
        ("dta", "%dD_m_Y", 21_915, "2020-01-01"),
        ("dta", "%tcHH:MM", 21_915.5 * 864e5, "2020-01-01 12:00:00"),
        ("dta", "%tC", 21_915 * 864e5 + 27_000, "2020-01-01"),
        ("dta", "%tm", 720, 720),
        ("sav", "MOYR8", 18 * 86_400, "1582-11-01"),
        ("sav", "DTIME14", 200_000, 200_000),
    ],
)
def test_dates_in_any_display_format(ending, shown, stored, expected):
    content = written(ending, {"x": [float(stored), np.nan]}, variable_format={"x": shown})
    assert as_lists(read(f"d.{ending}", content))["x"] == [expected, None]


def old_stata(columns, **options):
    content = io.BytesIO()
    pd.DataFrame(columns).to_stata(content, write_index=False, version=114, **options)
    return content.getvalue()


def test_a_date_may_be_a_code_for_missing():
    assert as_lists(read("rents.dta", missing="2020-04-01"))["day"] == ["2020-03-31", None]


def test_a_date_stored_as_a_float():
    content = old_stata({"x": np.array([21_915], np.float32)}).replace(b"%9.0g", b"%td\0\0")
    assert as_lists(read("d.dta", content))["x"] == ["2020-01-01"]


@pytest.mark.parametrize(
    ("encoding", "word"), [("euc-kr", "서울"), ("mac-roman", "Genève"), ("latin2", "Plzeň")]
)
def test_any_encoding_of_pythons(encoding, word):
    raw = word.encode(encoding).decode("latin-1")
    content = old_stata({"x": [raw]}, variable_labels={"x": raw})
    data = read("d.dta", content, encoding=encoding)
    assert (as_lists(data)["x"], data.facts.labels) == ([word], {"x": word})


def test_the_missing_codes_that_spss_declares():
    ranges = {"x": [{"lo": 90, "hi": 99}], "s": ["?"]}
    content = written("sav", {"x": [1.0, 98], "s": ["?", "y"]}, missing_ranges=ranges)
    assert as_lists(read("d.sav", content)) == {"x": [1, None], "s": [None, "y"]}


def test_every_kind_of_column_of_r():
    data = read("odd.rds")
    assert as_lists(data) == {
        "named": [1, 2, 3],
        "scaled": [-1, 0, 1],
        "site": ["N", "S", "N"],
        "answer": ["y", None, "n"],
        "school": [12, None, None],
        "with_na": ["b", None, "a"],
        "day": ["1970-01-01", None, "1971-01-02"],
        "wait": [1, 25, None],
        "latin": ["é", "ü", None],
    }
    assert data.value_labels("site") == {"N": "North", "S": "South"}
    assert "'wide' holds a list, a matrix" in refusal(read, "odd.rds", uses=["wide"])


def trial(models, *steps):
    data = {"raw": {"file": "data/trial.rds"}, "d": {"from": "raw", "steps": list(steps)}}
    models = {name: {"data": "d", "se": "iid", **keys} for name, keys in models.items()}
    content = (FILES / "trial.rds").read_bytes()
    results = run_study({"data": data, "models": models}, **{"trial.rds": content})
    return lambda term: results.number("m", "coef", "iid", term, "estimate")


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [{"append": "raw"}],
        [{"filter": "y > 0"}, {"derive": {"arm": 'where(y > 0, lower(arm), "aside")'}}],
        [{"aggregate": {"y": "mean(y)"}, "by": "arm"}, {"append": "raw"}],
        [{"distinct": "arm"}, {"keep": "arm"}, {"merge": "raw", "by": "arm", "expect": "1:m"}],
    ],
    ids=["read", "append", "derive", "aggregate", "merge"],
)
def test_a_factors_first_level_is_the_reference_as_in_lm(steps):
    estimate = trial({"m": {"formula": "y ~ arm"}}, *steps)
    assert list(map(estimate, ["Intercept", "arm[low]", "arm[high]"])) == pytest.approx(
        [5, -0.5, 0]
    )


def test_an_ordered_factor_is_the_outcome_that_polr_takes():
    estimate = trial({"m": {"formula": "grade ~ y", "estimator": "ordered_logit"}})
    found = list(map(estimate, ["y", "cut[poor|fair]", "cut[fair|good]"]))
    assert found == pytest.approx([0.7112359, 2.3707553, 4.5822840], rel=1e-5)
    unordered = {"m": {"formula": "arm ~ y", "estimator": "ordered_logit"}}
    assert "ordered factor" in refusal(trial, unordered)


def test_an_ordered_factor_is_compared_by_its_order():
    def derived(source):
        return as_lists(read("trial.rds", steps={"derive": {"x": source}}))["x"][2:5]

    assert derived('grade >= "fair"') == [1, 0, 1]
    assert derived("min(grade)") == ["poor"] * 3
    assert "no place in its order" in refusal(derived, 'grade > "middling"')
    assert "not ordered" in refusal(derived, 'arm > "low"')


def test_a_factor_in_parquet_keeps_its_order():
    arm = pd.Categorical(["high", "low"], ["none", "low", "high"], ordered=True)
    found = read("d.parquet", pd.DataFrame({"arm": arm}).to_parquet()).frame.arm
    assert (found.tolist(), found.dtype) == (["high", "low"], arm.dtype)


def pooled(labels, step, uses=("region",)):
    files = {
        name: written("dta", {"region": [1, 2]}, variable_value_labels={"region": own})
        for name, own in (("a.dta", {1: "East", 2: "North"}), ("b.dta", labels))
    }
    return built({"b": {"file": "b.dta"}, "d": {"file": "a.dta", "steps": step}}, files, uses)


@pytest.mark.parametrize("step", [{"append": "b"}, {"merge": "b", "by": "region"}])
@pytest.mark.parametrize("labels", [{1: "East", 2: "West"}, {1: "North"}])
def test_codes_whose_labels_clash_are_not_pooled(labels, step):
    assert "value labels of 'region' clash" in refusal(pooled, labels, step)


def test_codes_are_pooled_if_labels_agree_are_dropped_or_do_not_matter():
    append, clashing = {"append": "b"}, {1: "West"}
    assert len(pooled({1: "EAST", 9: "Refused"}, append).frame) == 4
    assert len(pooled(clashing, [{"derive": {"region": "region"}}, append]).frame) == 4
    assert len(pooled(clashing, append, uses=()).frame) == 4
