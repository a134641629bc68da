from hypothesis import given
from hypothesis import strategies as st

from asprinted.study.project import decode


@given(st.text("a, 0.\n−é²×ßΩ†", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_is_read_as_written(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_what_is_not_unicode_is_cp1252():
    assert decode("Zürich – 5 €".encode("cp1252"), "f") == "Zürich – 5 €"
