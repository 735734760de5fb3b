"""Parsers for the texts, times and numbers of a file that streams past.

Each works in three steps, so that a distinct text is parsed only once, and in the light of its
whole column. `encode` turns each batch of cells into codes. `settle` parses the distinct texts at
the end of the file. `decode` then turns codes into values.
"""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graftwise._types import Bools, Floats, Ints
from graftwise.cohort.times import WrittenTimes
from graftwise.tables.cells import Cells, Vocabulary
from graftwise.tables.column import type_column
from graftwise.tables.dates import ANY, parse_date
from graftwise.tables.levels import tidy
from graftwise.tables.numeric import numerals, read_numbers
from graftwise.tables.settings import ColumnOptions
from graftwise.tables.text_column import FileContext, TextColumn, missing_codes
from graftwise.tables.words import is_missing
from graftwise.tables.zones import DAY, NO_TIME, NO_ZONE, offsets_of

_SPLIT = r"(?s)^(?P<day>.*?)(?:(?:,? +(?:at )?|[Tt:]|^)(?P<clock>\d\d?:\d\d.*))?$"
_FRACTION = r"(:\d\d:\d\d)[.,]\d+"  # of a second
_NO_CLOCK, _BAD_CLOCK = -1, -2
_PLAIN_CLOCK = r"^(?P<h>[01][0-9]|2[0-3]):(?P<m>[0-5][0-9]):(?P<s>[0-5][0-9])$"
_DAY_ZERO = 10_957 * DAY  # 1 January 2000, from which times that are only numbers are counted
_MOST_DAYS = 100_000
_ROWS_AT_ONCE = 250_000
_SECONDS = np.arange(86_400)[::-1]  # at the end of a table, where a code of ~seconds finds them


def read_codes(file: Path, row: np.dtype) -> Iterator[np.ndarray]:
    """The codes that were written to a working file, in batches."""
    with file.open("rb") as opened:
        while len(codes := np.fromfile(opened, row, _ROWS_AT_ONCE)):
            yield codes


def _encode(seen: Vocabulary, cells: Cells, rows: Ints) -> Any:
    """Count these rows, without their padding, and give their codes."""
    return seen.add(cells.rewritten(pc.utf8_trim_whitespace(cells.texts)), rows)


def _listed(seen: Vocabulary, which: Bools) -> list[tuple[str, int, int]]:
    """(text, count, first row) of these texts."""
    found = np.flatnonzero(which & (seen.counts > 0))
    texts = seen.texts.take(found).to_pylist()
    return list(zip(texts, seen.counts[found], seen.first[found], strict=True))


def _choose(use_first: Bools, first: Cells, second: Cells) -> Cells:
    """Row by row, one column or the other."""
    codes = np.where(use_first, first.codes, second.codes + len(first.texts))
    texts = pa.concat_arrays([first.texts, second.texts])
    return Cells(codes, texts, np.append(first.numeric, second.numeric)).take(np.arange(len(codes)))


class TextParser:
    CODES = np.dtype(np.int32)

    def __init__(self, column: str) -> None:
        self.columns, self.vocabulary = [column], Vocabulary()

    def encode(self, rows: Ints, cells: Mapping[str, Cells]) -> np.ndarray:
        return _encode(self.vocabulary, cells[self.columns[0]], rows)

    def decode(self, codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, self.vocabulary.texts.to_pylist())


class TimeParser:
    """Millions of moments are a few thousand days and clock times, which are parsed apart.

    A second column of dates completes a time of day, or stands in for a blank time. A negative
    code for the clock is `~seconds`, from a batch of plain times that needed no vocabulary.
    """

    CODES = np.dtype([("day", np.int32), ("clock", np.int32)])

    def __init__(self, column: str, date: str | None = None) -> None:
        self.columns = [column, date] if date else [column]
        self.days, self.clocks = Vocabulary(), Vocabulary()
        self._past_midnight = False  # whether any of the plain clock times is

    def encode(self, rows: Ints, cells: Mapping[str, Cells]) -> np.ndarray:
        own = cells[self.columns[0]]
        if len(self.columns) == 1 and (plain := _plain_times(own)):
            self._past_midnight |= bool(plain[1].any())
            return np.rec.fromarrays([_encode(self.days, plain[0], rows), ~plain[1]], self.CODES)
        day, clock = _split(own)
        for date in (cells[name] for name in self.columns[1:]):
            day = _choose(day.filled & clock.filled | ~date.filled, day, _split(date)[0])
        codes = [_encode(self.days, day, rows), _encode(self.clocks, clock, rows)]
        return np.rec.fromarrays(codes, self.CODES)

    def settle(
        self,
        options: ColumnOptions,
        others: Callable[[], list[Cells]],
        midnight_is_date: bool = False,
    ) -> None:
        cells, context = Cells.once_each(self.days.texts), FileContext(self.days.first, others)
        days, record = type_column(cells, self.columns[0], options, context)
        self._days = np.asarray(days, "datetime64[us]").view(np.int64)
        self._bad_days = np.zeros(len(days), bool)
        self._bad_days[[cell.position for cell in record.unreadable]] = True
        clocks = _clocks(self.clocks.texts)
        self._clocks = np.append(clocks, _SECONDS * 1_000_000)
        offsets = offsets_of(Cells.once_each(self.clocks.texts))
        self._offsets = np.append(offsets, np.full(len(_SECONDS), NO_ZONE))
        # A spreadsheet's day numbers carry their time as a fraction.
        self._timed = self._days % DAY != 0
        if midnight_is_date or not (
            self._past_midnight or (clocks[self.clocks.counts > 0] > 0).any()
        ):
            self._clocks[self._clocks == 0] = _NO_CLOCK  # dates, printed with 00:00

    def settle_counts(self, options: ColumnOptions, days_per_unit: float) -> None:
        """For times that are numbers, such as days since entry. Each is an exact instant."""
        cells = Cells.once_each(self.days.texts)
        context = FileContext(self.days.first, lambda: [cells])
        column = TextColumn(cells, self.columns[0], options, context)
        plain = {i: own for i, own in numerals(column).items() if not (own.unit or own.limit)}
        days = read_numbers(column, plain) * days_per_unit
        known = np.abs(days) < _MOST_DAYS
        seconds = np.round(np.where(known, days, 0) * 86_400).astype(np.int64)
        self._days = np.where(known, _DAY_ZERO + seconds * 1_000_000, NO_TIME)
        self._bad_days, self._timed = ~known & ~column.missing, known
        clocks = np.append(_clocks(self.clocks.texts), _SECONDS)
        self._clocks = np.where(clocks == _NO_CLOCK, _NO_CLOCK, _BAD_CLOCK)
        self._offsets = np.full(len(self._clocks), NO_ZONE)

    def decode(self, codes: np.ndarray) -> WrittenTimes:
        day, clock = codes["day"], codes["clock"]
        days, clocks = self._days[day], self._clocks[clock]
        known = (days != NO_TIME) & (clocks != _BAD_CLOCK)
        time = np.where(known, days + np.maximum(clocks, 0), NO_TIME)
        date_only = known & (clocks == _NO_CLOCK) & ~self._timed[day]
        offset = np.where(known & ~date_only, self._offsets[clock], NO_ZONE)
        return WrittenTimes(time, offset, date_only, self._bad_days[day] | (~known & (clock != 0)))

    def unreadable(self) -> list[tuple[str, int, int]]:
        bad_clocks = self._clocks[: len(self.clocks.texts)] == _BAD_CLOCK
        return _listed(self.days, self._bad_days) + _listed(self.clocks, bad_clocks)


def _plain_times(cells: Cells) -> tuple[Cells, np.ndarray] | None:
    """The days and the seconds, if every text is ten characters of date and then hh:mm:ss.

    Looking such clock times up among a day's 86,400 took a fifth of a long file's time.
    """
    raw = cells.texts.cast(pa.large_binary())
    if not len(raw) or not pc.all(pc.equal(pc.binary_length(raw), 19)).as_py():
        return None
    fixed = raw.cast(pa.binary(19))
    letters = np.frombuffer(fixed.buffers()[1], np.uint8, 19 * len(raw), 19 * fixed.offset)
    letters = np.ascontiguousarray(letters.reshape(-1, 19)[:, 10:].T)
    digits = letters[[1, 2, 4, 5, 7, 8]] - np.uint8(ord("0"))  # anything else wraps past 9
    hour, minute, second = 10 * digits[::2].astype(np.int32) + digits[1::2]
    marked = (letters[[3, 6]] == ord(":")).all() and np.isin(letters[0], [*b" T"]).all()
    if not marked or digits.max() > 9 or hour.max() > 23 or max(minute.max(), second.max()) > 59:
        return None
    seconds = (hour * 60 + minute) * 60 + second
    return cells.rewritten(pc.binary_slice(raw, 0, 10)), seconds[cells.codes]


def _split(cells: Cells) -> tuple[Cells, Cells]:
    texts = pc.ascii_trim_whitespace(cells.texts)
    raw = texts.cast(pa.large_binary())
    # Ten characters of date and then the time is nearly every cell, and needs no pattern.
    marks = pc.binary_slice(raw, 10, 14, 3)
    odd = pc.invert(pc.is_in(marks, pa.array([b" :", b"T:"], raw.type)))
    parts = [pc.binary_slice(raw, 0, 10), pc.binary_slice(raw, 11, 1 << 20)]
    if pc.any(odd).as_py():
        found = [
            part.cast(raw.type) for part in pc.extract_regex(texts.filter(odd), _SPLIT).flatten()
        ]
        parts = [pc.replace_with_mask(a, odd, b) for a, b in zip(parts, found, strict=True)]
    day, clock = (cells.rewritten(part) for part in parts)
    if (pc.max(pc.binary_length(clock.texts)).as_py() or 0) > 8:
        clock = clock.rewritten(pc.replace_substring_regex(clock.texts, _FRACTION, r"\1"))
    return day, clock


def _clocks(texts: Any) -> Ints:
    """A long file has each of a day's 86,400 seconds, so Arrow reads the usual form in bulk."""
    plain = pc.extract_regex(texts, _PLAIN_CLOCK)
    is_plain = plain.is_valid().to_numpy(zero_copy_only=False)
    hour, minute, second = (part.cast("int64").to_numpy() for part in plain.drop_null().flatten())
    found = np.zeros(len(texts), np.int64)
    found[is_plain] = ((hour * 60 + minute) * 60 + second) * 1_000_000
    found[~is_plain] = [_clock(text) for text in texts.filter(~is_plain).to_pylist()]
    return found


@lru_cache(maxsize=1 << 17)
def _clock(text: str) -> int:
    if not text:
        return _NO_CLOCK
    moment = parse_date(f"2000-01-01 {tidy(text)}").get(ANY)
    return _BAD_CLOCK if moment is None else (moment - datetime(2000, 1, 1)).seconds * 1_000_000


class NumberParser:
    """The first filled of some columns. A number that is beyond doubt is kept, and not coded."""

    CODES = np.dtype([("text", np.int32), ("number", np.float64)])

    def __init__(self, *columns: str) -> None:
        self.columns, self.texts = list(columns), Vocabulary()

    def encode(self, rows: Ints, cells: Mapping[str, Cells]) -> np.ndarray:
        chosen, *others = (cells[name] for name in self.columns)
        for other in others:
            blank = np.zeros(len(chosen.texts), bool)
            blank[[i for i, text in chosen.scan.words.items() if is_missing(text)]] = True
            # A column of remarks opens with the result: "<0.2.  Verified by repeat."
            opening = pc.replace_substring_regex(other.texts, r"(?s)\.  .*", "")
            chosen = _choose(
                ~blank[chosen.codes], chosen, Cells(other.codes, opening, other.stored)
            )
        # These could each be distinct, and would swell the vocabulary.
        sure = chosen.matching(r"-?\d+\.\d{5,}") | chosen.numeric
        values = np.full(len(sure), np.nan)
        if sure.any():
            values[sure] = chosen.scan.values[sure]
        texts = pc.if_else(np.isnan(values), chosen.texts, pa.scalar("", chosen.texts.type))
        codes = [_encode(self.texts, Cells(chosen.codes, texts), rows), values[chosen.codes]]
        return np.rec.fromarrays(codes, self.CODES)

    def settle(self, options: ColumnOptions, separator: str | None) -> None:
        """A column may hold many quantities, so each text keeps its own unit and sign."""
        cells = Cells.once_each(self.texts.texts)
        context = FileContext(self.texts.first, lambda: [cells], separator)
        column = TextColumn(cells, self.columns[0], options, context)
        self.units, self.signs, bare = [""] * len(cells.texts), [""] * len(cells.texts), {}
        for index, numeral in numerals(column).items():
            self.units[index], self.signs[index] = numeral.unit, numeral.limit
            bare[index] = numeral._replace(unit="", flag="", limit="")
        self._values, self._missing = read_numbers(column, bare), missing_codes(options)
        self.is_unreadable = np.isnan(self._values) & ~column.missing

    def decode(self, codes: np.ndarray) -> Floats:
        coded = np.isnan(codes["number"]) | np.isin(codes["number"], self._missing)
        return np.where(coded, self._values[codes["text"]], codes["number"])

    def unreadable(self) -> list[tuple[str, int, int]]:
        return _listed(self.texts, self.is_unreadable)


Parser = TextParser | TimeParser | NumberParser
