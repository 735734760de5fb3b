"""What a formula works on: a whole column at a time, with NaN for a blank.

Arithmetic is rounded to 12 digits, so that `4808 / 60.1` is exactly 80. Yes and no count as 1 and
0. A date minus a date is a number of days, and a date plus a number is a date.

Text matches a level in any usual spelling, in capitals or not. Where levels label codes, a number
means the code and text means the label. So `edema >= 0.5` and `edema >= "slight"` can be the same
condition, and arithmetic uses the codes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import FileWords, InputError, listing, suggestion
from graftwise.tables import ColumnOptions, level_key, match_level, read_column
from graftwise.tables.bounds import Span
from graftwise.tables.levels import YES_NO, CodedLevels, as_text, codes_of

_EPOCH, _DAY = np.datetime64("1970-01-01"), np.timedelta64(1, "D")
_AS_NUMBER = {"no": "0", "yes": "1", "negative": "0", "positive": "1"}
OF_A_NUMBER: dict[str, Callable[[Floats], Floats]] = {
    "abs": np.abs,
    "exp": np.exp,
    "floor": np.floor,
    "ln": np.log,
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "round": lambda values: np.floor(values + 0.5),
    "sqrt": np.sqrt,
}


def tidy(values: Floats) -> Floats:
    """Twelve digits, so that 4808 / 60.1 is 80 and not a hair under. Infinity becomes blank."""
    values = np.where(np.isfinite(values), values, np.nan)
    with np.errstate(divide="ignore"):
        digits = 11 - np.floor(np.log10(np.abs(values)))
    exact = (digits >= 0) & (digits <= 22)
    scale = 10.0 ** np.where(exact, digits, 0)
    return np.where(exact, np.rint(values * scale) / scale, values)


@dataclass(frozen=True)
class Value:
    kind: Literal["number", "condition", "date", "category", "text"]  # text is typed in quotes
    data: Floats  # numbers; 0 or 1; days since 1970; or places in `levels`
    name: str = "part of it"
    levels: tuple[str, ...] = ()
    ordered: bool = False
    span: Span | None = None  # where it rests on bounds; `data` then comes from their stand-ins

    @classmethod
    def of(cls, column: pd.Series, coded: CodedLevels | None = None) -> Self:
        """With `coded`, each cell may be a code or its label."""
        name = f'"{column.name}"'
        if coded:
            named = pd.Categorical(column)
            labels = [match_level(cell, coded) or as_text(cell) for cell in named.categories]
            levels = coded.among(dict.fromkeys([*coded, *labels]))
            places = np.array([*map(levels.index, labels), np.nan])[named.codes]
            return cls("category", places, name, levels, named.ordered or column.dtype.kind == "f")
        if column.dtype.kind == "f":
            return cls("number", column.to_numpy(), name)
        if column.dtype.kind == "M":
            return cls("date", (column.to_numpy() - _EPOCH) / _DAY, name)
        named = pd.Categorical(column)
        places = np.where(named.codes < 0, np.nan, named.codes)
        return cls("category", places, name, tuple(map(str, named.categories)), named.ordered)

    def column(self) -> pd.Categorical | np.ndarray:
        if self.kind == "number":
            return self.data
        if self.kind == "date":
            days = (self.data * 86_400).clip(-1e12, 1e12).round()
            return (_EPOCH + days.astype("timedelta64[s]")).astype("datetime64[us]")
        levels = YES_NO if self.kind == "condition" else self.levels
        codes = np.nan_to_num(self.data, nan=-1).astype(np.int64)
        return pd.Categorical.from_codes(codes, list(levels), self.ordered)

    def by_level(self, results: list[float]) -> Floats:
        """For each row, the entry of `results` that belongs to its level."""
        return np.array([*results, np.nan])[np.nan_to_num(self.data, nan=-1).astype(np.int64)]

    def numbers(self) -> Floats:
        if self.kind in ("number", "condition"):
            return self.data
        if self.kind == "date":
            raise InputError(f"{self.name} is a date.", "Subtract another date to get days.")
        codes = pd.to_numeric(pd.Series(codes_of(self.levels), dtype=object), errors="coerce")
        if codes.notna().any():
            return self.by_level(codes.tolist())
        keys = [_AS_NUMBER.get(key := level_key(level), key) for level in self.levels]
        found = pd.to_numeric(pd.Series(keys, dtype=object), errors="coerce")
        if not np.isfinite(found).all():
            raise InputError(
                f"{self.name} holds words ({listing(self.levels, 3)}), not numbers.",
                "Compare it with one of them by ==.",
            )
        return self.by_level(found.tolist())

    def by_label(self) -> Self:
        """Without the codes of its levels."""
        return replace(self, levels=(*self.levels,))

    def ends(self) -> Span:
        """The least and the most that each row could be."""
        return self.span or Span(self.numbers(), self.numbers())

    def spanning(self, span: Span) -> Self:
        """This value with its span. A condition that the span leaves open is blank."""
        rest = np.nan if self.kind == "condition" else self.data + 0 * np.sign(span.low)
        return replace(self, data=np.where(span.low == span.high, span.low, rest), span=span)

    def truth(self) -> Floats:
        worded = {
            *map(level_key, self.levels)
        } <= _AS_NUMBER.keys()  # yes is true, whatever its code
        values = (self.by_label() if worded else self).numbers()
        if not np.isin(values[~np.isnan(values)], (0, 1)).all():
            raise InputError(
                f"{self.name} is not yes/no or 0/1.", "Say which values count, as with == 2 or > 0."
            )
        return values

    def days(self) -> Floats:
        if self.kind == "text":
            date, _ = read_column(pd.Series(self.levels), ColumnOptions(type="date"))
            if date.notna().all():
                return self.by_level(Value.of(date).data.tolist())
        if self.kind != "date":
            raise InputError(f"{self.name} is not a date.", 'Write a date as "2020-01-31".')
        return self.data


def aligned(a: Value, b: Value, ordering: bool, strict: bool) -> tuple[Floats, Floats]:
    """Two values as numbers that compare as they do. `strict` refuses a level that is absent."""
    if "date" in (a.kind, b.kind):
        return a.days(), b.days()
    if not a.levels and not b.levels:
        return a.data, b.data
    if a.kind != "category" and b.levels and (b.kind == "category" or not a.levels):
        return aligned(b, a, ordering, strict)[::-1]
    if not b.levels:  # a category against numbers: by level where one is named, as 3 among 3a
        distinct = np.unique(b.data[~np.isnan(b.data)])
        level = match_level(distinct[0], a.levels) if len(distinct) == 1 else None
        if level is None or (ordering and (codes_of(a.levels) or not a.ordered)):
            return a.numbers(), b.data
        return a.data, b.data * 0 + a.levels.index(level)
    if codes_of(a.levels) and codes_of(b.levels):
        if _coded_alike(a, b) and not (a.ordered and a.levels == b.levels):
            a, b = (replace(own, levels=codes_of(own.levels)) for own in (a, b))
            return (a.numbers(), b.numbers()) if ordering else aligned(a, b, False, strict)
    elif b.kind == "category" and codes_of(b.levels):
        return aligned(b, a, ordering, strict)[::-1]
    elif b.kind == "category" and codes_of(a.levels):
        b = replace(b, levels=tuple(match_level(own, a.levels) or own for own in b.levels))
    if ordering and not a.ordered:
        raise InputError(
            f"the levels of {a.name} have no order.",
            FileWords("Give it levels = [...].", "List its levels in their order."),
        )
    if b.kind == "category" and not ordering:
        keys = pd.factorize(np.array([level_key(v) for v in (*a.levels, *b.levels)], object))[0]
        of_a, of_b = np.split(keys, [len(a.levels)])
        return a.by_level(of_a.tolist()), b.by_level(of_b.tolist())
    places = []
    for level in b.levels:
        found = match_level(level, a.levels)
        if found is None and (ordering or (strict and a.kind == "category")):
            raise InputError(f'{a.name} has no value "{level}".', suggestion(level, a.levels))
        places.append(-1.0 if found is None else a.levels.index(found))
    if ordering:
        return a.data, b.by_level(places)
    # Free text can hold one value in several spellings.
    first = {level_key(level): float(n) for n, level in reversed(list(enumerate(a.levels)))}
    same = [first[level_key(level)] for level in a.levels]
    return a.by_level(same), b.by_level([p if p < 0 else same[int(p)] for p in places])


def _coded_alike(a: Value, b: Value) -> bool:
    """Whether two columns can be compared by their codes: no label has two different ones."""
    ours = dict(zip(map(level_key, a.levels), codes_of(a.levels), strict=True))
    theirs = zip(map(level_key, b.levels), codes_of(b.levels), strict=True)
    return all(ours.get(label, code) == code for label, code in theirs)


def choose(first: np.ndarray, a: Value, b: Value) -> Value:
    """`a` where `first` holds, and `b` elsewhere."""
    if "date" in (a.kind, b.kind):
        return Value("date", np.where(first, a.days(), b.days()))
    if codes_of(a.levels) and (a.levels, codes_of(a.levels)) == (b.levels, codes_of(b.levels)):
        return replace(a, data=np.where(first, a.data, b.data))
    if a.levels and b.levels:
        levels = tuple(dict.fromkeys((*a.levels, *b.levels)))
        other = b.by_level([levels.index(level) for level in b.levels])
        return Value("category", np.where(first, a.data, other), levels=levels)
    both = a.kind == b.kind == "condition"
    return Value("condition" if both else "number", np.where(first, a.numbers(), b.numbers()))
