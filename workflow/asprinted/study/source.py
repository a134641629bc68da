"""YAML read as words that remember their lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from asprinted.errors import UserError
from asprinted.study import limits

Tree: TypeAlias = Any
Path: TypeAlias = tuple[str | int, ...]
NULLS = ("", "~", "null", "Null", "NULL")
QUOTE_ADVICE = (
    "Put quotes around an expression that starts with ! or a backtick, or that holds a comma,"
    " a colon or square brackets inside [...] or {...}."
)


class Word(str):
    """A scalar as typed, so that `no` stays a word and `0.10` keeps its two decimals."""

    line: int

    def __new__(cls, text: str, line: int = 0) -> "Word":
        word = super().__new__(cls, text)
        word.line = line
        return word


def read_yaml(text: str) -> Tree:
    """Dicts, lists, None and `Word`s."""
    limits.check(len(text), limits.MOST_BYTES, "characters", "Split it into several studies.")
    try:
        root = yaml.compose(text, Loader=_Loader)
    except UserError:
        raise
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        detail = str(error).partition("\n")[0]
        raise UserError(f"this is not YAML: {detail}", "Save it as plain text.") from None
    if root is None:
        return None
    _check_aliases(root, limits.Allowance("its aliases"), 0)
    return _tree(root, False)


class _Loader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        _check_depth(self.depth, self.line + 1)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _check_depth(depth: int, line: int) -> None:
    advice = "Look for brackets that are not closed, or an alias inside its own anchor."
    limits.check(depth, limits.MOST_LEVELS, "levels are nested", advice, line)


def _check_aliases(node: yaml.Node, allowance: limits.Allowance, depth: int) -> None:
    """An alias is one node in many places, so the tree can be far larger than its text."""
    line, is_scalar = node.start_mark.line + 1, isinstance(node, yaml.ScalarNode)
    _check_depth(depth, line)
    allowance.spend(node.value if is_scalar else "", line)
    for item in () if is_scalar else node.value:
        for child in item if isinstance(item, tuple) else [item]:
            _check_aliases(child, allowance, depth + 1)


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> UserError:
    line = error.problem_mark.line + 1 if error.problem_mark else None
    typed = "".join(text.splitlines()[line - 1 : line]) if line else ""
    if "\t" in typed:
        advice = "Indent with spaces, not tabs."
    elif re.search(r"[!`\[{]|: .*: ", typed):
        advice = QUOTE_ADVICE
    else:
        advice = "Check the indentation, and that brackets and quotes are closed."
    return UserError(f"this is not valid YAML: {error.problem}", advice, line=line)


def _tree(node: yaml.Node, in_brackets: bool) -> Tree:
    line = node.start_mark.line + 1
    if not node.tag.startswith("tag:yaml.org") or _starts_with_bang(node):
        raise UserError("YAML takes a leading ! for a tag", QUOTE_ADVICE, line=line)
    if isinstance(node, yaml.SequenceNode):
        return [_tree(item, bool(node.flow_style)) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        return _mapping(node)
    unquoted = isinstance(node, yaml.ScalarNode) and not node.style
    if unquoted and in_brackets and node.value.count("(") > node.value.count(")"):
        raise UserError(f"YAML cut '{node.value}' at a comma", QUOTE_ADVICE, line=line)
    if re.search("[\0\ud800-\udfff]", node.value):
        raise UserError("this holds an escape that is no character", "Take it out.", line=line)
    return None if unquoted and node.value in NULLS else Word(node.value, line)


def _starts_with_bang(node: yaml.Node) -> bool:
    """A lone ! is a tag too, and YAML would drop it from `! missing(x)` in silence."""
    mark = node.start_mark
    return mark.buffer is not None and mark.buffer[mark.index] == "!"


def _mapping(node: yaml.MappingNode) -> dict[Word, Tree]:
    found: dict[Word, Tree] = {}
    previous = None
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise UserError("a key must be a plain name", QUOTE_ADVICE, line=line)
        if key.value in found:
            raise UserError(f"the key '{key.value}' is repeated", "Keep one of them.", line=line)
        if node.flow_style and isinstance(previous, Word) and value.value == "":
            cause = f"YAML cut the value after '{previous}' at a comma"
            raise UserError(cause, 'Put quotes around it, as in "27,178".', line=line)
        previous = found[Word(key.value, line)] = _tree(value, bool(node.flow_style))
    return found


def words(tree: Tree) -> Iterator[Word]:
    """Every key and scalar."""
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
class Source:
    """A study file as typed and as expanded, to say where something stands."""

    file: str
    text: str
    tree: Tree

    def line(self, path: Path, about: str = "") -> int | None:
        """The line of `path`, or of the first word under it that mentions `about`."""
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
        """The error with its file and line, unless it already names a file."""
        if error.file:
            return error
        cause = f"{subject}: {error.cause}" if subject else error.cause
        line = error.line or self.line(path, error.about)
        return UserError(cause, error.advice, file=self.file, line=line, cells=error.cells)
