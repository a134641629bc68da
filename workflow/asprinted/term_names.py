"""Names of terms as people type them: `a:b` and `b:a` are one term."""

from collections.abc import Iterable


def term_key(name: str) -> str:
    """Give a text that is equal for any two spellings of one term.

    It ignores spaces, backticks, `**` for `^`, and the order of an interaction's parts. An
    equation's prefix, as in `bus/a:b`, stays in front, and a group, as in `a:b @ g=1`, behind.
    """
    plain = "".join(name.split()).replace("`", "").replace("**", "^")
    term, *groups = split_outside_brackets(plain, "@")
    first, *others = split_outside_brackets(term, ":")
    *equation, first = split_outside_brackets(first, "/")
    return "@".join(["/".join([*equation, ":".join(sorted([first, *others]))]), *groups])


def find_term(typed: str, names: Iterable[str]) -> str | None:
    """Find the one of `names` that `typed` spells, or None. An exact match comes first."""
    known = list(names)
    if typed in known:
        return typed
    key = term_key(typed)
    return next((name for name in known if term_key(name) == key), None)


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """Split at each separator that stands outside brackets."""
    if separator not in text:
        return [text]
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return parts
