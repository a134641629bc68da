"""A project's folder: its settings, its studies, and the files that they may read."""

import glob
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from asprinted.errors import UserError, unknown
from asprinted.study.fields import Keys, Many, check_file_name
from asprinted.study.load import load_study
from asprinted.study.source import Source, read_yaml
from asprinted.study.study import Study
from asprinted.study.validation import validated

CONFIG = "config/config.yaml"


class Settings(Keys):
    studies: Many[str] = ("config/studies/*.yaml",)
    allow: Many[str] = ()


def decode(content: bytes, file: str, encoding: str | None = None) -> str:
    """Text as people save it. Left unlimited, the detector takes cp1252 for other code pages."""
    if encoding:
        try:
            return content.decode(encoding)
        except UnicodeError:
            raise UserError(f"this is not {encoding}", "Check `encoding`.", file=file) from None
    best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if best is None:
        raise UserError("this is not text", "Save it as UTF-8, or name its `encoding`.", file=file)
    return str(best)


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @classmethod
    def at(cls, root: Path) -> "Project":
        config = root / CONFIG
        text = decode(config.read_bytes(), CONFIG) if config.is_file() else ""
        try:
            tree = read_yaml(text) or {}
        except UserError as error:
            raise Source(CONFIG, text, None).blame(error) from None
        return cls(root.resolve(), validated(Settings, Source(CONFIG, text, tree)))

    def study_files(self) -> dict[str, str]:
        """Each study's name, and its file."""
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

    def study(self, file: str) -> Study:
        return load_study(decode((self.root / file).read_bytes(), file), file)

    def locate(self, file: str) -> Path:
        """The real path of a file that a study names, if it may be read. It need not exist yet."""
        path = (self.root / file).resolve()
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
        return path

    def existing(self, file: str) -> Path:
        path = self.locate(file)
        if not path.is_file():
            folder = Path(file).parent
            others = [str(folder / other.name) for other in sorted(path.parent.glob("*"))]
            raise unknown("file", file, others)
        return path
