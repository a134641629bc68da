"""Names of terms as people type them: `a:b` and `b:a` are one term."""

from collections.abc import Iterable


def term_key(name: str) -> str:
    """A text that is equal for any two spellings of one term.

    It ignores spaces, backticks, `**` for `^`, and the order of an interaction's parts. An
    equation's prefix, as in `bus/a:b`, stays in front.
    """
    plain = "".join(name.split()).replace("`", "").replace("**", "^")
    first, *others = _split(plain, ":")
    *equation, first = _split(first, "/")
    return "/".join([*equation, ":".join(sorted([first, *others]))])


def find_term(typed: str, names: Iterable[str]) -> str | None:
    """The one of `names` that `typed` spells, or None. An exact match comes first."""
    known = list(names)
    if typed in known:
        return typed
    key = term_key(typed)
    return next((name for name in known if term_key(name) == key), None)


def _split(text: str, separator: str) -> list[str]:
    """Split at each separator that stands outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts
