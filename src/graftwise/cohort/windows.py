"""The joins, which DuckDB does out of core. Only numbers reach it: no name or text is ever SQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graftwise._types import Floats, Ints
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.times import NO_TIME
from graftwise.saving import scratch

MEMORY = "600MB"
ROWS_AT_ONCE = 40_000  # patients are joined in parts, which bounds the groups held at once

# Of results at one time, the last reported stands, and then the highest: never the file's order.
_FIRST, _LAST = "arg_max(value, (-time, known, value))", "arg_max(value, (time, known, value))"
_SUMMARIES = {
    "nearest": "arg_max(value, (-abs(time - anchor), time, known, value))",
    "first": _FIRST,
    "last": _LAST,
    "min": "min(value)",
    "max": "max(value)",
    "change": f"CASE WHEN max(time) > min(time) THEN {_LAST} - {_FIRST} END",
    # Where a bound leaves an extreme open, the nearest that the extreme can be.
    "min_at_most": "CASE WHEN min(side) < 0 THEN min(CASE WHEN side <= 0 THEN value END) END",
    "max_at_least": "CASE WHEN max(side) > 0 THEN max(CASE WHEN side >= 0 THEN value END) END",
}


class Database(NamedTuple):
    """A connection, and the temporary folder for whatever does not fit in memory."""

    connection: Any
    folder: Path

    def run(self, query: str, **tables: dict[str, Any]) -> Any:
        """The query's columns. It may name `tables`, each a mapping of arrays."""
        for name, columns in tables.items():
            self.connection.register(name, pa.table(columns))
        found = self.connection.execute(query).fetchnumpy()
        for name in tables:
            self.connection.unregister(name)
        return found


@contextmanager
def open_database() -> Iterator[Database]:
    import duckdb

    with scratch() as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "preserve_insertion_order": False,
            "memory_limit": MEMORY,
            "temp_directory": str(folder / "spill"),
            "threads": min(pa.cpu_count(), 4),  # each needs its share of the memory
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            try:
                yield Database(connection, folder)
            except duckdb.IOException as error:  # its only files are those that it spills
                raise OSError(str(error)) from error


class TimedValues:
    """Events that each give a value of one of `tests` numbered tests, to summarise in windows.

    A database holds one such set at a time.
    """

    def __init__(self, database: Database, index: IndexTimes, tests: int) -> None:
        self._database, self._index, self.tests = database, index, tests
        self._parts = len(index) // ROWS_AT_ONCE + 1
        for part in range(self._parts):
            database.run(
                f"CREATE OR REPLACE TABLE results_{part} "
                "(patient INTEGER, test INTEGER, time BIGINT, known BIGINT, value DOUBLE, "
                "side TINYINT)"
            )

    def add(
        self,
        patient: Ints,
        test: Ints,
        time: Ints,
        known: Ints,
        value: Floats,
        side: Ints | None = None,
    ) -> None:
        """`known` is when each result could first have been seen.

        `side` is -1 for a bound such as <5, 1 for one such as >5, and 0 for a measurement.
        """
        columns = {"patient": patient, "test": test, "time": time, "known": known, "value": value}
        columns["side"] = np.zeros(len(value), np.int64) if side is None else side
        parts = patient % self._parts
        for part in range(self._parts):
            own = np.flatnonzero(parts == part)
            batch = {name: values[own] for name, values in columns.items()}
            self._database.run(f"INSERT INTO results_{part} FROM batch", batch=batch)

    def summarise(
        self, anchor: Ints, before: int, after: int, summaries: Sequence[str]
    ) -> dict[str, Floats]:
        """For each summary, a row for each test and a column for each index time.

        The window includes both its ends, and holds only what was known at the index time.
        """
        patient, index_time = self._index.patient, self._index.time
        found = {name: np.full((self.tests, len(index_time)), np.nan) for name in summaries}
        chosen = ", ".join(f"{_SUMMARIES[name]} AS value_{name}" for name in found)
        # A window meets at most two slots, so a long record is not joined to each of its rows.
        width = int(before + after + 1)
        for part in range(self._parts if found else 0):
            own = np.flatnonzero((patient % self._parts == part) & (anchor != NO_TIME))
            windows = {"place": own, "who": patient[own], "index_time": index_time[own]}
            windows |= {"anchor": anchor[own], "low": anchor[own] - before}
            windows["high"] = np.minimum(anchor[own] + after, index_time[own])
            query = f"""
                WITH slots AS (
                    SELECT *, unnest(range(low // {width}, high // {width} + 1)) AS slot
                    FROM windows
                )
                SELECT place, test, {chosen}
                FROM results_{part} JOIN slots ON patient = who AND time // {width} = slot
                WHERE time BETWEEN low AND high AND known <= index_time
                GROUP BY place, test"""
            rows = self._database.run(query, windows=windows)
            for name, values in found.items():
                values[rows["test"], rows["place"]] = np.ma.filled(rows[f"value_{name}"], np.nan)
        return found


def current_stay(
    database: Database, index: IndexTimes, patient: Ints, start: Ints, end: Ints
) -> Ints:
    """For each index time, the place of the stay that began last among those under way, or -1.

    An `end` of NO_TIME leaves a stay open. Of two that begin together, the later place is taken.
    """
    rows = database.run(
        f"""SELECT place, arg_max(stay, (began, stay)) AS stay
            FROM asked JOIN stays ON patient = who
            WHERE began <= index_time AND (ended >= index_time OR ended = {NO_TIME})
            GROUP BY place""",
        asked={"place": np.arange(len(index)), "who": index.patient, "index_time": index.time},
        stays={"stay": np.arange(len(start)), "patient": patient, "began": start, "ended": end},
    )
    found = np.full(len(index), -1)
    found[rows["place"]] = rows["stay"]
    return found
