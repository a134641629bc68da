"""A project's folder: its settings, its studies, and the files that they may read."""

import glob
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from charset_normalizer import from_bytes

from asprinted.errors import UserError, unknown
from asprinted.study.fields import Many, Options, check_file_name
from asprinted.study.limits import MOST_BYTES
from asprinted.study.load import load_study
from asprinted.study.source import StudyFile, read_yaml
from asprinted.study.study import Study
from asprinted.study.validation import validated

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
CONFIG = "config/config.yaml"


class Settings(Options):
    """The keys of config/config.yaml."""

    studies: Many[str] = ("config/studies/*.yaml",)
    allow: Many[str] = ()
    package: Many[str] = ()


def decode(content: bytes, file: str, encoding: str | None = None) -> str:
    """Decode text as people save it: in UTF-8, UTF-16 or Windows-1252, unless `encoding` is given.
    Left unlimited, the detector would take the last for other code pages.
    """
    if encoding:
        try:
            return content.decode(encoding)
        except UnicodeError:
            raise UserError(f"this is not {encoding}", "Check `encoding`.", file=file) from None
    # The first that fits is taken: the detector's own ranking reads a UTF-8 minus as cp1252.
    fits = from_bytes(content, cp_isolation=ENCODINGS, threshold=100.0, preemptive_behaviour=False)
    best = min(fits, key=lambda fit: ENCODINGS.index(fit.encoding), default=None)
    if best is None:
        raise UserError("this is not text", "Save it as UTF-8, or name its `encoding`.", file=file)
    return str(best)


@dataclass(frozen=True)
class Project:
    """A project's folder and its settings."""

    root: Path
    settings: Settings

    @classmethod
    def at(cls, root: Path, overrides: Mapping[str, object] | None = None) -> "Project":
        """The project in a folder. `overrides` is Snakemake's `config`, which may hold any key."""
        config = root / CONFIG
        text = decode(config.read_bytes(), CONFIG) if config.is_file() else ""
        with StudyFile(CONFIG, text, None).blaming():
            tree = read_yaml(text) or {}
        settings = validated(Settings, StudyFile(CONFIG, text, tree))
        if given := {k: v for k, v in (overrides or {}).items() if k in Settings.model_fields}:
            settings = validated(Settings, StudyFile("--config", "", settings.model_dump() | given))
        return cls(root.resolve(), settings)

    def study_files(self) -> dict[str, str]:
        """Find the file of each study, by the study's name."""
        found: dict[str, str] = {}
        for pattern in self.settings.studies:
            files = sorted(glob.glob(pattern, root_dir=self.root))  # noqa: PTH207
            if not files:
                raise UserError(f"no study matches {pattern}", "Check `studies`.", file=CONFIG)
            for file in files:
                name = Path(file).stem
                check_file_name(name)
                if name == "index" or found.setdefault(name, file) != file:
                    raise UserError(f"the name '{name}' is taken", "Rename the file.", file=file)
        return found

    def lists(self, file: str) -> bool:
        """Tell whether the file is among the project's studies."""
        return any(self.root / file == self.root / os.path.normpath(f) for f in self._listed)

    def check_name_is_free(self, file: str) -> None:
        """Refuse a study that is not listed, if its results would replace those of one that is."""
        if (name := Path(file).stem) in self._study_names:
            raise UserError(f"the name '{name}' is taken", "Rename the file.", file=file)

    def study(self, file: str) -> Study:
        """Read and check the study in a file."""
        # Four bytes make a character at most, so a file cut here is still refused as too long.
        with (self.root / file).open("rb") as stream:
            content = stream.read(4 * MOST_BYTES + 4)
        return load_study(decode(content, file), file)

    def locate(self, file: str) -> Path:
        """Give the real path of a file that a study names, and refuse one that it may not read. The
        file need not exist yet.
        """
        path = Path(os.path.realpath(self.root / file))
        allowed = [
            self.root,
            *(self.root / Path(name).expanduser() for name in self.settings.allow),
        ]
        if "://" in file or not any(path.is_relative_to(folder.resolve()) for folder in allowed):
            raise UserError(
                f"'{file}' is outside the project",
                f"Copy it into data/, or list its folder under `allow` in {CONFIG}.",
                about=file,
            )
        if self._is_written(path):
            advice = "Move it to data/, where no run can replace or remove it."
            raise UserError(f"'{file}' is where a run writes its results", advice, about=file)
        return path

    def _is_written(self, path: Path) -> bool:
        folders = [self.root / "results" / name for name in (".work", *self._study_names)]
        folders += [self.root / "reports" / name for name in self._study_names]
        reports = (self.root / "reports").resolve()
        return any(path.is_relative_to(folder.resolve()) for folder in folders) or (
            path.parent == reports and path.suffix in (".html", ".pdf")
        )

    @cached_property
    def _study_names(self) -> list[str]:
        return [Path(file).stem for file in self._listed]

    @cached_property
    def _listed(self) -> list[str]:
        patterns = self.settings.studies
        return [f for p in patterns for f in glob.glob(p, root_dir=self.root)]  # noqa: PTH207

    def existing(self, file: str) -> Path:
        """Give the real path of a file that a study names, and refuse one that is not there."""
        path = self.locate(file)
        if not path.is_file():
            folder = Path(file).parent
            others = [str(folder / other.name) for other in sorted(path.parent.glob("*"))]
            raise unknown("file", file, others)
        return path

    def text(self, file: str) -> str:
        """Read a text file that a study names."""
        return decode(self.existing(file).read_bytes(), file)
