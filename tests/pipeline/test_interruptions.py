"""Kills, a full disk and a second run: the last good results stay whole."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

from asprinted.pipeline.locks import lock_project, publishing
from support import cars, lay_out, snakemake

pytestmark = pytest.mark.slow

STUDY = """
title: Fuel
data:
  d: {file: data/d.csv}
models:
  m: {formula: mpg ~ hp}
"""
EDITED = STUDY.replace("~ hp", "~ hp + wt")
FILES = ("results/study/numbers.csv", "results/study/verdicts.csv", "reports/study.html")
TARGET = FILES[-1]
# Python runs this as it starts. It strikes a job just before a file takes its final name.
SABOTEUR = """
import os, signal, sys, time

def strike(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(os.environ["STRIKE_AT"]):
        victim = os.environ["VICTIM"]
        if victim == "scheduler":
            os.kill(os.getsid(0), signal.SIGKILL)
            time.sleep(20)
        elif victim in ("job", "stopped job"):
            os.kill(os.getpid(), signal.SIGKILL if victim == "job" else signal.SIGTERM)
            time.sleep(20)
        else:
            signals = {"interrupt": signal.SIGINT, "stopped run": signal.SIGTERM}
            os.killpg(0, signals.get(victim, signal.SIGKILL))
            time.sleep(20)

if "asprinted.pipeline" in sys.orig_argv:
    sys.addaudithook(strike)
"""


def contents(root):
    return [(root / file).read_bytes() for file in FILES]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A project that has run, and what it must hold after the edit."""
    old, new = (lay_out(tmp_path_factory.mktemp("run"), s, d=cars()) for s in (STUDY, EDITED))
    assert snakemake(old, TARGET).returncode == snakemake(new, TARGET).returncode == 0
    return old, contents(new)


@pytest.fixture
def project(finished, tmp_path):
    return lay_out(shutil.copytree(finished[0], tmp_path / "project"), EDITED)


def heed_interrupts():
    # Tests started in the background inherit a shell's order to ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def interrupted(root, before=heed_interrupts, **environment):
    """What a run said before it failed."""
    run = subprocess.Popen(
        [sys.executable, "-m", "snakemake", TARGET],
        cwd=root,
        env={**os.environ, **environment},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=before,
    )
    try:
        assert run.wait(120) != 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    return run.communicate()[0]


def check_whole_then_finish(project, finished):
    old, new = contents(finished[0]), finished[1]
    assert all(now in pair for now, *pair in zip(contents(project), old, new, strict=True))
    assert contents(project)[-1] == old[-1]
    done = snakemake(project, TARGET)
    assert done.returncode == 0, done.stdout
    assert contents(project) == new
    assert not list(project.rglob("*.part"))
    assert (project / "data/d.csv").read_bytes() == (finished[0] / "data/d.csv").read_bytes()


@pytest.mark.parametrize(
    ("victim", "moment"),
    [
        ("all", ".arrow"),
        ("all", "collect.stamp.json"),
        ("interrupt", "study.html"),
        ("job", "study.html"),
        ("stopped job", "study.html"),
        ("stopped run", "study.html"),
        ("scheduler", "study.html"),
    ],
)
def test_a_kill(victim, moment, project, finished, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SABOTEUR)
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    said = interrupted(project, PYTHONPATH=path, VICTIM=victim, STRIKE_AT=moment)
    assert "Traceback" not in said
    assert ("a job was killed" in said) == ("memory" in said) == (victim == "job")
    assert "was interrupted" in said or not victim.startswith("stopped")
    check_whole_then_finish(project, finished)


def test_a_full_disk(project, finished):
    room = len(finished[1][-1]) // 2
    said = interrupted(project, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "Free some space" in said
    assert "Traceback" not in said
    check_whole_then_finish(project, finished)


def test_a_second_run_is_refused(project):
    with lock_project(project):
        done = snakemake(project)
    assert done.returncode == 1
    assert "another run" in done.stdout


def test_a_run_waits_for_a_job_that_outlived_the_last_one(project):
    with ThreadPoolExecutor() as pool:
        with publishing(project, has_fixed_outputs=True):
            locking = pool.submit(lock_project, project)
            assert not wait([locking], timeout=0.2).done
        locking.result().close()
