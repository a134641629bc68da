"""`asprinted init`: a project around the user's own file. It only ever adds."""

import filecmp
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

import yaml

from asprinted.commands.describe import existing_file
from asprinted.commands.pin import SCHEMA, pinned_files
from asprinted.commands.trial_run import trial_run
from asprinted.errors import UserError
from asprinted.pipeline.environment import REQUIREMENTS, TEMPLATES
from asprinted.pipeline.files import WORK, replacing, write
from asprinted.pipeline.study_run import StudyRun
from asprinted.study.fields import check_file_name
from asprinted.study.load import load_study
from asprinted.study.project import CONFIG, Project, Settings
from asprinted.wording import in_words

SKELETON = {
    "Snakefile": "Snakefile",
    "profiles/default/config.yaml": "profiles/default/config.yaml",
    "profiles/slurm/config.yaml": "profiles/slurm/config.yaml",
    CONFIG: "config.yaml",
    ".gitignore": "gitignore.txt",
    ".github/workflows/reports.yml": "reports.yml",
}
CONFIDENTIAL = "# Data may be confidential. To commit a file all the same: git add --force FILE\n"
STORED = "# A run keeps a copy of the data here.\n"
NEXT_STEPS = """
# Type in the paper's numbers as they are printed, and each gets a verdict:
# published:
#   - {model: main, term: Intercept, estimate: 0.120, std_error: 0.031}
#   - {model: main, nobs: "1,234"}
"""


def main(
    file: str,
    formula: str,
    treatment: str | None,
    cluster: str | None,
    name: str | None,
    into: str,
    reading: Mapping[str, object],
) -> int:
    """Make a project in `into`, with one study that fits `formula` to `file`, which git ignores."""
    source, root = existing_file(file).absolute(), Path(into).expanduser().resolve()
    name = name or re.sub(r"\W+", "_", source.name.partition(".")[0]).strip("_") or "study"
    check_file_name(name)
    study, is_inside = f"config/studies/{name}.yaml", source.resolve().is_relative_to(root)
    place = source.resolve().relative_to(root).as_posix() if is_inside else f"data/{source.name}"
    if name == "index" or _is_taken(root / study):
        raise UserError(f"the study name '{name}' is taken", "Choose another with --name.")
    if _is_taken(root / place) and not filecmp.cmp(source, root / place, shallow=False):
        raise UserError(f"{place} exists, and is another file", "Rename yours.")
    errors = {"type": "cluster", "by": cluster} if cluster else "robust"
    model = {"formula": formula, "treatment": treatment, "se": errors}
    _try(name, _study_text(name, {"file": source.name, **reading}, model), source)

    files = {path: (TEMPLATES / template).read_bytes() for path, template in SKELETON.items()}
    if not _is_taken(root / REQUIREMENTS):
        files |= pinned_files()
    if _is_taken(root / ".gitignore"):
        del files[".gitignore"]
        _ignore(root, ".gitignore", [f"{WORK.as_posix()}/", ".snakemake/"], STORED)
    files[study] = _study_text(name, {"file": place, **reading}, model).encode()
    for path, content in files.items():
        if not _is_taken(root / path):
            write(root / path, content)
            print(f"Wrote {path}")
        elif not (root / path).is_file() or (root / path).read_bytes() != content:
            print(f"Kept your {path}")
    # Beside the file and last, the pattern outranks any other that would let the file in.
    pattern = "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", Path(place).name)
    is_new = not _is_taken(root / place)
    rules = Path(place).with_name(".gitignore").as_posix()
    _ignore(root, rules, ["*" if is_new and not _is_taken(root / rules) else pattern], CONFIDENTIAL)
    if is_new:
        with replacing(root / place) as scratch:
            shutil.copyfile(source, scratch)
        print(f"Copied {file} to {place}, which git ignores")
    _say_what_is_next(root, study, into)
    return 0


def _ignore(root: Path, file: str, patterns: list[str], why: str) -> None:
    """Add to a .gitignore the patterns that it lacks, below all that it has."""
    before = (root / file).read_bytes() if (root / file).is_file() else b""
    lines = before.decode(errors="replace").splitlines()
    folders = tuple(line for line in lines if line.endswith("/"))
    absent = [line for line in patterns if line not in lines and not line.startswith(folders)]
    if absent and lines[-1:] != ["*"]:
        added = why + "".join(f"{line}\n" for line in absent)
        write(root / file, (before + b"\n" if before else b"") + added.encode())
        print(f"Told git to ignore {in_words(absent)} in {file}")


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _study_text(name: str, data: Mapping[str, object], model: Mapping[str, object]) -> str:
    sections = {
        "title": name,
        "data": {"data": dict(data)},
        "models": {"main": {key: value for key, value in model.items() if value}},
    }
    typed = (
        yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, width=10**6)
        for key, value in sections.items()
    )
    return f"# yaml-language-server: $schema=../../{SCHEMA}\n" + "\n".join(typed) + NEXT_STEPS


def _try(name: str, text: str, source: Path) -> None:
    """Before anything is written, so that a mistake leaves nothing to clear away."""
    project = Project(source.parent.resolve(), Settings(allow=(str(source.resolve().parent),)))
    try:
        errors = trial_run(StudyRun(project, name, load_study(text, ""))).errors
    except UserError as error:
        errors = [error]
    for found in errors:
        cause = re.sub(r"^(model 'main'|data set 'data'): ", "", found.cause)
        advice = found.advice
        if found.file:
            advice += "\n  Here such a key is an option, as in --missing NA or --footer 1."
        raise UserError(cause, advice, file=found.file, line=found.line if found.file else None)


def _say_what_is_next(root: Path, study: str, into: str) -> None:
    if b"asprinted" not in (root / "Snakefile").read_bytes():
        print(f"\nAdd this to your Snakefile:\n\n{(TEMPLATES / 'Snakefile').read_text('utf-8')}")
    if not Project.at(root).lists(study):
        print(f"\nAdd {study} to `studies` in {CONFIG}.")
    change = "" if root == Path.cwd().resolve() else f"cd {shlex.quote(into)} && "
    print(f"\nBuild the report with: {change}snakemake --cores all")
