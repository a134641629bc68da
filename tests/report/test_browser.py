"""The page in headless Chromium, inside a frame of a phone's or a desktop's width."""

import html
import json
import os
import re
import subprocess

import pytest

from support import build, cars, lay_out, program

pytestmark = pytest.mark.slow

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --dump-dom"
)
STUDY = """
labels: {wt: "Δ <b> & 'a_b' 5%"}
data:
  d: {file: data/d.csv}
models:
  m$i: {for: {i: 1..12}, formula: mpg ~ hp + wt, treatment: hp}
tables:
  wide: {models: "m*"}
grids:
  g:
    like: m1
    vary: {controls: {any_of: [wt, qsec]}, subset: {all: null, light: wt < 4}}
"""
PROBE = """
<script>
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const status = () => document.querySelector("output").textContent;
  const before = status();
  for (const [label, option] of [["Δ <b> & 'a_b' 5%", "out"], ["Sample", "light"]]) {
    const select = all(".filter label").find((l) => l.textContent.startsWith(label)).lastChild;
    select.value = option;
    select.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const { box } = JSON.parse(all("[data-curve]")[0].dataset.curve);
  const veils = all(".veil").map(({ style }) => [style.left, style.width].map(parseFloat));
  const centres = [...Array(8).keys()].map((i) => box[0] + ((box[1] - box[0]) * (i + 0.5)) / 8);
  parent.document.title = JSON.stringify({
    before,
    after: status(),
    unveiled: centres.map((x) => !veils.some(([left, width]) => left < x && x < left + width)),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    scrolling: all(".scroll").filter((box) => box.scrollWidth > box.clientWidth + 1).length,
    pictures: all("img").map((image) => image.naturalWidth > 0 && /\\d/.test(image.alt)),
    dead: all("a").filter((a) => !document.querySelector(a.getAttribute("href"))).length,
  });
});
</script>
"""


@pytest.mark.parametrize("width", [375, 1200])
def test_the_page_fits_and_the_curve_filters(width, tmp_path):
    browser = program("chromium", "google-chrome")
    results = build(lay_out(tmp_path, STUDY, d=cars()), "html")
    page = html.escape((tmp_path / "reports/study.html").read_text("utf-8") + PROBE)
    frame = tmp_path / "frame.html"
    frame.write_text(
        f'<meta charset=utf-8><iframe width={width} srcdoc="{page}"></iframe>', "utf-8"
    )
    command = [browser, *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}", frame.as_uri()]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    shown = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    found = json.loads(html.unescape(re.search("<title>(.*?)</title>", shown)[1]))

    rows = sorted((row._asdict() for row in results.grids["g"]), key=lambda row: row["estimate"])
    chosen = ["wt" not in row["controls"] and row["subset"] == "light" for row in rows]
    lowest = float(rows[chosen.index(True)]["estimate"])
    assert found["before"].startswith("8 of the 8")
    assert found["after"].startswith(
        f"2 of the 8 specifications drawn: estimates from −{-lowest:.4f}"
    )
    assert found["unveiled"] == chosen
    assert found["pictures"] == [True, True]
    assert found["overflow"] == found["dead"] == 0
    assert width < 600 or found["scrolling"] == 0
