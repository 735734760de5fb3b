"""A column before it has a type: its distinct texts, and which of them each row holds."""

from dataclasses import dataclass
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


class Scan(NamedTuple):
    """For each distinct text: its value and mark if it is a plain number, or else its words."""

    values: Floats
    marks: Codes
    words: dict[int, str]


@dataclass(frozen=True, eq=False)
class Cells:
    """Row `i` holds ``texts[codes[i]]``, so each distinct text is parsed once.

    `stored` marks the texts that the source held as numbers, whose point is never in doubt.
    """

    codes: NDArray[np.int32]
    texts: Any  # pyarrow.Array
    stored: Bools | None = None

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
        stored = np.array([isinstance(v, float | np.floating | Decimal) for v in found])
        texts = pa.array([as_text(v) for v in found], pa.large_string())
        return cls(np.where(codes < 0, len(found) - 1, codes).astype(np.int32), texts, stored)

    @classmethod
    def from_arrow(cls, column: Any) -> "Cells":
        """From an Arrow array of strings."""
        encoded = column.dictionary_encode()
        return cls(encoded.indices.to_numpy(), encoded.dictionary)

    def take(self, rows: Ints) -> "Cells":
        """These rows alone, with no trace of the texts that only other rows held."""
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[codes]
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
        return (_numpy(pc.binary_length(self._trimmed)) > 0)[self.codes]

    @cached_property
    def counts(self) -> Ints:
        """How many rows hold each distinct text."""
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


def _numpy(array: Any) -> Any:
    return array.to_numpy(zero_copy_only=False)
