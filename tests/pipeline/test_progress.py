import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from support import cars, lay_out, snakemake

pytestmark = pytest.mark.slow

STUDY = """
data: {d: {file: data/d.csv}}
models: {m: {formula: mpg ~ hp}}
published: {model: m, nobs: 32}
"""
TARGET = "results/study/verdicts.csv"
LAST = f"study: 1 of 1 printed number match. See {TARGET}"


def test_a_log_is_plain_and_ends_with_the_verdict_even_with_nothing_to_do(tmp_path):
    first = snakemake(lay_out(tmp_path, STUDY, d=cars()), TARGET).stdout
    assert "] load study\n[2/" in first
    assert first.replace("\n", "").isprintable()
    assert first.splitlines()[-1] == LAST
    *_, nothing, last = snakemake(tmp_path, TARGET).stdout.splitlines()
    assert nothing.startswith("Nothing to be done")
    assert last == LAST


def test_a_terminal_gets_a_bar_that_leaves_only_the_verdict(tmp_path):
    ours, theirs = pty.openpty()
    command, shown = [sys.executable, "-m", "snakemake", TARGET], b""
    root, environment = lay_out(tmp_path, STUDY, d=cars()), os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=root, env=environment, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):  # Linux's end of file on a terminal.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    _, *bars, last = shown.decode().split("\r\033[K")
    assert any(bar.startswith("░" * 24 + " 0/") and "load study" in bar for bar in bars)
    assert any("█" in bar for bar in bars)
    assert "\n" not in "".join(bars)
    assert last.strip() == LAST
