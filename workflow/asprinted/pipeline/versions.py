"""The software that results depend on, as versions and as hashes of asprinted's own files."""

import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import asprinted
from asprinted.pipeline.files import digest

PACKAGE = Path(asprinted.__file__).parent
COMPUTING_LIBRARIES = (
    *("numpy", "scipy", "pandas", "pyarrow", "within-py", "linearmodels", "statsmodels"),
    *("scikit-learn", "rdrobust", "pyreadstat", "python-calamine", "rdata"),
)
REPORTING_LIBRARIES = ("matplotlib", "weasyprint")
SOURCE_SUFFIXES = (".py", ".smk", ".html", ".css", ".js", ".md", ".txt", ".yaml", ".yml", "")


def versions(
    libraries: Iterable[str] = COMPUTING_LIBRARIES + REPORTING_LIBRARIES,
) -> dict[str, str]:
    """The versions of asprinted, of Python, and of those of the libraries that are installed."""
    python = ".".join(map(str, sys.version_info[:3]))
    installed = {name: found.version for name in libraries if (found := distribution(name))}
    return {"asprinted": asprinted.__version__, "Python": python} | installed


def distribution(name: str) -> metadata.Distribution | None:
    """The installed package of that name, if there is one."""
    return next(iter(metadata.distributions(name=name)), None)


@cache
def computing_key() -> str:
    """A hash of the software that numbers depend on, which leaves out the report's."""
    folders = (PACKAGE / "report", PACKAGE / "commands")
    modules = (path for path in PACKAGE.rglob("[!.]*.py") if not set(folders) & set(path.parents))
    return digest(versions(COMPUTING_LIBRARIES), _contents(modules))


@cache
def reporting_key() -> str:
    """A hash of all the software that a report depends on, its templates included."""
    return digest(
        computing_key(), versions(REPORTING_LIBRARIES), _contents(source_files(PACKAGE / "report"))
    )


def source_files(folder: Path) -> list[Path]:
    """The code and templates in a package, without what editors and file managers leave there."""
    found = (path for path in folder.rglob("[!.]*") if path.suffix in SOURCE_SUFFIXES)
    return sorted(filter(Path.is_file, found))


def _contents(files: Iterable[Path]) -> list[str]:
    return [path.read_text("utf-8") for path in sorted(files)]
