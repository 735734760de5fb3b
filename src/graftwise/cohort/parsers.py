"""Parsers for the texts, times and numbers of a file that streams past.

Each works in three steps, so that a distinct text is parsed only once, and in the light of its
whole column. `encode` turns each batch of cells into codes. `settle` parses the distinct texts at
the end of the file. `decode` then turns codes into values.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graftwise._types import Bools, Floats, Ints
from graftwise.cohort.times import DAY, NO_TIME, Timestamps
from graftwise.tables.cells import Cells
from graftwise.tables.column import type_column
from graftwise.tables.dates import ANY, parse_date
from graftwise.tables.levels import tidy
from graftwise.tables.numeric import read_measurements
from graftwise.tables.settings import ColumnOptions
from graftwise.tables.text_column import FileContext, missing_codes
from graftwise.tables.words import is_missing

_TEXT = pa.large_string()
_SPLIT = r"(?s)^(?P<day>.*?)(?:(?:,? +(?:at )?|[Tt:]|^)(?P<clock>\d\d?:\d\d.*))?$"
_NO_CLOCK, _BAD_CLOCK = -1, -2


class Vocabulary:
    """The distinct texts of a column, with each one's count and first row. Code 0 is a blank.

    Unlike the counts that `tables` keeps of a long file, it drops no text and never changes a code.
    """

    def __init__(self) -> None:
        self.texts: Any = pa.array([""], _TEXT)
        self.counts, self.first = np.zeros(1, np.int64), np.zeros(1, np.int64)

    def __len__(self) -> int:
        return len(self.texts)

    def encode(self, cells: Cells, rows: Ints) -> Any:
        local = pc.utf8_trim_whitespace(cells.texts.cast(_TEXT)).dictionary_encode()
        places = pc.index_in(local.dictionary, self.texts).fill_null(-1).to_numpy().copy()
        new, known = np.flatnonzero(places < 0), len(self)
        places[new] = known + np.arange(len(new))
        self.texts = pa.concat_arrays([self.texts, local.dictionary.take(new)])
        codes = places[local.indices.to_numpy()][cells.codes]
        self.counts = np.pad(self.counts, (0, len(new))) + np.bincount(codes, minlength=len(self))
        self.first = np.pad(self.first, (0, len(new)), constant_values=np.iinfo(np.int64).max)
        fresh = codes >= known
        np.minimum.at(self.first, codes[fresh], rows[fresh])
        return codes

    def cells(self) -> Cells:
        return Cells.once_each(self.texts)

    def listed(self, which: Bools) -> list[tuple[str, int, int]]:
        """(text, count, first row) of these texts."""
        found = np.flatnonzero(which & (self.counts > 0))
        texts = self.texts.take(found).to_pylist()
        return list(zip(texts, self.counts[found], self.first[found], strict=True))


def _choose(use_first: Bools, first: Cells, second: Cells) -> Cells:
    """Row by row, one column or the other."""
    codes = np.where(use_first, first.codes, second.codes + len(first.texts))
    texts = pa.concat_arrays([first.texts.cast(_TEXT), second.texts.cast(_TEXT)])
    return Cells(codes, texts, np.append(first.numeric, second.numeric)).take(np.arange(len(codes)))


class TextParser:
    def __init__(self, column: str) -> None:
        self.columns, self.vocabulary = [column], Vocabulary()

    def encode(self, rows: Ints, cells: Mapping[str, Cells]) -> np.ndarray:
        return self.vocabulary.encode(cells[self.columns[0]], rows)

    def decode(self, codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, self.vocabulary.texts.to_pylist())


class TimeParser:
    """Millions of moments are a few thousand days and clock times, which are parsed apart.

    A second column of dates completes a time of day, or stands in for a blank time.
    """

    CODES = np.dtype([("day", np.int32), ("clock", np.int32)])

    def __init__(self, column: str, date: str | None = None) -> None:
        self.columns = [column, date] if date else [column]
        self.days, self.clocks = Vocabulary(), Vocabulary()

    def encode(self, rows: Ints, cells: Mapping[str, Cells]) -> np.ndarray:
        day, clock = _split(cells[self.columns[0]])
        for date in (cells[name] for name in self.columns[1:]):
            day = _choose(day.filled & clock.filled | ~date.filled, day, _split(date)[0])
        codes = [self.days.encode(day, rows), self.clocks.encode(clock, rows)]
        return np.rec.fromarrays(codes, self.CODES)

    def settle(self, options: ColumnOptions, others: Callable[[], list[Cells]]) -> None:
        days, record = type_column(
            self.days.cells(), self.columns[0], options, FileContext(self.days.first, others)
        )
        self._days = np.asarray(days, "datetime64[us]").view(np.int64)
        self._bad_days = np.zeros(len(self.days), bool)
        self._bad_days[[cell.position for cell in record.unreadable]] = True
        self._clocks = np.array([_clock(text) for text in self.clocks.texts.to_pylist()], np.int64)
        # A spreadsheet's day numbers carry their time as a fraction.
        self._timed = self._days % DAY != 0
        if not (self._clocks[self.clocks.counts > 0] > 0).any():
            self._clocks[self._clocks == 0] = _NO_CLOCK  # dates, printed with 00:00

    def decode(self, codes: np.ndarray) -> Timestamps:
        day, clock = codes["day"], codes["clock"]
        days, clocks = self._days[day], self._clocks[clock]
        known = (days != NO_TIME) & (clocks != _BAD_CLOCK)
        time = np.where(known, days + np.maximum(clocks, 0), NO_TIME)
        date_only = known & (clocks == _NO_CLOCK) & ~self._timed[day]
        return Timestamps(time, date_only, self._bad_days[day] | (~known & (clock > 0)))

    def unreadable(self) -> list[tuple[str, int, int]]:
        return self.days.listed(self._bad_days) + self.clocks.listed(self._clocks == _BAD_CLOCK)


def _split(cells: Cells) -> tuple[Cells, Cells]:
    texts = pc.ascii_trim_whitespace(cells.texts.cast(_TEXT))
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
    day, clock = (part.dictionary_encode() for part in parts)
    seconds = clock.dictionary.cast(_TEXT)
    if (pc.max(pc.binary_length(seconds)).as_py() or 0) > 8:
        seconds = pc.replace_substring_regex(seconds, r"(:\d\d:\d\d)[.,]\d+", r"\1")
    return (
        Cells(day.indices.to_numpy()[cells.codes], day.dictionary.cast(_TEXT)),
        Cells(clock.indices.to_numpy()[cells.codes], seconds),
    )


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
        texts = pc.if_else(np.isnan(values), chosen.texts.cast(_TEXT), pa.scalar("", _TEXT))
        codes = [self.texts.encode(Cells(chosen.codes, texts), rows), values[chosen.codes]]
        return np.rec.fromarrays(codes, self.CODES)

    def settle(self, options: ColumnOptions, separator: str | None) -> None:
        context = FileContext(self.texts.first, lambda: [self.texts.cells()], separator)
        self._missing = missing_codes(options)
        self.read = read_measurements(self.texts.texts, self.columns[0], options, context)

    def decode(self, codes: np.ndarray) -> Floats:
        coded = np.isnan(codes["number"]) | np.isin(codes["number"], self._missing)
        return np.where(coded, self.read.values[codes["text"]], codes["number"])

    def unreadable(self) -> list[tuple[str, int, int]]:
        return self.texts.listed(self.read.unreadable)


Parser = TextParser | TimeParser | NumberParser
