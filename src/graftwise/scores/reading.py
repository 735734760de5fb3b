"""The kinds of input that scores take, and how their cells become numbers."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Floats, Texts
from graftwise.clinical import Analyte
from graftwise.errors import InputError, listing

YES_NO = {"no": "n false 0 absent none", "yes": "y true 1 present"}


@dataclass(frozen=True)
class Input:
    """One thing that a score needs.

    Attributes:
        name: What it is, such as "bilirubin".
        keywords: The names under which it may be given. Each implies a unit.
        optional: Whether the score can do without it.
    """

    name: str
    keywords: tuple[str, ...]
    optional: bool = field(default=False, kw_only=True)
    of_donor: bool = field(default=False, kw_only=True)
    computed_by: str | None = field(default=None, kw_only=True)  # a score that can supply it

    def read(self, keyword: str, cells: pd.Series) -> tuple[Floats, Texts]:
        """Each cell as a number or NaN, and its fault. A blank has none; any other NaN has one."""
        codes, distinct = pd.factorize(cells)  # so that each is read once
        texts = [_text(cell) for cell in distinct] + [""]  # a blank's code is -1
        doubted = self._doubted({text.casefold() for text in texts})
        values, faults = np.full(len(texts), np.nan), no_texts(len(texts))
        for i, text in enumerate(texts):
            if text.casefold() in doubted:
                faults[i] = f'{keyword}: "{text}" is ambiguous beside the other codes; use words'
            elif text and (value := self._value(keyword, text.casefold())) is not None:
                values[i] = value
            elif text:
                faults[i] = f'{keyword}: cannot read "{text[:40]}"; use {self.expected(keyword)}'
        return values[codes], faults[codes]

    def expected(self, keyword: str) -> str:
        """What a cell should hold."""
        raise NotImplementedError

    def limits(self, keyword: str) -> tuple[float, float]:
        """How far a bound, such as >10 or <2, is taken to reach. It stops short of zero."""
        return 1e-6, 1e6

    def _value(self, keyword: str, text: str) -> float | None:
        raise NotImplementedError

    def _doubted(self, texts: set[str]) -> set[str]:
        """Cells that would be clear alone, but not in this column."""
        return set()


@dataclass(frozen=True)
class Number(Input):
    """A number within limits. Zero is refused unless allowed: it often stands for "not done"."""

    low: float = 0
    high: float = math.inf
    zero: bool = False
    whole: bool = False
    words: Mapping[str, float] = field(default_factory=dict, compare=False)
    scales: Mapping[str, float] = field(default_factory=dict, compare=False)  # by keyword

    def read(self, keyword: str, cells: pd.Series) -> tuple[Floats, Texts]:
        if cells.dtype.kind in "fiu":
            given, faults = cells.to_numpy(float, na_value=np.nan), no_texts(len(cells))
        else:
            given, faults = super().read(keyword, cells)
        self._check_column(keyword, given)
        # Rounding undoes conversion error, so that 34.2 µmol/L lies on the 2 mg/dL cut-point.
        values = np.round(np.clip(given, -1e15, 1e15) * self.scales.get(keyword, 1), 9)
        wrong = (values < self.low) | (values > self.high) | ((values == 0) & (not self.zero))
        if self.whole:
            wrong |= values % 1 > 0
        expected = self.expected(keyword)
        faults[wrong] = [f"{keyword}: {v:g} is not possible; use {expected}" for v in given[wrong]]
        return np.where(wrong, np.nan, values), faults

    def expected(self, keyword: str) -> str:
        low, high = (limit / self.scales.get(keyword, 1) for limit in (self.low, self.high))
        start = f"from {low:.5g} to" if low or self.zero else "above 0 and up to"
        noun = "a whole number" if self.whole else "a number"
        return f"{noun} {start} {high:.5g}"

    def limits(self, keyword: str) -> tuple[float, float]:
        scale = self.scales.get(keyword, 1)
        return max(self.low, 1e-6) / scale, min(self.high, 1e6) / scale

    def _value(self, keyword: str, text: str) -> float | None:
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text):
            return float(text)
        return self.words.get(text)

    def _check_column(self, keyword: str, given: Floats) -> None:
        """Raise if the column as a whole cannot be what its keyword says."""


@dataclass(frozen=True)
class Measure(Number):
    """An analyte, in the unit that its keyword names."""

    analyte: Analyte = field(kw_only=True)
    units: Mapping[str, str] = field(kw_only=True, compare=False)  # by keyword

    def expected(self, keyword: str) -> str:
        unit = self.units[keyword]
        return super().expected(keyword) + ("" if unit == "ratio" else f" {unit}")

    def contradicts(self, keyword: str, stated: str | None) -> bool:
        """Whether a column's stated unit is one of the analyte's, and not the keyword's."""
        unit = self.analyte.unit_named(stated) if stated else None
        return unit is not None and self.analyte.factor(unit, self.units[keyword]) != 1

    def _check_column(self, keyword: str, given: Floats) -> None:
        # Most bilirubins in µmol/L are possible in mg/dL, so only the column shows the mistake.
        known, unit = given[given > 0], self.units[keyword]
        if len(set(self.units.values())) == 1 or np.unique(known).size < 10:
            return
        likely = self.analyte.likely_units(known)
        if not likely or self.analyte.factor(likely[0], unit) == 1:
            return
        too_high = (known > self.analyte.possible(unit)[1]).sum()
        mends = [other for other in self.keywords if self.units[other] == likely[0]]
        if mends and (unit not in likely or too_high >= max(3, 0.02 * known.size)):
            raise InputError(
                f"{keyword}: these values (median {np.median(known):.4g}) look like {likely[0]}, "
                f"not {unit}.",
                f"Give them as {mends[-1]}, or convert them.",
            )


@dataclass(frozen=True)
class Choice(Input):
    """One of some levels, read as its position among them."""

    # Each level, and its other spellings.
    levels: Mapping[str, str] = field(default_factory=YES_NO.copy, compare=False)

    def expected(self, keyword: str) -> str:
        return f"one of {listing(self.levels)}"

    def _value(self, keyword: str, text: str) -> float | None:
        word = re.sub(r"(?<=[a-z])[\s_-]+(?=[a-z])", "", text)
        for position, (level, spellings) in enumerate(self.levels.items()):
            if word == level or word in spellings.split():
                return position
        return None

    def _doubted(self, texts: set[str]) -> set[str]:
        # Where the codes are 1 and 2, nothing says that 1 is yes.
        return {"1", "2"} if "2" in texts and "0" not in texts else set()


class Sex(Choice):
    """Read as 1 for female. `female` may be yes or no; `sex` must be in words."""

    def expected(self, keyword: str) -> str:
        return '"female" or "male"' + (', or "yes" or "no"' if keyword == "female" else "")

    def _value(self, keyword: str, text: str) -> float | None:
        sexes = {"female": 1, "f": 1, "woman": 1, "male": 0, "m": 0, "man": 0}
        return sexes.get(text, super()._value(keyword, text) if keyword == "female" else None)

    def _doubted(self, texts: set[str]) -> set[str]:
        # Beside H for hombre, M may be mujer.
        return super()._doubted(texts) | ({"m"} if "h" in texts and "f" not in texts else set())


class BloodGroup(Input):
    """Read as its antigens: 0 for O, 1 for A, 2 for B and 3 for AB."""

    def expected(self, keyword: str) -> str:
        return "O, A, B or AB"

    def _value(self, keyword: str, text: str) -> float | None:
        rhesus = (
            r"(?:rh(?:esus)? ?(?:d|\(d\))?)? ?\(?(?:[-+−–](?:ve)?|pos(?:itive)?|neg(?:ative)?)\)?"
        )
        found = re.fullmatch(rf"(o|0|a[12]?b?|b)(?:[ ,_-]? ?\(?{rhesus}\)?)?", text)
        return ("a" in found[1]) + 2 * ("b" in found[1]) if found else None

    def _doubted(self, texts: set[str]) -> set[str]:
        # Among numeric codes, 0 need not be group O.
        return {"0"} if any(re.fullmatch(r"-?[1-9]\d*", text) for text in texts) else set()


def no_texts(size: int) -> Texts:
    """An empty text for each row."""
    return np.full(size, "", dtype=object)


def _text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return str(cell + 0.0).removesuffix(".0")
    return " ".join(str(cell).split())
