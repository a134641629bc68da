"""Values gathered under their keys."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


def collated(pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    """List the values that come with each key. Keys and values keep their order."""
    found: dict[Key, list[Value]] = {}
    for key, value in pairs:
        found.setdefault(key, []).append(value)
    return found
