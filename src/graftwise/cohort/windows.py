"""The joins, which DuckDB does out of core. Only numbers reach it: no name or text is ever SQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graftwise._types import Floats, Ints
from graftwise.cohort.index_times import IndexTimes
from graftwise.saving import scratch
from graftwise.tables.zones import NO_TIME

MEMORY = "600MB"
ROWS_AT_ONCE = 40_000  # patients are joined in parts, which bounds the groups held at once

# A bound, such as <20, is stored as its limit and its side. A measured result has side 0.
SIDES = {"<": -2, "<=": -1, "": 0, ">=": 1, ">": 2}


class WindowValues(NamedTuple):
    """A row for each test and a column for each index time. What rests on a bound is a bound."""

    values: Floats
    sides: Ints


def _pick(preference: str) -> tuple[str, str]:
    """Of results at one time, the last reported stands, then the highest: not the file's order."""
    result = f"max(struct_pack(preference := {preference}, time, known, value, side))"
    return f"{result}.value", f"{result}.side"


def _extreme(way: str) -> tuple[str, str]:
    """The lowest of <5 and 3 is <=3. With "-" for `way`, the highest of >10 and 50 is >=50."""

    def least(sides: str) -> str:
        return f"min(CASE WHEN {way}side {sides} THEN {way}value END)"

    is_open = f"min({way}side) < 0"
    value = f"CASE WHEN {is_open} THEN {least('<= 0')} ELSE min({way}value) END"
    side = f"""CASE WHEN {value} = {least("= -2")} THEN -2 WHEN {is_open} THEN -1
        WHEN {value} = {least("<= 0")} THEN 0 WHEN {value} = {least("= 1")} THEN 1 ELSE 2 END"""
    return way + value, way + side


def _change() -> tuple[str, str]:
    """A rise from <5 to 100 is >95. From <5 to <5, the change is not known, and is blank."""
    (was, start), (now, end) = _pick("-time"), _pick("time")
    return (
        f"CASE WHEN max(time) > min(time) AND {start} * {end} <= 0 THEN {now} - {was} END",
        f"CASE WHEN abs({start}) > abs({end}) THEN -{start} ELSE {end} END",
    )


# The SQL for each summary's value, and for its side.
_SUMMARIES = {
    "nearest": _pick("-abs(time - anchor)"),
    "first": _pick("-time"),
    "last": _pick("time"),
    "min": _extreme(""),
    "max": _extreme("-"),
    "change": _change(),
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
        self._database, self._index, self._tests = database, index, tests
        self._parts = len(index) // ROWS_AT_ONCE + 1
        for part in range(self._parts):
            database.run(
                f"CREATE OR REPLACE TABLE results_{part} "
                "(patient INTEGER, test INTEGER, time BIGINT, known BIGINT, value DOUBLE, "
                "side TINYINT)"
            )

    def add(
        self, patient: Ints, test: Ints, time: Ints, known: Ints, value: Floats, side: Ints
    ) -> None:
        """`known` is when each could first be seen."""
        columns: dict[str, Any] = {"patient": patient, "test": test, "time": time, "known": known}
        columns |= {"value": value, "side": side}
        parts = patient % self._parts
        for part in range(self._parts):
            own = np.flatnonzero(parts == part)
            batch = {name: values[own] for name, values in columns.items()}
            self._database.run(f"INSERT INTO results_{part} FROM batch", batch=batch)

    def summarise(
        self, anchor: Ints, before: int, after: int, summaries: Sequence[str]
    ) -> dict[str, WindowValues]:
        """The window includes both its ends, and holds only what was known at the index time."""
        patient, index_time = self._index.patient, self._index.time
        shape = (self._tests, len(index_time))
        found, chosen = {}, []
        for name in dict.fromkeys(summaries):
            found[name] = WindowValues(np.full(shape, np.nan), np.zeros(shape, np.int8))
            value_sql, side_sql = _SUMMARIES[name]
            chosen += [f"{value_sql} AS value_{name}", f"{side_sql} AS side_{name}"]
        # A window meets at most two slots, so a long record is not joined to each of its rows.
        width = int(before + after + 1)
        for part in range(self._parts if found else 0):
            own = np.flatnonzero((patient % self._parts == part) & (anchor != NO_TIME))
            windows = {"place": own, "who": patient[own], "index_time": index_time[own]}
            windows |= {"anchor": anchor[own], "low": self._index.clock.before(anchor[own], before)}
            windows["high"] = np.minimum(anchor[own] + after, index_time[own])
            query = f"""
                WITH slots AS (
                    SELECT *, unnest(range(low // {width}, high // {width} + 1)) AS slot
                    FROM windows
                )
                SELECT place, test, {", ".join(chosen)}
                FROM results_{part} JOIN slots ON patient = who AND time // {width} = slot
                WHERE time BETWEEN low AND high AND known <= index_time
                GROUP BY place, test"""
            rows = self._database.run(query, windows=windows)
            for name, (values, sides) in found.items():
                value = np.ma.filled(rows[f"value_{name}"], np.nan)
                values[rows["test"], rows["place"]] = value.round(10) if name == "change" else value
                sides[rows["test"], rows["place"]] = rows[f"side_{name}"] * ~np.isnan(value)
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
