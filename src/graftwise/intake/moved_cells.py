"""Copy cells from one row of a table to another, with their bounds and their text as written."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from graftwise._types import Ints
from graftwise.tables import Table


def with_cells_from(table: Table, sources: Mapping[str, Ints]) -> Table:
    """`sources` gives, for each row of a column, the position of the row whose cell it takes."""
    frame, records, written = table.frame.copy(deep=False), dict(table.records), dict(table.written)
    for name, source in sources.items():
        frame[name] = frame[name].array[source]
        written[name] = partial(_written, table, name, source)
        if span := records[name].span:
            records[name] = replace(records[name], span=span.take(source))
    return replace(table, frame=frame, records=records, written=written)


def _written(table: Table, name: str, source: Ints) -> list[str]:
    return list(table.text(name).iloc[source])
