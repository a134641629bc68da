"""Every YAML example in the manual is run. One without `data` uses the cars."""

import contextlib
import math
import re
import runpy
import shutil

import pytest

from support import ROOT, build, lay_out

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example that opens with `# file:` is not a study.
EXAMPLES = {
    f"{page.stem}-{index}": text
    for page in PAGES
    for index, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.S))
    if not text.startswith("# file:")
}
# A table that an example reads opens with its path.
FILES = {
    file: content
    for page in PAGES
    for file, content in re.findall(
        r"```latex\n% (config/\S+)\n(.*?)```", page.read_text("utf-8"), re.S
    )
}


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.slow
def test_example(name, tmp_path):
    text = EXAMPLES[name]
    if not re.search(r"^data:", text, re.M):
        text += "data:\n  cars: {file: data/mtcars.csv}\n"
    lay_out(tmp_path, text)
    for folder in ("data", "config/published"):
        if (ROOT / folder).is_dir():
            shutil.copytree(ROOT / folder, tmp_path / folder, dirs_exist_ok=True)
    for file, content in FILES.items():
        (tmp_path / file).write_text(content, "utf-8")
    results = build(tmp_path)
    assert any(math.isfinite(value) for value in results.numbers.values())
    assert not results.verdicts.failures()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_worked_example_of_the_core_holds(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/core.md").read_text("utf-8"), re.S)
    (tmp_path / "example.py").write_text(code, "utf-8")
    with contextlib.chdir(ROOT):
        assert runpy.run_path(tmp_path / "example.py")["hc0"].shape == (3, 3)
