"""CSV files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from asprinted.data.dataset import Dataset
from asprinted.errors import UserError
from asprinted.language.values import Values, finite
from asprinted.records import Count, DataFacts

MISSING_NUMBERS = pa.array(["NA", ".", "NaN", "nan"])
TRUTHS = pa.array(["false", "true"])


def read_csv(path: Path, file: str, wanted: Callable[[str], bool]) -> Dataset:
    try:
        names = pyarrow.csv.open_csv(path).schema.names
        used = [name for name in names if wanted(name)] or names[:1]
        options = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(used, pa.string()),
            include_columns=used,
            null_values=[""],
            strings_can_be_null=True,
        )
        table = pyarrow.csv.read_csv(path, convert_options=options)
    except pa.ArrowInvalid as error:
        raise UserError(f"this is not a CSV table: {error}", "Check the file.", file=file) from None
    frame = pd.DataFrame({name: _typed(table[name]) for name in used}, copy=False)
    unread = tuple(name for name in names if name not in used)
    return Dataset(frame, DataFacts(account=(Count(f"Read {file}", len(frame)),), unread=unread))


def _typed(cells: pa.ChunkedArray) -> Values:
    """Numbers, true/false as 0/1, or text. `NA` is missing except among words."""
    present = pc.if_else(pc.is_in(cells, MISSING_NUMBERS), None, cells)
    try:
        return finite(present.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        truths = pc.index_in(pc.utf8_lower(present), TRUTHS)
    if truths.null_count == present.null_count:
        return np.asarray(truths.cast(pa.float64()).to_numpy())
    return pd.Categorical(cells.to_pandas())
