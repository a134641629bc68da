"""A data set: its rows, and what is known of them."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from asprinted.language.evaluate import Scope
from asprinted.records import Count, DataFacts


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every column of `frame` is float64 or categorical text, and its index is 0, 1, …"""

    frame: pd.DataFrame
    facts: DataFacts

    def scope(self, **settings: Any) -> Scope:
        return Scope(self.frame, self.facts.unread, **settings)

    def after(self, event: str, frame: pd.DataFrame, **facts: Any) -> "Dataset":
        """The data set that a step gives, with the step entered in the account of N."""
        account = (*self.facts.account, Count(event, len(frame)))
        changed = self.facts.model_copy(update={"account": account, **facts})
        return Dataset(frame.reset_index(drop=True), changed)
