"""`asprinted validate`: what is wrong with each study, before a run is spent on it."""

import sys

from asprinted.commands.finding import find_study, project_here
from asprinted.commands.rehearsal import rehearse
from asprinted.errors import UserError, listing
from asprinted.pipeline.messages import described
from asprinted.wording import counted


def main(studies: list[str]) -> int:
    failed = False
    for study in studies or project_here().study_files():
        try:
            work = find_study(study)
            found = rehearse(work)
            errors = found.errors
        except UserError as error:
            errors = [error]
        for message in dict.fromkeys(map(described, errors)):
            print(message, file=sys.stderr, flush=True)
        failed = failed or bool(errors)
        if not errors:
            counts = [
                counted(len(work.study.models), "model"),
                counted(len(work.study.grids), "grid"),
                counted(found.printed, "printed number"),
            ]
            print(f"{work.name}: no mistakes found in {', '.join(counts)}", flush=True)
            if found.left:
                print(f"  Left for the run: {listing(found.left)}", flush=True)
    return int(failed)
