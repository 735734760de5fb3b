"""Files to typed columns, with a record of what was done to each.

`files.open_table` opens a file of any format. Text (`text_file`, `decoding`, `delimited`) and
workbooks become a `grid` of cells, in which `layout` finds the header and the patients;
`typed_files` have named columns already. `column` then gives each column its type, and `load`
gathers them into a `Table`. A file too long to hold comes in pieces (`long_text`), which `streamed`
types as if it had been read whole. `writing` goes the other way.

Cells are read as their user sees them (`appearance`, `display_formats`). What only the user can
settle (`marked_rows`, `garbled`) is a question, which stops the reading unless it is asked later.
"""

from graftwise.tables.column import read_column
from graftwise.tables.files import TableFile, open_table
from graftwise.tables.levels import level_key, match_level
from graftwise.tables.load import load_table, read_table
from graftwise.tables.records import ColumnRecord, Table, Unreadable
from graftwise.tables.settings import ColumnOptions, ReadOptions
from graftwise.tables.writing import write_csv, write_parquet

__all__ = [
    "ColumnOptions",
    "ColumnRecord",
    "ReadOptions",
    "Table",
    "TableFile",
    "Unreadable",
    "level_key",
    "load_table",
    "match_level",
    "open_table",
    "read_column",
    "read_table",
    "write_csv",
    "write_parquet",
]
