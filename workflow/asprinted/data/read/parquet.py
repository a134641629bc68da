"""Parquet files."""

from pathlib import Path

from asprinted.data.read.numerals import ASSUMED_POINT
from asprinted.data.read.table import RawTable, Wanted
from asprinted.study.datasets import DataSet


def read_parquet(path: Path, keys: DataSet, wanted: Wanted) -> RawTable:
    """Read the wanted columns of a Parquet file, in the types that it gives them."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        names, rows = file.schema_arrow.names, file.metadata.num_rows
        table = file.read([name for name in names if wanted(name)])
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return RawTable(names, rows, columns, mark=ASSUMED_POINT)
