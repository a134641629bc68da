"""A declarative replication-report pipeline."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from asprinted.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

__version__ = "0.1.0"
__all__ = ["UserError", "run"]


def run(study: str | os.PathLike[str]) -> pd.DataFrame:
    """A study's numbers, with the columns of numbers.csv. `study` is its file or its name.

    Snakemake brings them up to date first, so the digits are those of the report.
    """
    from asprinted.commands.notebook import numbers_of

    return numbers_of(os.fspath(study))
