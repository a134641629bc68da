import re

from support import build, cars, lay_out

STUDY = """
title: <script>alert(1)</script>
labels: {hp: "A & <b>B</b> {{ 7 * 7 }} $x$"}
data:
  d: {file: data/d.csv}
models:
  m: {formula: mpg ~ hp + wt, treatment: hp, analyses: vif}
"""


def test_the_page_stands_alone_and_text_stays_text(tmp_path):
    build(lay_out(tmp_path, STUDY, d=cars()), "html")
    page = (tmp_path / "reports/study.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page
    assert "A &amp; &lt;b&gt;B&lt;/b&gt; {{ 7 * 7 }} $x$" in page
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)', page)
    )
    assert re.findall(r"<h2[^>]*>(\w+)", page) == [
        "Tables",
        "Effects",
        "Diagnostics",
        "Data",
        "Provenance",
    ]
    assert str(tmp_path) not in page
    assert "Mazda" not in page
