"""All that the rules need, so that the .smk file holds no logic."""

import logging
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from asprinted.errors import UserError
from asprinted.pipeline.files import ARCHIVE
from asprinted.pipeline.gather import gather_verdicts
from asprinted.pipeline.guards import announce_scheduler, leave_outputs_alone
from asprinted.pipeline.jobs import INDEX, Job
from asprinted.pipeline.messages import described, errors_left
from asprinted.pipeline.planning import make_plan
from asprinted.pipeline.snapshot import Snapshot

RULES = str(Path(__file__).parents[1] / "rules" / "asprinted.smk")
PYTHON = shlex.quote(sys.executable).replace("{", "{{").replace("}", "}}")
# No user's text reaches the shell: a job is known by its number.
COMMAND = PYTHON + " -P -m asprinted.pipeline {params.job} {threads}"


class Pipeline:
    """`snakemake` is the Workflow object of the running Snakefile."""

    def __init__(self, snakemake: Any, logger: logging.Logger) -> None:
        self.snakemake, self.logger, self.root = snakemake, logger, Path.cwd()
        announce_scheduler()
        try:
            # A job on a cluster parses the Snakefile again, and must see the same plan.
            self.plan = make_plan(self.root) if snakemake.is_main_process else None
        except (UserError, OSError) as error:
            sys.exit(described(error))
        self.jobs = self.plan.jobs if self.plan else Snapshot.load(self.root).jobs
        logger.addFilter(self._with_outcomes)

    @property
    def reports(self) -> list[str]:
        return [file for job in self.jobs for file in job.outputs]

    @property
    def verdicts(self) -> list[str]:
        return [job.outputs[0] for job in self.jobs if job.stage == "compare"]

    def rule_name(self, job: Job) -> str:
        plain = re.sub(r"\W", "_", job.study)
        name = f"{job.name}_{plain}" + ("" if plain == job.study else f"_{self.jobs.index(job)}")
        return INDEX if job.study == INDEX else name

    def is_light(self, job: Job) -> bool:
        """A job that touches no data is not worth a place in a cluster's queue."""
        return not job.tasks and job.stage != "compare"

    def inputs(self, job: Job) -> Callable[[object], list[str]]:
        """A data file is an input only if a user's rule makes it; its checksum covers the rest."""

        def is_made(file: str) -> bool:
            # A wildcard would carry the study's text into the rule's shell command.
            is_harmless = bool(re.fullmatch(r"\w[\w./-]*", file))
            return any(
                rule.is_producer(file) and (is_harmless or not rule.has_wildcards())
                for rule in self.snakemake.rules
            )

        files = [os.path.normpath(file) for file in job.reads]
        return lambda wildcards: [job.order, *job.after, *filter(is_made, files)]

    def started(self) -> None:
        leave_outputs_alone(self.snakemake.persistence, self.reports)

    def succeeded(self) -> None:
        if self.plan is None:
            return
        self.plan.prune()
        for line in self._outcomes():
            self._say(line)
        if any(job.rule.name == "package" for job in self.snakemake.dag.jobs):
            self._say(f"The archive is {ARCHIVE}; its README says which data are in it")

    def failed(self) -> None:
        for line in self._outcomes():
            self._say(line)
        for message in errors_left(self.root):
            self._say(message, logging.ERROR)

    def _with_outcomes(self, record: logging.LogRecord) -> bool:
        """With nothing to do, Snakemake says so and calls no hook."""
        if str(record.msg).startswith("Nothing to be done"):
            record.msg = "\n".join(["Nothing to be done.", *self._outcomes()])
        return True

    def _outcomes(self) -> Iterator[str]:
        """The verdict of each study that is up to date, and where to read it."""
        if self.plan is None:
            return
        for name, work in self.plan.works.items():
            own = (job for job in self.jobs if job.study == name and job.outputs)
            done = {job.stage: job for job in own if not self.plan.is_stale(job)}
            files = [done[stage].outputs[0] for stage in ("html", "pdf") if stage in done]
            if "compare" in done:
                where = " and ".join(files or done["compare"].outputs)
                yield f"{name}: {gather_verdicts(work).in_brief()}. See {where}"

    def _say(self, message: str, level: int = logging.INFO) -> None:
        self.logger.log(level, message, extra={"asprinted": True})
