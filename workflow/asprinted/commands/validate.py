"""`asprinted validate`: what is wrong with each study, before a run is spent on it."""

import sys

from asprinted.commands.finding import find_study, project_here
from asprinted.commands.rehearsal import rehearse
from asprinted.errors import UserError, listing
from asprinted.pipeline.messages import described
from asprinted.wording import counted, in_words


def main(studies: list[str]) -> int:
    failed = False
    for name in studies or project_here().study_files():
        try:
            work = find_study(name)
            found = rehearse(work)
            errors = found.errors
        except UserError as error:
            errors = [error]
        for message in dict.fromkeys(map(described, errors)):
            print(message, file=sys.stderr, flush=True)
        failed = failed or bool(errors)
        if not errors:
            study = work.study
            counts = {
                "model": len(study.models),
                "grid": len(study.grids),
                "printed number": found.printed,
            }
            tried = in_words(counted(count, noun) for noun, count in counts.items() if count)
            print(f"{work.name}: no mistakes found in {tried or 'its data'}", flush=True)
            if found.left:
                print(f"  Left for the run: {listing(found.left)}", flush=True)
    return int(failed)
