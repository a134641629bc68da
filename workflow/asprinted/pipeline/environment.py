"""The software of this run, as files from which it can be installed again.

asprinted is in no registry, so it goes in as a wheel of the very code that is running.
"""

import base64
import hashlib
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from asprinted import __version__
from asprinted.pipeline.versions import distribution, source_files
from asprinted.zips import zipped

TEMPLATES = Path(__file__).parent / "templates"
ENVIRONMENT = "environment"
REQUIREMENTS = f"{ENVIRONMENT}/requirements.txt"
PACKAGES = ("asprinted", "snakemake_logger_plugin_asprinted")
WHEEL = "Wheel-Version: 1.0\nGenerator: asprinted\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
ENTRY_POINTS = "[console_scripts]\nasprinted = asprinted.cli:main\n"


def environment_files() -> dict[str, bytes]:
    """Make the files of `environment/`: asprinted as a wheel, and the version of all
    that it needs.
    """
    wheel = f"{ENVIRONMENT}/asprinted-{__version__}-py3-none-any.whl"
    pins = [f"{name}=={version}" for name, version in sorted(_installed().items())]
    return {
        REQUIREMENTS: "\n".join([f"./{wheel}", *pins, ""]).encode(),
        f"{ENVIRONMENT}/python-version.txt": b"%d.%d\n" % sys.version_info[:2],
        wheel: _wheel(),
    }


def _installed() -> dict[str, str]:
    """The version of everything that asprinted needs here, and of the extras that are present."""
    versions: dict[str, str] = {}
    todo, seen = [("asprinted", ""), ("asprinted", "rd")], set[tuple[str, str]]()
    while todo:
        name, extra = wanted = todo.pop()
        if wanted in seen or not (found := distribution(name)):
            continue
        seen.add(wanted)
        versions[name] = found.version
        for needed in map(Requirement, found.requires or ()):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                todo += [(canonicalize_name(needed.name), part) for part in ("", *needed.extras)]
    del versions["asprinted"]
    return versions


def _wheel() -> bytes:
    home, info = Path(__file__).parents[2], f"asprinted-{__version__}.dist-info"
    paths = (path for package in PACKAGES for path in source_files(home / package))
    files = {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}
    installed = metadata.distribution("asprinted")
    texts = {name: installed.read_text(name) for name in ("METADATA", "licenses/LICENSE")}
    texts |= {"WHEEL": WHEEL, "entry_points.txt": ENTRY_POINTS}
    files |= {f"{info}/{name}": text.encode() for name, text in texts.items() if text}
    record = [f"{name},sha256={_hash(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    return zipped(files)


def _hash(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
