"""A data set: its rows, and what is known of them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from asprinted.arrays import Array
from asprinted.columns.values import Values, take, values_of
from asprinted.errors import UserError, unknown
from asprinted.formula.evaluate import Scope
from asprinted.records import Count, DataFacts


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every column of `frame` is float64 or categorical text, and its index is 0, 1, …"""

    frame: pd.DataFrame
    facts: DataFacts

    @property
    def names(self) -> list[str]:
        """Every column, read or not."""
        return [*self.frame.columns, *self.facts.unread]

    def scope(self, **settings: Any) -> Scope:
        return Scope(self.frame, self.facts.unread, **settings)

    def columns(self, names: Iterable[str]) -> list[Values]:
        return list(map(self.scope().column, names))

    def require(self, names: Iterable[str]) -> None:
        known = dict.fromkeys(self.names)
        if absent := [name for name in names if name not in known]:
            raise unknown("column", absent[0], known)

    def at(self, rows: Array) -> dict[str, Values]:
        """Every column at `rows`, where -1 gives missing."""
        return {name: take(values_of(column), rows) for name, column in self.frame.items()}

    def labels_under(self, new_name: Callable[[str], str | None]) -> dict[str, str]:
        """The labels of columns and of their values, renamed, or dropped where it gives None."""
        known, found = set(self.names), {}
        for key, label in self.facts.labels.items():
            column = key if key in known else key.rpartition("[")[0]
            if (name := new_name(column)) is not None:
                found[name + key.removeprefix(column)] = label
        return found

    def after(self, event: str, frame: pd.DataFrame, **facts: Any) -> "Dataset":
        """The data set that a step gives, with the step entered in the account of N."""
        account = (*self.facts.account, Count(event, len(frame)))
        unread = dict.fromkeys(facts.pop("unread", self.facts.unread))
        facts["unread"] = tuple(name for name in unread if name not in frame.columns)
        changed = self.facts.model_copy(update={"account": account, **facts})
        return Dataset(frame.reset_index(drop=True), changed)


def frame_of(columns: Mapping[str, Values], rows: int) -> pd.DataFrame:
    return pd.DataFrame(columns, index=pd.RangeIndex(rows), copy=False)


@dataclass(frozen=True)
class Context:
    """What a step may ask of its study: other data sets, and whether a column is used at all."""

    dataset: Callable[[str], Dataset]
    is_used: Callable[[str], bool]
    most_rows: int

    def check_size(self, count: int, what: str = "rows") -> None:
        if count > self.most_rows:
            cause = f"this step would make {count:,} {what}; the limit is {self.most_rows:,}"
            raise UserError(cause, "Check for a data set that is stacked or reshaped repeatedly.")
