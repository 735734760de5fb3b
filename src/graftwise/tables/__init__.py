"""Files to typed columns."""

from graftwise.tables.column import read_column
from graftwise.tables.levels import level_key, match_level
from graftwise.tables.load import load_table, read_table, table_from_frame
from graftwise.tables.records import ColumnRecord, Table, Unreadable
from graftwise.tables.settings import ColumnOptions, ReadOptions
from graftwise.tables.writing import write_csv, write_parquet

__all__ = [
    "ColumnOptions",
    "ColumnRecord",
    "ReadOptions",
    "Table",
    "Unreadable",
    "level_key",
    "load_table",
    "match_level",
    "read_column",
    "read_table",
    "table_from_frame",
    "write_csv",
    "write_parquet",
]
