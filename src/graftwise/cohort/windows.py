"""The joins, which DuckDB does out of core. Only numbers reach it: no name or text is ever SQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.times import NO_TIME
from graftwise.saving import scratch
from graftwise.tables.bounds import stand_in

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
_NEEDS = {"change": ("first", "last"), "min": ("min_at_most",), "max": ("max_at_least",)}
# A bound, such as <20, travels as a number a trace to its own side of its limit. So it sorts
# where it should, and no measured result has that value.
_TRACE = {"<": -2e-13, "<=": -1e-13, ">=": 1e-13, ">": 2e-13}
_REVERSED = str.maketrans("<>", "><")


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
        self._bounds: dict[float, tuple[str, float]] = {}  # by its number: the sign and the limit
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
        signs: np.ndarray | None = None,
    ) -> None:
        """`known` is when each could first be seen. `signs` has "" for a value that is no bound."""
        signs = np.full(len(value), "") if signs is None else signs
        columns: dict[str, Any] = {"patient": patient, "test": test, "time": time, "known": known}
        columns["value"] = self._marked(value, signs)
        # The side of its number on which the true value lies.
        columns["side"] = np.isin(signs, (">", ">=")).astype(int) - np.isin(signs, ("<", "<="))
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
        A summary that rests on a bound is itself a bound, which `unmarked` shows.
        """
        needed = [more for name in summaries for more in _NEEDS.get(name, ()) if self._bounds]
        found = self._query(anchor, before, after, [*summaries, *needed])
        if "change" in found:
            found["change"] = found["change"].round(10)
        for test in range(self._tests if self._bounds else 0):
            own = {name: rows[test] for name, rows in found.items()}
            if "change" in own:
                found["change"][test] = self._change(own["change"], own["first"], own["last"])
            if "min" in own:
                found["min"][test] = self._extreme(own["min"], own["min_at_most"], "<=")
            if "max" in own:
                found["max"][test] = self._extreme(own["max"], own["max_at_least"], ">=")
        return {name: found[name] for name in summaries}

    def unmarked(self, values: Floats) -> tuple[Floats, np.ndarray | None]:
        """The values with stand-ins for bounds; and, if there is a bound, all as text."""
        rows = np.flatnonzero(np.isin(values, list(self._bounds)))
        if not len(rows):
            return values, None
        bounds = [self._bounds[value] for value in values[rows].tolist()]
        numbers = values.copy()
        cells = np.array([None if np.isnan(v) else plain(v) for v in values.tolist()], object)
        numbers[rows] = [stand_in(*bound) for bound in bounds]
        cells[rows] = [sign + plain(limit) for sign, limit in bounds]
        return numbers, cells

    def _query(
        self, anchor: Ints, before: int, after: int, summaries: list[str]
    ) -> dict[str, Floats]:
        patient, index_time = self._index.patient, self._index.time
        found = {name: np.full((self._tests, len(index_time)), np.nan) for name in summaries}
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

    def _marked(self, values: Floats, signs: np.ndarray) -> Floats:
        """The values as they travel."""
        values, bounds = values.copy(), np.flatnonzero(signs != "")
        for sign, trace in _TRACE.items():
            rows = bounds[(signs[bounds] == sign) & ~np.isnan(values[bounds])]
            limits, which = np.unique(values[rows], return_inverse=True)
            numbers = limits + trace * np.where(limits == 0, 1, np.abs(limits))
            self._bounds |= {
                n: (sign, limit) for n, limit in zip(numbers.tolist(), limits.tolist(), strict=True)
            }
            values[rows] = numbers[which]
        return values

    def _change(self, change: Floats, first: Floats, last: Floats) -> Floats:
        """A rise from <5 to 100 is >95. From <5 to <5, the change is not known, and is blank."""
        start, end = self._signs(first), self._signs(last)
        signs = np.full(len(change), "", "<U2")
        for row in np.flatnonzero((start != "") | (end != "")):
            both = {start[row].translate(_REVERSED), end[row]} - {""}
            signs[row] = min(both, key=len)
            if not np.isnan(change[row]):  # a large limit's trace would outlast the rounding
                was, now = (self._bounds.get(v, ("", v))[1] for v in (first[row], last[row]))
                change[row] = round(now - was, 10)
            if len({sign[0] for sign in both}) > 1:
                change[row] = np.nan
        return self._marked(change, signs)

    def _extreme(self, found: Floats, limit: Floats, sign: str) -> Floats:
        """The lowest of <5 and 3 is <=3, and the highest of >10 and 50 is >=50.

        `limit` is NaN, and `found` stands, where no bound is open on the side of `sign`.
        """
        open_ = ~np.isnan(limit)
        measured = open_ & ~np.isin(limit, list(self._bounds))
        return self._marked(np.where(open_, limit, found), np.where(measured, sign, ""))

    def _signs(self, values: Floats) -> np.ndarray:
        return np.array([self._bounds.get(value, ("",))[0] for value in values.tolist()], "<U2")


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
