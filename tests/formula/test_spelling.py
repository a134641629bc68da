import pandas as pd
import pytest

from built import as_lists, built
from support import fit, refusal


def derived(source, *cells, encoding="utf-8"):
    content = "id,town\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells))
    data = {"d": {"file": "d.csv", "steps": {"derive": {"x": source}}}}
    return as_lists(built(data, {"d.csv": content.encode(encoding)}))["x"]


@pytest.mark.parametrize(
    ("source", "cell"),
    [
        ('town == "bern"', "Bern"),
        ('"Zurich" != town', "Zürich"),
        ('town in ["Basel", "Lodz"]', "Łódź"),
        ('town not in ["NewYork"]', "New York"),
        ('town == "18-24"', "18–24"),
        ('town == "Zürich"', "ZÃ¼rich"),
        ('town == "Zürich"', "Z?rich"),
        ('lower(town) == "Bern"', "bern"),
        ('contains(town, "york")', "New York"),
        ('where(town == "Basel", "bern", town)', "Bern"),
    ],
)
def test_text_that_is_nearly_in_its_column_shows_the_near_value(source, cell):
    assert f"The data have {cell!r}" in refusal(derived, source, "Basel", cell)


@pytest.mark.parametrize(("word", "encoding"), [("Plzeň", "cp1250"), ("Москва", "cp1251")])
def test_a_wrong_encoding_is_caught(word, encoding):
    assert "`encoding`" in refusal(derived, f'town == "{word}"', "Basel", word, encoding=encoding)


@pytest.mark.parametrize(
    ("source", "cells", "expected"),
    [
        ('town == "a"', ["a", "A"], [1, 0]),
        ('town == "A-"', ["A+", "B-"], [0, 0]),
        ('town == "Омск"', ["Москва", "Казань"], [0, 0]),
        ('town == "Zu\u0308rich"', ["Zürich", "Bern"], [1, 0]),
        ('where(town == "bern", "Bern", town)', ["bern", "Basel"], ["Bern", "Basel"]),
    ],
)
def test_text_that_is_there_or_is_nowhere_near_raises_no_alarm(source, cells, expected):
    assert derived(source, *cells) == expected


def test_a_subset_and_a_term_are_checked_too():
    frame = pd.DataFrame({"y": [1, 2, 4], "arm": ["Treated", "Control", "Treated"]})
    assert "'Treated'" in refusal(fit, frame, "y ~ 1", subset='arm != "treated"')
    assert "'Treated'" in refusal(fit, frame, 'y ~ I(arm == "treated")')
