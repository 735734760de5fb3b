"""The joins, which DuckDB does out of core. Only numbers reach it: no name or text is ever SQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from graftwise._types import Floats, Ints
from graftwise.cohort.coding import NEVER

MEMORY = "600MB"
ORIGINS_AT_ONCE = 40_000  # patients are joined in parts, which bounds the groups held at once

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


class Origins(NamedTuple):
    patient: Ints
    time: Ints


@contextmanager
def database(scratch: Path) -> Iterator[Any]:
    import duckdb

    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "preserve_insertion_order": False,
        "memory_limit": MEMORY,
        "temp_directory": str(scratch / "spill"),
        "threads": min(pa.cpu_count(), 4),  # each needs its share of the memory
    }
    with duckdb.connect(config=settings) as connection:
        connection.execute("SET enable_progress_bar = false")
        try:
            yield connection
        except duckdb.IOException as error:  # its only files are those that it spills
            raise OSError(str(error)) from error


def _run(connection: Any, query: str, **tables: dict[str, Any]) -> Any:
    for name, columns in tables.items():
        connection.register(name, pa.table(columns))
    found = connection.execute(query).fetchnumpy()
    for name in tables:
        connection.unregister(name)
    return found


class Results:
    """Timed values of `tests` numbered tests, to be summarised in windows before the origins."""

    def __init__(self, connection: Any, origins: Origins, tests: int) -> None:
        self._connection, self._origins, self._tests = connection, origins, tests
        self._parts = len(origins.time) // ORIGINS_AT_ONCE + 1
        for part in range(self._parts):
            connection.execute(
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
            _run(self._connection, f"INSERT INTO results_{part} FROM batch", batch=batch)

    def summarise(
        self, anchor: Ints, before: int, after: int, summaries: Sequence[str]
    ) -> dict[str, Floats]:
        """For each summary, a row for each test and a column for each origin.

        The window includes both its ends, and holds only what was known at the origin.
        """
        patient, origin = self._origins
        found = {name: np.full((self._tests, len(origin)), np.nan) for name in summaries}
        chosen = ", ".join(f"{_SUMMARIES[name]} AS value_{name}" for name in found)
        # A window meets at most two slots, so a long record is not joined to each of its origins.
        width = int(before + after + 1)
        for part in range(self._parts if found else 0):
            own = np.flatnonzero((patient % self._parts == part) & (anchor != NEVER))
            windows = {"place": own, "who": patient[own], "origin": origin[own]}
            windows |= {"anchor": anchor[own], "low": anchor[own] - before}
            windows["high"] = np.minimum(anchor[own] + after, origin[own])
            query = f"""
                WITH slots AS (
                    SELECT *, unnest(range(low // {width}, high // {width} + 1)) AS slot
                    FROM windows
                )
                SELECT place, test, {chosen}
                FROM results_{part} JOIN slots ON patient = who AND time // {width} = slot
                WHERE time BETWEEN low AND high AND known <= origin
                GROUP BY place, test"""
            rows = _run(self._connection, query, windows=windows)
            for name, values in found.items():
                values[rows["test"], rows["place"]] = np.ma.filled(rows[f"value_{name}"], np.nan)
        return found


def current_stay(connection: Any, origins: Origins, patient: Ints, start: Ints, end: Ints) -> Ints:
    """For each origin, the place of the stay that began last among those under way, or -1.

    An `end` of NEVER leaves a stay open. Of two that begin together, the later place is taken.
    """
    rows = _run(
        connection,
        f"""SELECT place, arg_max(stay, (began, stay)) AS stay
            FROM origins JOIN stays ON patient = who
            WHERE began <= origin AND (ended >= origin OR ended = {NEVER}) GROUP BY place""",
        origins={"place": np.arange(len(origins.time)), "who": origins[0], "origin": origins[1]},
        stays={"stay": np.arange(len(start)), "patient": patient, "began": start, "ended": end},
    )
    found = np.full(len(origins.time), -1)
    found[rows["place"]] = rows["stay"]
    return found
