"""One of the hospital's files: find it and the columns that its section names, and parse them.

An unreadable value or time is left out, counted and listed. The file is refused if over a tenth of
a column of times is unreadable, or any death, last contact or time in the index table.

A text file of over 8 MB, and a gzip or Parquet file of over 1 MB, is streamed, with no limit on its
rows. Its layout is settled from its start, and a ragged line is refused unless it is a short one
below the data. Results and events then lie in working files in the system's temporary folder until
the run ends. Those hold values and times, but no identifier. The other tables, the events that make
an outcome or start a window, and the finished table are held in memory.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise._types import Bools, Floats, Ints
from graftwise.cohort.codes import among
from graftwise.cohort.folders import find, has_rows, open_export
from graftwise.cohort.log import CohortLog, Latest
from graftwise.cohort.parsers import NumberParser, Parser, TextParser, TimeParser
from graftwise.cohort.sections.tables import ExportSection
from graftwise.cohort.times import HOSPITAL_ZONE, Timestamps, WrittenTimes, require_days
from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.tables import ColumnOptions, ReadOptions, read_column
from graftwise.tables.cells import Cells
from graftwise.tables.durations import length_in_days
from graftwise.tables.numerals import unit_key
from graftwise.tables.settings import FileSettings
from graftwise.tables.zones import MIXED, LocalClock, needs_zone

Section = TypeVar("Section", bound=ExportSection, covariant=True)
_S = TypeVar("_S", bound=ExportSection)
_Batch = TypeVar("_Batch")
MOST_UNREADABLE = 0.1  # of a column of times; past this, its format is the fault
_MISSING = Setting(("data", "missing"), placeholder="[...]")


def locate(folder: Path, name: str) -> Path:
    """`find`, for a table that must be there."""
    if found := find(folder, name):
        return found
    path = folder / user_path(name)
    mend = Message("Check its name, and ", Setting(("folder",)), " if it is set.")
    raise InputError(f"There is no file {path}.", mend, file=path)


@dataclass(frozen=True)
class LoadedTable:
    """A whole table, by the keys of its section. A key that names no column is absent."""

    rows: Ints  # each row's number in the file
    columns: dict[str, str]
    texts: dict[str, pd.Categorical]
    times: dict[str, Timestamps]
    years: dict[str, Floats]

    def levels(self, key: str) -> np.ndarray:
        """Each row's category in one spelling, or None."""
        texts = pd.Series(self.texts[key]).astype(str)
        read, _ = read_column(texts, ColumnOptions(type="category"))
        return read.astype(object).where(read.notna(), None).to_numpy()


@dataclass
class Exports:
    """A folder of files. A section's own settings for reading stand over `defaults`.

    The first column of times to be read settles the hospital's `clock`, unless its zone is given.
    """

    folder: Path
    defaults: FileSettings
    log: CohortLog
    clock: LocalClock | None = None
    counted: bool | None = None  # whether times are numbers, as the first of them showed

    def open(self, heading: str, section: _S) -> "SourceFile[_S]":
        return SourceFile(heading, section, self)

    def lacks(self, section: ExportSection) -> bool:
        """Whether this is an optional table that is absent or empty."""
        path = find(self.folder, section.file) if section.optional else None
        return section.optional and not (path and has_rows(path))


class SourceFile(Generic[Section]):
    """The file that a section names, such as the one whose `heading` is "labs"."""

    def __init__(self, heading: str, section: Section, exports: Exports) -> None:
        self.heading, self.section, self.log = heading, section, exports.log
        self._exports = exports
        self.path = locate(exports.folder, section.file)
        keys = FileSettings.model_fields
        reading = {key: getattr(section, key) or getattr(exports.defaults, key) for key in keys}
        with self.naming():
            self.options = ReadOptions.given(**reading)
            self._file = open_export(self.path, self.options)

    @property
    def clock(self) -> LocalClock:
        return self._exports.clock or LocalClock()

    def placed(self, written: WrittenTimes, column: str, to_the_day: bool = True) -> Timestamps:
        """Times that compare with those of the other files. A birth need not be `to_the_day`."""
        exports, zone = self._exports, self.section.time_zone
        if exports.clock is None:
            named = exports.defaults.time_zone or zone
            exports.clock = LocalClock.of(named, written.time, written.offset)
        own = LocalClock(zone) if zone else self.clock
        try:
            if zone and not self.clock.zoned:
                raise needs_zone(MIXED, HOSPITAL_ZONE)
            if to_the_day and written.date_only.any():
                require_days(own, "A date without a time needs it.")
            times = written.placed(own)
        except InputError as error:
            raise self.error(f"{column}: {error.cause}", error.mend, column=column) from None
        self._note_latest(column, times.time)
        return times

    def _note_latest(self, column: str, times: Ints) -> None:
        now = pd.Timestamp.now("UTC" if self.clock.zoned else None).value // 1000
        last = past = times.max(initial=0)
        if last > now:
            past = times.max(initial=0, where=times <= now)
        local = self.clock.local(np.array([last, past]))
        earlier = self.log.latest.get((self.heading, column), local)
        self.log.latest[self.heading, column] = Latest(*np.maximum(local, earlier).tolist())

    def times(self, parser: TimeParser, codes: np.ndarray) -> Timestamps:
        return self.placed(parser.decode(codes), parser.columns[0])

    def setting(self, key: str) -> Setting:
        return Setting((*self.heading.split(".", 1), key))

    def error(self, cause: str, mend: str, **where: Any) -> InputError:
        """A fault in this file. `where` has further fields of the error."""
        return InputError(Message(f"{self.path.name}: ", cause), mend, file=self.path, **where)

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Give an error from elsewhere this file's name, and its heading in the cohort file."""
        try:
            yield
        except InputError as error:
            cause = Message(f"{self.path.name}: ", error.cause)
            # A cohort file has no settings for one column.
            mend = error.mend.reworded(lambda own: "" if own.path[0] == "columns" else own)
            named = error.replace(cause=cause, mend=mend, file=self.path)
            raise named.under(self.heading) from error

    def _column(self, name: str) -> str:
        names = self._file.names
        found = [n for n in names if n == name] or [
            n for n in names if n.casefold() == " ".join(name.split()).casefold()
        ]
        if len(found) != 1:
            how_many = "more than one" if found else "no"
            cause = f'There is {how_many} column "{name}", which [{self.heading}] names.'
            raise InputError(cause, suggestion(name, names), column=name)
        return found[0]

    def batches(self, parsers: Iterable[Parser]) -> Iterator[tuple[Ints, dict[str, Cells]]]:
        """The columns of these parsers, in the rows that `exclude` and `only` leave."""
        exclude, only, total, excluded, others = self.section.exclude, self.section.only, 0, 0, 0
        own = (column for parser in parsers for column in parser.columns)
        wanted = list(dict.fromkeys([*own, *exclude, *only]))
        with self.naming():
            for rows, columns in ahead(self._file.read([self._column(name) for name in wanted])):
                cells, out = dict(zip(wanted, columns, strict=True)), np.zeros(len(rows), bool)
                for name, patterns in exclude.items():
                    out |= among(cells[name].texts.to_pylist(), patterns)[cells[name].codes]
                total, excluded = total + len(rows), excluded + int(out.sum())
                keep = ~out
                for name, patterns in only.items():
                    keep &= among(cells[name].texts.to_pylist(), patterns)[cells[name].codes]
                others += int((~out & ~keep).sum())
                yield only_rows(rows, cells, keep)
            if others and others + excluded == total and not self.section.optional:
                asked = " and ".join(f"{name} {listing(own)}" for name, own in only.items())
                mend = Message("Check ", self.setting("only"), " against the file.")
                raise InputError(f"No row has {asked}.", mend, column=next(iter(only)))
        self.log.count(self.heading, "Rows in the file", total, always=True)
        self.log.count(self.heading, "Left out by the exclude setting", excluded)
        self.log.count(self.heading, "Of a kind that was not asked for", others)
        self.log.notes += [f"[{self.heading}] {note}" for note in self._file.notes.shared]
        for note in self._file.notes.console:
            self.log.private_notes.append(Message(f"{self.path.name}: ", note).under(self.heading))

    def settle(self, times: Sequence[TimeParser], numbers: Sequence[NumberParser]) -> None:
        """Parse the distinct texts, once the whole file has been seen."""
        options = self.options.for_column("")
        dates = options.model_copy(update={"type": "date"})
        as_date = self.section.midnight == "date"
        unit = self._counted_in() if times else None
        with self.naming():
            for time in times:
                if unit:
                    time.settle_counts(options, length_in_days(f"1 {unit}") or 1)
                else:
                    time.settle(dates, lambda: [other.days.cells() for other in times], as_date)
                _refuse_format(time, unit)
            for number in numbers:
                number.settle(options, self._file.separator)
        parsers: list[TimeParser | NumberParser] = [*times, *numbers]
        for parser in parsers:
            for text, count, row in parser.unreadable():
                what, read_as = f"unreadable {parser.columns[0]}", f"blank; first in row {row}"
                self.log.reading(self.heading, what, text, count, read_as, doubtful=True)

    def _counted_in(self) -> str | None:
        exports, unit = self._exports, self.section.counted_in
        if exports.counted not in (None, bool(unit)):
            cause = "Some files have dates and others numbers as their times, so none compare."
            mend = Message("Give ", self.setting("counted_in"), " for every file, or for none.")
            raise self.error(cause, mend)
        exports.counted = bool(unit)
        return unit

    def load(
        self,
        texts: Mapping[str, str | None],
        times: Mapping[str, str | None],
        years: Mapping[str, str | None] | None = None,
        date: str | None = None,
        dates: Mapping[str, str | None] | None = None,
    ) -> LoadedTable:
        """The whole table. Each mapping gives keys their columns, and `date` goes with "time".

        `dates` does the same for other keys.
        """
        of_texts = {key: TextParser(column) for key, column in texts.items() if column}
        of_times = {
            key: TimeParser(column, date if key == "time" else (dates or {}).get(key))
            for key, column in times.items()
            if column
        }
        of_years = {key: NumberParser(column) for key, column in (years or {}).items() if column}
        parsers: dict[str, Parser] = {**of_texts, **of_times, **of_years}
        row_numbers, batches = [], []
        for rows, cells in self.batches(parsers.values()):
            row_numbers.append(rows)
            batches.append({key: parser.encode(rows, cells) for key, parser in parsers.items()})
        self.settle(list(of_times.values()), list(of_years.values()))
        codes = {key: np.concatenate([batch[key] for batch in batches]) for key in parsers}
        return LoadedTable(
            np.concatenate(row_numbers),
            {key: parser.columns[0] for key, parser in parsers.items()},
            {key: parser.decode(codes[key]) for key, parser in of_texts.items()},
            {
                key: self.placed(parser.decode(codes[key]), parser.columns[0], key != "birth")
                for key, parser in of_times.items()
            },
            {key: _in_years(parser, codes[key]) for key, parser in of_years.items()},
        )

    def refuse_unreadable(self, table: LoadedTable, key: str, used: Bools) -> None:
        """For a date whose blank has a meaning: a death that cannot be read is not a survival."""
        if (bad := table.times[key].unreadable & used).any():
            column, row = table.columns[key], table.rows[bad][0]
            cause = f"{column}, row {row}: cannot read the date."
            mend = Message("Correct it, or list it as ", _MISSING, ".")
            raise self.error(cause, mend, column=column, row=row).under(self.heading)


def _refuse_format(times: TimeParser, unit: str | None) -> None:
    bad, filled = times.unreadable(), times.days.counts[1:].sum()
    count = sum(n for _, n, _ in bad)
    if count > MOST_UNREADABLE * filled:
        text, _, row = min(bad, key=lambda cell: cell[2])
        what = f"a number of {unit}" if unit else "a date or time"
        like = "plain numbers" if unit else "in 2024-01-31 14:30"
        mend = Message(f"Write them as {like}, or list them as ", _MISSING, ".")
        if not unit and re.fullmatch(r"-?\d{1,5}(\.\d+)?", text):
            mend = Message(mend, ' If they are days since a start, set counted_in = "days".')
        raise InputError(
            f'{times.columns[0]}, row {row}: cannot read "{text[:60]}" as {what} '
            f"({count:,} of {filled:,} cells are unreadable).",
            mend,
            column=times.columns[0],
            row=row,
        )


def ahead(batches: Iterator[_Batch]) -> Iterator[_Batch]:
    """Read each batch on another core while the one before it is used."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while batch := coming.result():
            coming = reader.submit(next, batches, None)
            yield batch


def _in_years(numbers: NumberParser, codes: np.ndarray) -> Floats:
    """A cell may name a shorter unit, and "20 months" is no adult's age."""
    per_year = {"month": 12, "week": 52.18, "day": 365.25, "hour": 8766}
    scales = [per_year.get(unit_key(unit), 1) for unit in numbers.units]
    return numbers.decode(codes) / np.array(scales)[codes["text"]]


def only_rows(rows: Ints, cells: dict[str, Cells], keep: Bools) -> tuple[Ints, dict[str, Cells]]:
    if keep.all():
        return rows, cells
    places = np.flatnonzero(keep)
    return rows[places], {name: column.take(places) for name, column in cells.items()}
