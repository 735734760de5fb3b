"""The numbers of an SPSS, SAS or Stata file as the dates, durations or percentages that it shows.

A workbook or a statistical program stores a number, and shows it in a format. Graftwise reads what
is shown, at the precision that is stored, so a file and its export to CSV give the same values.

| Shown as | Read as |
| --- | --- |
| A percentage | 30% is 30, with the unit `%`. Write filters and cut-points in percent. |
| A time, such as `h:mm` | A duration: 26:30 is 26.5 hours. Excel's times with AM or PM stay text. |
| A date, in any of the program's formats | A date. One that the calendar lacks is unreadable. |

A cell may have lost its format. Among dates, a day number within ten years of them is a date. Among
percentages or durations, a bare number on another scale, such as 0.3, is unreadable. A model that
release 0.1.1 built from a workbook knows 30% as 0.3, so it asks before it takes percentages.
"""

# pyreadstat converts only some formats, wraps a duration at 24 hours, and stops at an impossible
# date. So it is asked for the stored numbers, and they are converted here.

import re

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Floats
from graftwise.tables.cells import Percentage
from graftwise.tables.durations import as_clock
from graftwise.tables.levels import as_text
from graftwise.tables.settings import ColumnOptions
from graftwise.tables.text_column import missing_codes

_PROGRAMS = data_file("tables/display_formats.toml")
_SECONDS = {"milliseconds": 0.001, "seconds": 1, "days": 86_400}
_MONTHS = {"months": 1, "quarters": 3, "halves": 6}
_LONGEST = 366 * 86_400  # seconds; past it, what is shown as a time has a date too
_FIRST, _LAST = np.datetime64("1583-01-01", "us"), np.datetime64("9999-12-31T23:59:59", "us")


def as_displayed(
    values: pd.Series, program: str, display: str | None, options: ColumnOptions
) -> pd.Series:
    """``as_displayed(days, "Stata", "%tdDD/NN/CCYY", options)`` gives dates."""
    formats = dict(_PROGRAMS[program])
    origin = np.datetime64(formats.pop("origin"), "us")
    shown = (k for k, names in formats.items() if _is_among(display or "", names, program))
    kind = next(shown, None)
    if not kind or pd.api.types.infer_dtype(values) not in ("floating", "integer"):
        return values
    numbers = values.astype(float).mask(values.isin(missing_codes(options)))
    if kind in ("percent", "fraction"):
        scale = 100 if kind == "fraction" else 1
        return (numbers * scale).map(Percentage, na_action="ignore")
    if kind.startswith("clock"):
        kind = kind.partition("_")[2] or "seconds"
        seconds = numbers * _SECONDS[kind]
        if (seconds > _LONGEST).sum() <= seconds.count() / 2:
            return seconds.map(_as_duration, na_action="ignore")
    if options.type == "number":
        return values
    moments = pd.Series(_moments(numbers.to_numpy(), kind, origin), values.index)
    impossible = numbers.notna() & moments.isna()
    if not impossible.any():
        return moments
    return moments.astype(object).mask(impossible, numbers[impossible].map(_impossible))


def _is_among(display: str, names: list[str], program: str) -> bool:
    name = display if program == "Stata" else display.upper().rstrip("0123456789.")
    return any(re.fullmatch(pattern, name) for pattern in names)


def _as_duration(seconds: float) -> str:
    return as_clock(seconds) if abs(seconds) < 100 * _LONGEST else _impossible(seconds)


def _impossible(number: float) -> str:
    """Text that cannot be read as anything, so that its cell is listed."""
    return f"{as_text(number)} (out of range)"


def _moments(numbers: Floats, unit: str, origin: np.datetime64) -> np.ndarray:
    """NaT where a number is blank, or is no date of the calendar."""
    if unit in _SECONDS:
        counts = numbers * _SECONDS[unit]
        sound = np.abs(counts) < 1e12
        moments = origin + np.round(np.where(sound, counts, 0) * 1000).astype("timedelta64[ms]")
    else:
        sound = np.abs(numbers) < 1e6
        counts = np.where(sound, numbers, 0).astype(np.int64)
        # Stata's year has 52 weeks, of which the last is longer.
        months = counts // 52 * 12 if unit == "weeks" else counts * _MONTHS[unit]
        sound &= np.abs(months) < 1e5
        days = counts % 52 * 7 * (unit == "weeks")
        first = origin.astype("datetime64[M]") + months * sound
        moments = (first.astype("datetime64[D]") + days).astype("datetime64[us]")
    return np.where(sound & (moments >= _FIRST) & (moments <= _LAST), moments, np.datetime64("NaT"))
