"""One of the hospital's files: find it and its columns, and read them as the product does."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise._types import Bools, Floats, Ints
from graftwise.cohort.coding import Numbers, Stamps, Times, Vocabulary
from graftwise.cohort.ledger import Ledger
from graftwise.cohort.settings import CohortFile, File
from graftwise.errors import InputError, suggestion
from graftwise.tables import ColumnOptions, ReadOptions, level_key
from graftwise.tables.cells import Cells
from graftwise.tables.long.batches import Batch, open_batches
from graftwise.tables.settings import FileSettings

SUFFIXES = (".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz", ".txt", ".xlsx", ".xls", ".ods")
MOST_UNREADABLE = 0.1  # of a column of times; past this, its format is the fault


def locate(folder: Path, name: str) -> Path:
    """A file by its name. Without a suffix, it may have any case, or lie in MIMIC-IV's hosp/."""
    if (path := folder / user_path(name)).is_file():
        return path
    for place in (folder, folder / "hosp"):
        found = {file.name.lower(): file for file in place.glob("*") if file.is_file()}
        for suffix in SUFFIXES:
            if name.lower() + suffix in found:
                return found[name.lower() + suffix]
    raise InputError(f'There is no file {path}. Check its name, and folder = "..." if it is set.')


def among(texts: Iterable[str], patterns: Sequence[str]) -> Bools:
    """Which texts are listed, whatever their case and spacing. A * stands for anything."""
    keys = [level_key(pattern) for pattern in patterns]
    wild = [re.sub(r"[\[?]", r"[\g<0>]", _tight(key)) for key in keys if "*" in key]
    found = (level_key(text) for text in texts)
    return np.array(
        [k in keys or any(fnmatchcase(_tight(k), w) for w in wild) for k in found], bool
    )


def _tight(key: str) -> str:
    return key.replace(" ", "")


@dataclass(frozen=True)
class Rows:
    """A whole table by role. A role without a column is absent."""

    numbers: Ints
    texts: dict[str, pd.Categorical]
    times: dict[str, Stamps]
    values: dict[str, Floats]


class Source:
    def __init__(self, heading: str, settings: CohortFile, folder: Path, ledger: Ledger) -> None:
        self.heading, self.ledger = heading, ledger
        self.own: File = settings.files[heading]
        self.path = locate(folder, self.own.file)
        given = {
            key: getattr(self.own, key) or getattr(settings, key)
            for key in FileSettings.model_fields
        }
        self.options = ColumnOptions(
            missing=given["missing"], decimal=given["decimal"], date_order=given["date_order"]
        )
        with self.naming():
            self._file = open_batches(self.path, ReadOptions.given(**given))

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Put the file's name, and its heading in the cohort file, into a message."""
        try:
            yield
        except InputError as error:
            setting = r"under \[data\](?:, or under .* for this column alone)?"
            message = re.sub(setting, lambda _: f"under [{self.heading}]", str(error))
            raise type(error)(f"{self.path.name}: {message}") from error

    def column(self, name: str) -> str:
        names = self._file.names
        found = [n for n in names if n == name] or [
            n for n in names if n.casefold() == " ".join(name.split()).casefold()
        ]
        if len(found) != 1:
            raise InputError(
                f'There is {"more than one" if found else "no"} column "{name}", which '
                f"[{self.heading}] names. {suggestion(name, names)}"
            )
        return found[0]

    def batches(self, names: Iterable[str | None]) -> Iterator[tuple[Ints, dict[str, Cells]]]:
        """These columns, without the rows that `exclude` names."""
        wanted = list(dict.fromkeys([*filter(None, names), *self.own.exclude]))
        total = excluded = 0
        with self.naming():
            for rows, columns in _ahead(self._file.read([self.column(name) for name in wanted])):
                cells, out = dict(zip(wanted, columns, strict=True)), np.zeros(len(rows), bool)
                for name, patterns in self.own.exclude.items():
                    out |= among(cells[name].texts.to_pylist(), patterns)[cells[name].codes]
                total, excluded = total + len(rows), excluded + int(out.sum())
                yield taken(rows, cells, ~out)
        self.ledger.count(self.heading, "Rows in the file", total, always=True)
        self.ledger.count(self.heading, "Left out by the exclude setting", excluded)
        notes = self._file.notes
        self.ledger.notes += [f"[{self.heading}] {note}" for note in notes.shared]
        for note in notes.console:
            note = note.replace("--encoding, or ", "").replace("[data]", f"[{self.heading}]")
            self.ledger.console.append(f"{self.path.name}: {note}")

    def settle(self, times: Sequence[Times], numbers: Sequence[Numbers] = ()) -> None:
        """Read the distinct texts, once the whole file has been seen."""
        dates = self.options.model_copy(update={"type": "date"})
        with self.naming():
            for column in times:
                column.settle(dates, lambda: [other.days.cells() for other in times])
                bad, filled = column.unreadable(), column.days.counts[1:].sum()
                if (count := sum(n for _, n, _ in bad)) > MOST_UNREADABLE * filled:
                    text, _, row = min(bad, key=lambda cell: cell[2])
                    raise InputError(
                        f'{column.name}, row {row}: cannot read "{text[:60]}" as a date or time '
                        f"({count:,} of {filled:,} cells are unreadable). Write them as in "
                        "2024-01-31 14:30, or list them as missing = [...] under [data]."
                    )
            for number in numbers:
                number.settle(self.options, self._file.separator)
        coded: list[Times | Numbers] = [*times, *numbers]
        for one in coded:
            for text, count, row in one.unreadable():
                what, read_as = f"unreadable {one.name}", f"blank; first in row {row}"
                self.ledger.name(self.heading, what, text, count, read_as, doubtful=True)

    def load(
        self,
        texts: Mapping[str, str | None],
        times: Mapping[str, str | None],
        numbers: Mapping[str, str | None] | None = None,
        date: str | None = None,
    ) -> Rows:
        """The whole table. Each mapping gives a role its column, and `date` goes with "time"."""
        numbers = numbers or {}
        words = {role: (name, Vocabulary()) for role, name in texts.items() if name}
        clocks = {role: Times(name) for role, name in times.items() if name}
        values = {role: Numbers(name) for role, name in numbers.items() if name}
        parts: list[dict[tuple[str, str], list[Any]]] = []
        for rows, cells in self.batches(
            [*texts.values(), *times.values(), *numbers.values(), date]
        ):
            part: dict[tuple[str, str], list[Any]] = {("row", ""): [rows]}
            for role, (name, vocabulary) in words.items():
                part["text", role] = [vocabulary.encode(cells[name], rows)]
            for role, clock in clocks.items():
                day = cells[date] if date and role == "time" else None
                part["time", role] = clock.encode(rows, cells[clock.name], day)
            for role, value in values.items():
                part["value", role] = value.encode(rows, [cells[value.name]])
            parts.append(part)
        self.settle(list(clocks.values()), list(values.values()))

        def whole(*key: str) -> list[Any]:
            pieces = zip(*(part[key[0], key[1]] for part in parts), strict=True)
            return [np.concatenate(piece) for piece in pieces]

        return Rows(
            whole("row", "")[0],
            {
                role: pd.Categorical.from_codes(whole("text", role)[0], known.texts.to_pylist())
                for role, (_, known) in words.items()
            },
            {role: clock.decode(*whole("time", role)) for role, clock in clocks.items()},
            {role: _in_years(value, *whole("value", role)) for role, value in values.items()},
        )


def _ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read each batch on another core while the one before it is used."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while batch := coming.result():
            coming = reader.submit(next, batches, None)
            yield batch


def _in_years(numbers: Numbers, codes: Ints, sure: Floats) -> Floats:
    """The numbers of a table that is held whole are ages, and "20 months" is no adult's."""
    per_year = {"mo": 12, "w": 52.18, "d": 365.25, "h": 8766}
    scales = [
        next((n for start, n in per_year.items() if unit.lower().startswith(start)), 1)
        for unit in numbers.read.units
    ]
    return numbers.decode(codes, sure) / np.array(scales)[codes]


def taken(rows: Ints, cells: dict[str, Cells], keep: Bools) -> tuple[Ints, dict[str, Cells]]:
    if keep.all():
        return rows, cells
    places = np.flatnonzero(keep)
    return rows[places], {name: column.take(places) for name, column in cells.items()}
