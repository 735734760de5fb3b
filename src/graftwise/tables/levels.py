"""When two spellings are the same level of a category, or name the same patient or specimen."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, time
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from graftwise.tables.words import meanings, roman

YES_NO = ("no", "yes")
SEXES = ("female", "male")
SEROLOGY = ("negative", "gray negative", "gray positive", "positive")

_ALIASES = meanings("levels")
_TWINS = {"1": "yes", "0": "no", "yes": "1", "no": "0"}
SIGNS = str.maketrans(
    {"≤": "<=", "≥": ">=", "≦": "<=", "≧": ">=", "−": "-", "–": "-", "—": "-", "’": "'"}
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\ufeff\u00ad", "")
)
# Spreadsheets and careful exporters mark text as ="007" or '007.
MARKED = re.compile(r"""="(.*)"|'([-+=@].*|[\d.,]+)""")
_DECIMAL = re.compile(r"([-+]?)([0-9]*)(?:\.([0-9]*)|,(0{1,2}))?")
_NO_IDENTIFIER = ("", "na", "n/a", "nan", "null", "none", "<na>", "?", "-", ".")


def as_text(value: object) -> str:
    """A value as a person would type it: 1.0 is "1"."""
    if isinstance(value, float | np.floating):
        return str(value + 0.0).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return value.date().isoformat()
    return str(value)


def tidy(text: str) -> str:
    """The text with plain signs and digits, and single spaces."""
    if not text.isascii():
        # Superscripts would fold into digits, and turn 10³ into 103.
        text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text)
        text = unicodedata.normalize("NFKC", text).translate(SIGNS)
    return unmarked(" ".join(text.split()))


def unmarked(text: str) -> str:
    """The text without the marks that keep a spreadsheet from reading it as a number."""
    marked = MARKED.fullmatch(text)
    return (marked[1] or marked[2] or "") if marked else text


def level_key(value: object) -> str:
    """``level_key(" Y ") == level_key(True)``, and ``level_key("1.0") == level_key(1)``.

    The key under which two spellings are the same level.
    """
    return _key(as_text(value))


@lru_cache(maxsize=1 << 14)
def _key(text: str) -> str:
    key = re.sub(r"(?<!\d) | (?!\d)", "", tidy(text).casefold())
    key = re.sub(r"(?<=[^\W\d]{2})\.$", "", key)
    number = _DECIMAL.fullmatch(key)
    if number and (number[2] or number[3]):
        # Digits, not floats, so that long identifiers stay apart.
        digits = f"{number[2].lstrip('0') or 0}.{number[3] or ''}".rstrip("0").rstrip(".")
        return f"-{digits}" if number[1] == "-" and digits != "0" else digits
    return _ALIASES.get(key, key)


class CodedLevels(tuple[str, ...]):
    """A category's labels, each with the code that a table may hold in its place.

    It is the tuple of labels, so whatever only shows or counts levels need not know of the codes.
    """

    codes: tuple[str, ...]

    def __new__(cls, labels: Iterable[str], codes: Iterable[str] = ()) -> Self:
        levels = super().__new__(cls, labels)
        levels.codes = tuple(codes)
        return levels

    def clash(self) -> str | None:
        """A code or label that could be either of two levels, if there is one."""
        places: dict[str, int] = {}
        for place, names in enumerate(zip(self.codes, self, strict=True)):
            for name in names:
                if places.setdefault(level_key(name), place) != place:
                    return name
        return None

    def among(self, labels: Iterable[str]) -> "CodedLevels":
        """These labels with their codes. One that has none is its own code."""
        own, labels = dict(zip(map(level_key, self), self.codes, strict=True)), tuple(labels)
        return CodedLevels(labels, (own.get(level_key(label), label) for label in labels))

    def match(self, text: str) -> str | None:
        key = _key(text)
        for code, label in zip(self.codes, self, strict=True):
            if key in (_key(code), _key(label)):
                return label
        if re.fullmatch(r"-?\d+,\d{1,2}", key):  # a code such as 0.5, saved with a decimal comma
            return self.match(key.replace(",", "."))
        if _DECIMAL.fullmatch(key):  # where no is 1 and yes is 2, a 0 is not a no
            return None
        if worded := match_level(text, list(self)):
            return worded
        if key in YES_NO and text.strip().casefold() not in ("true", "false"):
            return None  # nothing says that 1 is the yes of these labels
        found = match_level(text, self.codes)
        return None if found is None else self[self.codes.index(found)]


def codes_of(levels: Iterable[str]) -> tuple[str, ...]:
    return levels.codes if isinstance(levels, CodedLevels) else ()


def match_level(value: object, levels: Iterable[str]) -> str | None:
    """``match_level(1, ["no", "yes"])`` is ``"yes"``: the level that a value denotes, if any."""
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return None
    text = as_text(value)
    if isinstance(levels, CodedLevels):
        return levels.match(text)
    names = {as_text(level): level for level in levels}
    for exact in (text, text.strip()):
        if exact in names:
            return names[exact]
    key = _key(text)
    keys = {name: _key(name) for name in names}
    found = [name for name in names if keys[name] == key]
    if _are_grades(names):
        found = [name for name in found if (len(tidy(name)) == 1) == (len(tidy(text)) == 1)]
    # Among levels 1 and 2, nothing says that 1 is yes.
    if not found and key in _TWINS and all(k in _TWINS or k[:1].isalpha() for k in keys.values()):
        found = [name for name in names if keys[name] == _TWINS[key] and not _are_grades(names)]
    found = found or _same_grade(key, keys)
    return names[found[0]] if len(found) == 1 else None


def _same_grade(key: str, keys: dict[str, str]) -> list[str]:
    """III among the levels 1 to 4, or 3 among I to IV. Two levels are not enough to tell."""
    grades = {name: str(roman(own) or own) for name, own in keys.items()}
    if len(grades) < 3 or not all(grade.isdigit() for grade in grades.values()):
        return []
    return [name for name, grade in grades.items() if grade == str(roman(key) or key)]


def _are_grades(names: Iterable[str]) -> bool:
    """Whether single letters here are labels of their own, as F is among A to F."""
    letters = {name.casefold() for name in names if len(name) == 1 and name.isalpha()}
    return bool(letters - set("ynmf")) and not any(set(pair) <= letters for pair in ("yn", "mf"))


def as_texts(values: pd.Series) -> list[str]:
    """A computed column as if it had been typed, with "" for a blank."""
    return ["" if pd.isna(value) else as_text(value) for value in values]


def identifier_keys(texts: Iterable[str]) -> pd.Series:
    """One key however it is cased, padded or stripped of zeros by a spreadsheet; "" if blank."""
    keys = pd.Series(list(texts), dtype="string[pyarrow]").str.strip().str.casefold()
    keys = keys.str.replace(r'^="(.*)"$|^\'(\d+)$', r"\1\2", regex=True)
    keys = keys.str.replace(r"^0*(\d+?)(?:\.0+)?$", r"\1", regex=True)
    return keys.where(~keys.isin(_NO_IDENTIFIER), "")
