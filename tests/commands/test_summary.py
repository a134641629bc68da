from markdown_it import MarkdownIt

from asprinted.cli import main
from support import build, cars, lay_out

STUDY = """
title: <b>A</b> *b* [c](d)
data: {d: {file: data/d.csv}}
models: {m: {formula: mpg ~ hp + wt}}
published:
  - {model: m, term: hp, estimate: -0.03177}
  - {model: m, term: wt, estimate: -2.71, accept: "a | b_c _d_"}
"""


def test_verdicts_are_shown_as_text_and_never_from_an_older_study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(lay_out(tmp_path, STUDY, d=cars()))
    build(tmp_path)
    assert main(["summary"]) == 0
    html = MarkdownIt("commonmark").enable("table").render(capsys.readouterr().out)
    assert "<h2>&lt;b&gt;A&lt;/b&gt; *b* [c](d)</h2>" in html
    assert "1 of 2 printed numbers match" in html
    assert "a | b_c _d_</td>" in html
    lay_out(tmp_path, STUDY.replace("hp + wt", "hp + wt + am"))
    assert main(["summary"]) == 0
    assert "No verdict" in capsys.readouterr().out
