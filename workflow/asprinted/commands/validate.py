"""`asprinted validate`: what is wrong with each study, before a run is spent on it."""

import sys

from asprinted.commands.locate import find_study, project_here
from asprinted.commands.trial_run import trial_run
from asprinted.errors import UserError
from asprinted.pipeline.messages import described
from asprinted.wording import counted, in_words


def main(studies: list[str]) -> int:
    """Check these studies, or all of the project's, and give 1 if any has a mistake."""
    passed = [_is_valid(name) for name in studies or project_here().study_files()]
    return int(not all(passed))


def _is_valid(name: str) -> bool:
    try:
        run = find_study(name)
        found = trial_run(run)
        errors = found.errors
    except UserError as error:
        errors = [error]
    for message in dict.fromkeys(map(described, errors)):
        print(message, file=sys.stderr, flush=True)
    if errors:
        return False
    counts = {
        "model": len(run.study.models),
        "grid": len(run.study.grids),
        "printed number": found.printed,
    }
    tried = in_words(counted(count, noun) for noun, count in counts.items() if count)
    print(
        f"{run.name}: no mistakes found in {tried or 'its data'}",
        *found.unplaced,
        sep="\n  ",
        flush=True,
    )
    return True
