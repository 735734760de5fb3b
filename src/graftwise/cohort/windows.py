"""The joins, which DuckDB does out of core. Only numbers reach it: no name or text is ever SQL."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graftwise._types import Floats, Ints
from graftwise.cohort.index_times import IndexTimes
from graftwise.saving import scratch
from graftwise.tables.summaries import Results, Summaries, WindowValues
from graftwise.tables.zones import NO_TIME

MEMORY = "400MB"
ROWS_AT_ONCE = 40_000  # patients are joined in parts, which bounds what is sorted at once
EARLIEST = -(1 << 61)  # before any date, and far enough from the limit to subtract

_STORED = {"patient": "i4", "test": "i4", "time": "i8", "known": "i8", "value": "f8", "side": "i1"}


class Spans(NamedTuple):
    """Each row's window, which includes both its ends. It has none if `anchor` is NO_TIME."""

    anchor: Ints
    low: Ints
    high: Ints

    @classmethod
    def around(cls, index: IndexTimes, anchor: Ints, before: int, after: int = 0) -> "Spans":
        """It stops at the row's own time, however long `after` is."""
        safe = np.where(anchor == NO_TIME, index.time, anchor)
        return cls(anchor, index.clock.before(safe, before), np.minimum(safe + after, index.time))

    @classmethod
    def since(cls, index: IndexTimes, start: Ints) -> "Spans":
        return cls(np.where(start == NO_TIME, NO_TIME, index.time), start, index.time)

    def of(self, index: IndexTimes, places: Ints) -> dict[str, Ints]:
        """Those of these rows that have a window, as a table for a query."""
        own = places[self.anchor[places] != NO_TIME]
        rows = {"place": own, "who": index.patient[own], "moment": index.time[own]}
        return rows | {"low": self.low[own], "high": self.high[own]}


class Database(NamedTuple):
    """A connection, and the temporary folder for whatever does not fit in memory."""

    connection: Any
    folder: Path

    @contextmanager
    def _with(self, tables: dict[str, dict[str, Any]]) -> Iterator[Any]:
        for name, columns in tables.items():
            self.connection.register(name, pa.table(columns))
        yield self.connection
        for name in tables:
            self.connection.unregister(name)

    def stream(self, query: str, **tables: dict[str, Any]) -> Iterator[list[np.ndarray]]:
        """As `run`, in batches. No other query may run until the last is taken."""
        with self._with(tables) as connection:
            for batch in pa.RecordBatchReader.from_stream(connection.sql(query)):
                yield [column.to_numpy() for column in batch.columns]

    def run(self, query: str, **tables: dict[str, Any]) -> Any:
        """The query's columns. It may name `tables`, each a mapping of arrays."""
        with self._with(tables) as connection:
            return connection.execute(query).fetchnumpy()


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
            for name in _STORED:
                self._file(part, name).write_bytes(b"")

    def _file(self, part: int, column: str) -> Path:
        """DuckDB scans these in place, which saves the time that copying them in would take."""
        return self._database.folder / f"results-{part}-{column}"

    def _results(self, part: int) -> dict[str, Any]:
        files = ((name, kind, self._file(part, name)) for name, kind in _STORED.items())
        return {
            name: np.memmap(file, kind, "r") if file.stat().st_size else np.zeros(0, kind)
            for name, kind, file in files
        }

    def add(
        self, patient: Ints, test: Ints, time: Ints, known: Ints, value: Floats, side: Ints
    ) -> None:
        """`known` is when each could first be seen."""
        parts = (patient % self._parts).astype(np.int16)
        order = np.argsort(parts, kind="stable")
        ends = np.searchsorted(parts[order], np.arange(1, self._parts))
        columns = (patient, test, time, known, value, side)
        for (name, kind), values in zip(_STORED.items(), columns, strict=True):
            for part, own in enumerate(np.split(values.astype(kind, copy=False)[order], ends)):
                with self._file(part, name).open("ab") as file:
                    file.write(own.data)

    def summarise(
        self,
        spans: Spans,
        summaries: Sequence[str],
        tests: Sequence[int] | None = None,
        slope_points: int = 2,
    ) -> dict[str, WindowValues]:
        """Each summary has a row for each of `tests`, or for all, and a column for each span.

        It is of what was known at the row's own time.
        """
        tests = range(self._tests) if tests is None else tests
        shape = (len(tests), len(self._index))
        found = {
            name: WindowValues(
                np.full(shape, 0.0 if name == "count" else np.nan), np.zeros(shape, np.int8)
            )
            for name in summaries
        }
        for results in self._in_windows(spans, tests) if found else ():
            summarised = Summaries(results, spans.anchor, slope_points)
            for name, arrays in found.items():
                for array, own in zip(arrays, getattr(summarised, name)(), strict=True):
                    array.reshape(-1)[summarised.cells] = own
        if "count" in found:
            found["count"].values[:, spans.anchor == NO_TIME] = np.nan
        return found

    def _by_part(self, spans: Spans) -> Iterator[tuple[dict[str, Any], dict[str, Ints]]]:
        parts = self._index.patient % self._parts
        for part in range(self._parts):
            windows = spans.of(self._index, np.flatnonzero(parts == part))
            if len(windows["place"]):
                yield self._results(part), windows

    def _in_windows(self, spans: Spans, tests: Sequence[int]) -> Iterator[Results]:
        asked = {"test": np.array(tests, np.int32), "row": np.arange(len(tests))}
        for results, windows in self._by_part(spans):
            # With slots as long as a window, a long record is not joined to each of its rows.
            width = max(int(np.mean(windows["high"] - windows["low"])), 0) + 1
            query = f"""
                WITH slots AS (
                    SELECT *, unnest(range(low // {width}, high // {width} + 1)) AS slot
                    FROM windows
                )
                SELECT row * {len(self._index)} + place AS cell, time, known, value, side
                FROM results JOIN slots ON patient = who AND time // {width} = slot
                JOIN asked USING (test)
                WHERE time BETWEEN low AND high AND known <= moment
                ORDER BY cell, time"""
            batches = self._database.stream(query, results=results, windows=windows, asked=asked)
            yield from _whole_cells(map(Results._make, batches))

    def near_misses(self, spans: Spans, tests: Sequence[int]) -> "NearMisses":
        """How the results of these tests lie to the windows."""
        found = [
            self._database.run(
                """SELECT count(*) FILTER (time BETWEEN low AND high AND known <= moment) AS used,
                    count(*) FILTER (time BETWEEN low AND high AND known > moment) AS late,
                    coalesce(min(low - time) FILTER (time < low AND known <= moment), 0) AS before,
                    coalesce(min(time - high) FILTER (time > high), 0) AS after
                FROM results JOIN windows ON patient = who JOIN asked USING (test)
                GROUP BY place""",
                results=results,
                windows=windows,
                asked={"test": np.array(tests, np.int32)},
            )
            for results, windows in self._by_part(spans)
        ]
        none = np.zeros(0, np.int64)
        return NearMisses._make(
            np.concatenate([none, *(part[key] for part in found)]) for key in NearMisses._fields
        )


class NearMisses(NamedTuple):
    """For each row whose patient has results: how many its window holds, and the nearest others.

    `before` and `after` are the gaps to the nearest result on either side, or 0 if there is none.
    """

    used: Ints
    late: Ints  # collected in the window, but not known by the moment
    before: Ints
    after: Ints


def _whole_cells(batches: Iterable[Results]) -> Iterator[Results]:
    """The same results, in batches that never part those of one cell."""
    held: Results | None = None
    for batch in (batch for batch in batches if len(batch.cell)):
        if held is not None:
            batch = Results._make(map(np.concatenate, zip(held, batch, strict=True)))
        if cut := int(np.argmax(batch.cell == batch.cell[-1])):
            yield batch.take(slice(cut))
        held = batch.take(slice(cut, None))
    if held is not None:
        yield held


def count_events(
    database: Database, index: IndexTimes, spans: Spans, events: Iterable[dict[str, Ints]]
) -> tuple[Ints, Ints]:
    """For each row, at how many times events began that meet its window; and how many go on.

    The batches of `events` have `patient`, `began`, `ended` and `known`. An event counts only if it
    was known at the row's own time.
    """
    database.run(
        "CREATE OR REPLACE TABLE events (patient INTEGER, began BIGINT, ended BIGINT, known BIGINT)"
    )
    for batch in events:
        database.run("INSERT INTO events BY NAME FROM batch", batch=batch)
    met, running = np.zeros((2, len(index)), np.int64)
    for places in np.array_split(np.arange(len(index)), len(index) // ROWS_AT_ONCE + 1):
        rows = database.run(
            """SELECT place, count(DISTINCT began) AS met,
                   count(*) FILTER (ended >= moment) AS going
               FROM events JOIN windows ON patient = who
               WHERE began <= high AND ended >= low AND known <= moment GROUP BY place""",
            windows=spans.of(index, places),
        )
        met[rows["place"]], running[rows["place"]] = rows["met"], rows["going"]
    return met, running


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
