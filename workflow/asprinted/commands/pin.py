"""`asprinted pin`: the project's record of its software, written again after an upgrade."""

from asprinted.commands.locate import project_here
from asprinted.commands.schema import schema_text
from asprinted.errors import UserError
from asprinted.pipeline.environment import ENVIRONMENT, REQUIREMENTS, environment_files
from asprinted.pipeline.files import write

SCHEMA = f"{ENVIRONMENT}/study.schema.json"


def pinned_files() -> dict[str, bytes]:
    """Make the files that record the installed software and its schema of a study."""
    return {**environment_files(), SCHEMA: schema_text().encode()}


def main() -> int:
    """Write `environment/` again, unless it holds the user's own requirements."""
    root = project_here().root
    if (root / REQUIREMENTS).exists() and b"/asprinted-" not in (root / REQUIREMENTS).read_bytes():
        raise UserError(f"{REQUIREMENTS} is your own file, and would be lost", "Move it first.")
    for path, content in pinned_files().items():
        write(root / path, content)
        print(f"Wrote {path}")
    return 0
