"""YAML read as words that remember their lines."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, TypeAlias

import yaml

from asprinted.errors import UserError
from asprinted.study import limits

Tree: TypeAlias = Any
Path: TypeAlias = tuple[str | int, ...]
NULLS = ("", "~", "null", "Null", "NULL")
TAGS = [
    f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "null", "map", "seq")
]
_COLON = re.compile(r"\s*:")
QUOTE_ADVICE = (
    "Put quotes around an expression that starts with ! or a backtick, or that holds a comma,"
    " a colon, square brackets or ${name} inside [...] or {...}."
)


class Word(str):
    """A scalar is kept as typed, with its line: `no` stays a word, and `0.10` has two decimals."""

    line: int

    def __new__(cls, text: str, line: int = 0) -> "Word":
        """Make a word that stands on `line`."""
        word = super().__new__(cls, text)
        word.line = line
        return word


def read_yaml(text: str) -> Tree:
    """Read YAML as dicts, lists, None and `Word`s, and refuse what YAML would silently misread."""
    limits.check(len(text), limits.MOST_BYTES, "characters", "Split it into several studies.")
    try:
        trees = _Composer(text).documents()
    except UserError:
        raise
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        detail = str(error).partition("\n")[0]
        raise UserError(f"this is not YAML: {detail}", "Save it as plain text.") from None
    if len(trees) > 1:
        raise UserError("this holds several YAML documents", "Take out the --- between them.")
    _check_size(trees, limits.Allowance("its aliases"), -1)
    return trees[0] if trees else None


def _check_depth(depth: int, line: int | None) -> None:
    advice = "Look for brackets that are not closed, or aliases of aliases."
    limits.check(depth, limits.MOST_LEVELS, "levels are nested", advice, line)


def _check_size(tree: Tree, allowance: limits.Allowance, depth: int) -> None:
    """An alias is one tree in many places, so the whole can be far larger than its text."""
    line = getattr(tree, "line", None)
    _check_depth(depth, line)
    allowance.spend(tree if isinstance(tree, Word) else "", line)
    if isinstance(tree, dict | list):
        for child in [*tree, *tree.values()] if isinstance(tree, dict) else tree:
            _check_size(child, allowance, depth + 1)


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> UserError:
    lines = text.splitlines()
    line = min(error.problem_mark.line + 1, len(lines)) if error.problem_mark else None
    if "nesting depth" in str(error.problem):  # libyaml may meet its own limit before ours.
        _check_depth(limits.MOST_LEVELS + 1, line)
    typed = lines[line - 1] if line else ""
    if re.match(r" *\t", typed):
        advice = "Indent with spaces, not tabs."
    elif re.search(r"[!`\[{]|: .*: ", typed):
        advice = QUOTE_ADVICE
    else:
        advice = "Check the indentation, and that brackets and quotes are closed."
    return UserError(f"this is not valid YAML: {error.problem}", advice, line=line)


class _Composer:
    """It builds the tree from libyaml's events, which keep the tags and colons that nodes lose."""

    def __init__(self, text: str) -> None:
        # libyaml takes a tab on an otherwise blank line for indentation.
        text = re.sub(r"(?m)^[ \t]+(?=\r?$|#)", lambda space: space[0].replace("\t", " "), text)
        self.lines = text.splitlines()
        self.events: Iterator[Any] = yaml.parse(text, yaml.CBaseLoader)
        self.anchors: dict[str, Tree] = {}

    def documents(self) -> list[Tree]:
        """Read the documents that are not empty."""
        starts = (event for event in self.events if isinstance(event, yaml.DocumentStartEvent))
        trees = [self._tree(next(self.events), False, 1) for _ in starts]
        return [tree for tree in trees if tree is not None]

    def _until_end(self) -> Iterator[Any]:
        return takewhile(lambda event: not isinstance(event, yaml.CollectionEndEvent), self.events)

    def _tree(self, event: Any, in_brackets: bool, depth: int) -> Tree:
        line = event.start_mark.line + 1
        _check_depth(depth, line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                cause = f"the alias *{event.anchor} has no anchor above it, or is nested in its own"
                raise UserError(cause, f"Mark what it stands for with &{event.anchor}.", line=line)
            return self.anchors[event.anchor]
        # A lone ! is a tag too, and YAML would drop it from `! missing(x)` in silence.
        if event.tag is not None and event.tag not in TAGS:
            raise UserError("YAML takes a leading ! for a tag", QUOTE_ADVICE, line=line)
        if isinstance(event, yaml.SequenceStartEvent):
            found: Tree = [
                self._tree(item, bool(event.flow_style), depth + 1) for item in self._until_end()
            ]
        elif isinstance(event, yaml.MappingStartEvent):
            found = self._mapping(bool(event.flow_style), depth + 1)
        else:
            found = _scalar(event, in_brackets, line)
        if event.anchor:
            self.anchors[event.anchor] = found
        return found

    def _mapping(self, in_brackets: bool, depth: int) -> dict[Word, Tree]:
        found: dict[Word, Tree] = {}
        previous = None
        for event in self._until_end():
            line, key = event.start_mark.line + 1, self._tree(event, False, depth)
            if isinstance(event, yaml.ScalarEvent):
                key = Word(event.value, line)
            if not isinstance(key, Word):
                raise UserError("a key must be a plain name", QUOTE_ADVICE, line=line)
            if key in found:
                raise UserError(f"the key '{key}' is repeated", "Keep one of them.", line=line)
            value = self._tree(next(self.events), in_brackets, depth)
            if in_brackets and isinstance(previous, Word) and not self._has_colon(event):
                cause = f"YAML cut the value after '{previous}' at a comma"
                raise UserError(cause, 'Put quotes around it, as in "27,178".', line=line)
            previous = found[key] = value
        return _merged(found)

    def _has_colon(self, key: Any) -> bool:
        return bool(_COLON.match(self.lines[key.end_mark.line], key.end_mark.column))


def _scalar(event: Any, in_brackets: bool, line: int) -> Word | None:
    text, unquoted = event.value, not event.style
    if unquoted and in_brackets and text.count("(") > text.count(")"):
        raise UserError(f"YAML cut '{text}' at a comma", QUOTE_ADVICE, line=line)
    if "\0" in text:
        raise UserError("this holds an escape that is no character", "Take it out.", line=line)
    return None if unquoted and text in NULLS else Word(text, line)


def _merged(keys: dict[Word, Tree]) -> dict[Word, Tree]:
    """`<<: *other` brings in the keys of other mappings that this one does not have, in its
    own place, since the order of columns and panels counts.
    """
    merge = next((key for key in keys if key == "<<"), None)
    if merge is None:
        return keys
    found: dict[Word, Tree] = dict.fromkeys(itertools.takewhile(lambda key: key is not merge, keys))
    others = keys.pop(merge)
    for other in others if isinstance(others, list) else [others]:
        if not isinstance(other, dict):
            raise UserError("<< takes the alias of a mapping", "Write <<: *name.", line=merge.line)
        found |= {key: value for key, value in other.items() if key not in found}
    return found | keys


def words(tree: Tree) -> Iterator[Word]:
    """Yield every key and scalar of a tree, in the file's order."""
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from words(key)
            yield from words(value)
    elif isinstance(tree, list):
        for item in tree:
            yield from words(item)
    elif isinstance(tree, Word):
        yield tree


@dataclass(frozen=True)
class StudyFile:
    """This holds a study file as typed and as expanded, to say on which line something stands."""

    file: str
    text: str
    tree: Tree

    def line(self, path: Path, about: str = "") -> int | None:
        """Find the line of `path`, or of the first word under it that mentions `about`."""
        tree, line = self.tree, None
        for step in path:
            if isinstance(tree, dict) and step in tree:
                line, tree = (
                    next(getattr(key, "line", line) for key in tree if key == step),
                    tree[step],
                )
            elif isinstance(tree, list) and isinstance(step, int) and step < len(tree):
                tree = tree[step]
                line = next((word.line for word in words(tree)), line)
        mention = re.compile(rf"(?<!\w){re.escape(about)}(?!\w)")
        return next((word.line for word in words(tree) if about and mention.search(word)), line)

    def blame(self, error: UserError, *path: str | int, subject: str = "") -> UserError:
        """Give the error this file and the line of `path`, unless it already names a file."""
        if error.file:
            return error
        cause = f"{subject}: {error.cause}" if subject else error.cause
        line = error.line or self.line(path, error.about)
        return UserError(cause, error.advice, file=self.file, line=line, cells=error.cells)

    @contextmanager
    def blaming(self, *path: str | int, subject: str = "") -> Iterator[None]:
        """Raise any `UserError` of the block as `blame` gives it."""
        try:
            yield
        except UserError as error:
            raise self.blame(error, *path, subject=subject) from None
