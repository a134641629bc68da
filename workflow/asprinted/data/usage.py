"""Which columns a study uses, known before any file is read."""

import re
from collections.abc import Iterator
from functools import cached_property

from asprinted.formula.tree import PLAIN_NAME
from asprinted.study.datasets import Distinct, Long, Rename
from asprinted.study.source import Tree, words
from asprinted.study.study import Study

# What stands under these keys is carried along or names something else: no number rests on it.
PASSIVE_IN_STEPS = ("keep", "drop", "merge", "append", "expect")
PASSIVE_IN_MODELS = ("data", "like", "convention")


def stub_suffix(stub: str, column: str) -> float | None:
    """80 for the stub `wage` and the column `wage80`, `wage_80` or `wage.80`."""
    found = re.fullmatch(rf"{re.escape(stub)}[_.]?([0-9]{{1,15}})", column)
    return float(found[1]) if found else None


class Usage:
    """A fault in a column stops a run only if the column is used."""

    def __init__(self, study: Study) -> None:
        self.tree = study.origin.tree
        self.described = study.described
        self.steps = [step for keys in study.data.values() for step in keys.steps]
        self.stubs = {stub for step in self.steps if isinstance(step, Long) for stub in step.long}
        self.whole_rows = any(isinstance(s, Distinct) and not s.distinct for s in self.steps)

    @cached_property
    def _named(self) -> set[str]:
        steps = [keys.get("steps") for keys in self.tree["data"].values()]
        models = [*self.tree["models"].values(), *(self.tree.get("grids") or {}).values()]
        texts = [*_values(steps, PASSIVE_IN_STEPS), *_values(models, PASSIVE_IN_MODELS)]
        texts += self.described
        pairs = (found for t in texts for found in re.findall(rf"`([^`]+)`|({PLAIN_NAME})", t))
        renamed = (old for step in self.steps if isinstance(step, Rename) for old in step.rename)
        return {*texts, *(quoted or plain for quoted, plain in pairs), *renamed}

    @cached_property
    def key(self) -> list[object]:
        """All that the two answers below depend on."""
        return [sorted(self._named), sorted(self.stubs), self.whole_rows]

    def is_used(self, column: str) -> bool:
        return column in self._named or any(
            stub_suffix(stub, column) is not None for stub in self.stubs
        )

    def must_read(self, column: str) -> bool:
        return self.whole_rows or self.is_used(column)


def _values(tree: Tree, passive: tuple[str, ...]) -> Iterator[str]:
    """The scalars, without the keys. `passive` keys are passed over in the outermost mapping."""
    if isinstance(tree, dict):
        for key, value in tree.items():
            if key not in passive:
                yield from _values(value, ())
    elif isinstance(tree, list):
        for item in tree:
            yield from _values(item, passive)
    else:
        yield from words(tree)
