"""A column before it has a type: its distinct texts, and which of them each row holds."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.tables.levels import as_text, tidy
from graftwise.tables.numerals import DOUBTFUL, PLAIN, Mark

_NO_ROW = np.iinfo(np.int64).max


class Scan(NamedTuple):
    """For each distinct text: its value and mark if it is a plain number, or else its words."""

    values: Floats
    marks: Codes
    words: dict[int, str]


@dataclass(frozen=True, slots=True)
class Percentage:
    """A stored number that its file shows with a percent sign."""

    value: float

    def __str__(self) -> str:
        return f"{self.value:.12g}%"  # 0.07 * 100 is 7.000000000000001


_STORED = (float, np.floating, Decimal, Percentage)


@dataclass(frozen=True, eq=False)
class Cells:
    """Row `i` holds ``texts[codes[i]]``, so each distinct text is parsed once.

    `stored` marks the texts that the source held as numbers, whose point is never in doubt.
    `in_file` counts the rows of the whole file that hold each text, where these are only some.
    """

    codes: NDArray[np.int32]
    texts: Any  # pyarrow.Array of large_string
    stored: Bools | None = None
    in_file: Ints | None = None

    @classmethod
    def once_each(cls, texts: Any) -> "Cells":
        """A row for each text of an Arrow array."""
        return cls(np.arange(len(texts), dtype=np.int32), texts)

    @classmethod
    def from_values(cls, values: Any) -> "Cells":
        """From a series or object array that may mix text, numbers, dates and blanks."""
        if values.dtype == object and pd.api.types.infer_dtype(values) != "string":
            # True would be taken for 1, and a list cannot be hashed.
            odd = (bool, np.bool_, list, dict, set, np.ndarray)
            plain = (str(v) if isinstance(v, odd) else v for v in values)
            values = np.fromiter(plain, dtype=object, count=len(values))
        codes, distinct = pd.factorize(values)
        found = [*distinct.tolist(), ""]
        stored = np.array([isinstance(v, _STORED) for v in found])
        texts = pa.array([as_text(v) for v in found], pa.large_string())
        return cls(np.where(codes < 0, len(found) - 1, codes).astype(np.int32), texts, stored)

    @classmethod
    def from_arrow(cls, column: Any) -> "Cells":
        """From an Arrow array of strings."""
        encoded = column.dictionary_encode()
        return cls(encoded.indices.to_numpy(), encoded.dictionary.cast("large_string"))

    def rewritten(self, texts: Any) -> "Cells":
        """With these in place of `texts`. Those that are now alike become one."""
        distinct = Cells.from_arrow(texts)
        return Cells(distinct.codes[self.codes], distinct.texts)

    def take(self, rows: Ints) -> "Cells":
        """These rows alone, with no trace of the texts that only other rows held."""
        codes = self.codes[rows].astype(np.intp)  # which NumPy would do for each use
        used = np.zeros(len(self.texts), bool)
        used[codes] = True
        renumbered = (np.cumsum(used, dtype=np.int32) - 1).take(codes)
        return Cells(renumbered, self.texts.filter(used), self.numeric[used])

    def text(self, index: int) -> str:
        """One of the distinct texts."""
        return self.texts[int(index)].as_py()

    def written(self, rows: Any = slice(None)) -> list[str]:
        """The text of each row."""
        return self.texts.take(self.codes[rows]).to_pylist()

    def matching(self, pattern: str) -> Bools:
        """Which distinct texts match a pattern in full, whatever their case and padding."""
        found = pc.match_substring_regex(self._trimmed, f"^(?:{pattern})$", ignore_case=True)
        return _numpy(found)

    @property
    def numeric(self) -> Bools:
        """`stored`, for any source: a text file holds nothing as a number."""
        return np.zeros(len(self.texts), bool) if self.stored is None else self.stored

    @cached_property
    def filled(self) -> Bools:
        """Which rows hold anything but spaces."""
        filled = _numpy(pc.binary_length(self._trimmed)) > 0
        return np.ones(len(self.codes), bool) if filled.all() else filled.take(self.codes)

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each distinct text."""
        if self.in_file is not None:
            return self.in_file
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def scan(self) -> Scan:
        """Plain numbers are nearly every cell of a large table, so Arrow reads them in bulk."""
        plain = self.matching(PLAIN)
        digits = self._trimmed.filter(plain)
        comma, point = (_numpy(pc.find_substring(digits, mark)) for mark in ",.")
        mark = np.select([comma >= 0, point >= 0], [Mark.COMMA, Mark.POINT], Mark.NONE)
        three = (mark > 0) & (_numpy(pc.binary_length(digits)) - np.maximum(comma, point) == 4)
        three[three] = _numpy(pc.match_substring_regex(digits.filter(three), f"^{DOUBTFUL}$"))
        mark[three] = np.where(comma[three] >= 0, Mark.COMMA_OR_THOUSANDS, Mark.POINT_OR_THOUSANDS)
        if (comma >= 0).any():
            digits = pc.replace_substring(digits, ",", ".")
        values = np.full(len(plain), np.nan)
        marks = np.zeros(len(plain), np.uint8)
        values[plain], marks[plain] = _numpy(digits.cast("float64")), mark
        marks[self.numeric] = Mark.NONE
        values[np.isinf(values)] = np.nan
        rest = np.flatnonzero(np.isnan(values) & (self.counts > 0))
        texts = map(tidy, self.texts.take(rest).to_pylist())
        return Scan(values, marks, dict(zip(rest.tolist(), texts, strict=True)))

    @cached_property
    def _trimmed(self) -> Any:
        trimmed = pc.utf8_trim_whitespace(self.texts)
        return self.texts if trimmed.equals(self.texts) else trimmed


class Vocabulary:
    """The distinct texts of a column that streams past, with each one's count and first row.

    Code 0 is a blank, and no text changes its code, until some are dropped by `keep`.
    """

    def __init__(self) -> None:
        self.texts: Any = pa.array([""], pa.large_string())
        self.stored = np.zeros(1, bool)
        self.counts, self.first = np.zeros(1, np.int64), np.full(1, _NO_ROW)

    def beside(self, cells: Cells) -> Cells:
        """These rows, among all the texts that were counted and any of their own that were not."""
        places = np.array(pc.index_in(cells.texts, self.texts).fill_null(-1))
        new = np.flatnonzero(places < 0)
        places[new] = len(self.texts) + np.arange(len(new))
        texts = pa.concat_arrays([self.texts, cells.texts.take(new)])
        stored = np.append(self.stored, cells.numeric[new])
        return Cells(places[cells.codes], texts, stored, np.append(self.counts, cells.counts[new]))

    def add(self, cells: Cells, rows: Ints) -> NDArray[np.int32]:
        """Count these rows, and give their codes."""
        both = self.beside(cells)
        more = (0, len(both.texts) - len(self.texts))
        self.texts, self.stored = both.texts, both.numeric
        self.counts = np.pad(self.counts, more) + np.bincount(both.codes, minlength=len(both.texts))
        self.first = np.pad(self.first, more, constant_values=_NO_ROW)
        np.minimum.at(self.first, both.codes, rows)
        return both.codes

    def keep(self, codes: Ints) -> None:
        """Drop all but these texts, and put them in this order."""
        self.texts, self.stored = self.texts.take(codes), self.stored[codes]
        self.counts, self.first = self.counts[codes], self.first[codes]

    def cells(self) -> Cells:
        """A row for each text, which counts for all the rows that hold it."""
        return replace(Cells.once_each(self.texts), stored=self.stored, in_file=self.counts)


def _numpy(array: Any) -> Any:
    return array.to_numpy(zero_copy_only=False)
