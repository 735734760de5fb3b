import pandas as pd
import pytest

from graftwise.tables import ColumnOptions, ReadOptions, load_table, read_column


@pytest.fixture
def load(tmp_path):
    """Read text or bytes as a file."""

    def load(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(path, ReadOptions(**options))

    return load


@pytest.fixture
def read():
    """Read cells as a column, giving a list with None for each blank, and the record."""

    def read(cells, name="x", **options):
        values, record = read_column(
            pd.Series(cells, name=name, dtype=object), ColumnOptions(**options)
        )
        return [None if pd.isna(value) else value for value in values], record

    return read
