"""A search for a class's name finds one class."""

import re
from collections import Counter

from support import ROOT


def test_no_class_name_is_defined_twice():
    sources = (path.read_text("utf-8") for path in (ROOT / "workflow").rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class (\w+)", text))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
