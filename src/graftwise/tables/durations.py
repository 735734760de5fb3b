"""Lengths of time as numbers: cells such as 8:30, and settings such as "24 hours".

Text such as `8:30`, `26:30:00` or `1 day, 2:30:00` is a duration too. It is in hours, unless the
column's `unit` or its name gives minutes, seconds or days. Two parts are hours and minutes, unless
the name has `mm:ss`. Under a name that says only "min" they could be either, and are not read.
Titres such as `1:40` are levels.
"""

import re

from graftwise.errors import InputError
from graftwise.tables.levels import tidy
from graftwise.tables.numerals import Numeral, unit_key
from graftwise.tables.text_column import TextColumn

# The calculator is given the pattern too, so it keeps to what JavaScript also reads.
DURATION = re.compile(
    r"(?P<sign>-)?(?:(?P<days>[0-9]{1,4}) (?:days?,? )?)?(?P<first>[0-9]{1,6}):"
    r"(?P<second>[0-5][0-9])(?::(?P<third>[0-5][0-9](?:\.[0-9]+)?))?(?: ?(?:h|hrs?|hours))?"
)
SECONDS_IN = {"hour": 3600, "min": 60, "s": 1, "day": 86_400}
DAYS_PER = {unit: seconds / 86_400 for unit, seconds in SECONDS_IN.items()}
DAYS_PER |= {"week": 7, "month": 365.25 / 12, "year": 365.25}
_LENGTH = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,6})?) ?([^\W\d_]+)")
_WRITTEN = {"hour": "hours", "min": "min", "s": "s", "day": "days"}
_RATIO = re.compile(r"[<>= ]*[0-9]+ ?: ?[0-9]+")


def parse_length(text: str) -> tuple[float, str] | None:
    """A length of time as a settings file gives it, or None if the text is none.

    >>> parse_length("24 hours"), parse_length("1.5d"), parse_length("day 7")
    ((24.0, 'hour'), (1.5, 'day'), None)
    """
    found = _LENGTH.fullmatch(tidy(text))
    unit = unit_key(found[2]) if found else ""
    return (float(found[1]), unit) if found and unit in DAYS_PER else None


def length_in_days(text: str) -> float | None:
    """``length_in_days("36 hours")`` is 1.5. It is None if the text is no length of time."""
    length = parse_length(text)
    return round(length[0] * DAYS_PER[length[1]], 12) if length else None


def days_in(unit: str) -> float:
    """The days in a unit of time, however it is spelt.

    >>> days_in("weeks"), days_in("Day")
    (7, 1.0)
    """
    if (key := unit_key(unit)) not in DAYS_PER:
        mend = "Give the time in minutes, hours, days, weeks, months or years."
        raise InputError(f'"{unit}" is not a known unit of time, so it cannot be converted.', mend)
    return DAYS_PER[key]


def as_clock(seconds: float) -> str:
    """``as_clock(95_400)`` is "26:30:00". With all three parts, it can be read in one way only."""
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    text = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    return "-" * (seconds < 0) + text.removesuffix(".000")


def durations(column: TextColumn) -> dict[int, Numeral]:
    """The cells that are durations: in the column's own unit of time, or else in hours."""
    clocked = {i: text for i, text in column.words.items() if ":" in text}
    found = {i: parts for i, text in clocked.items() if (parts := DURATION.fullmatch(text))}
    if not found:
        return {}
    heading = tidy(column.name).casefold()
    stated = column.options.unit or column.options.expected_unit
    named = {unit_key(tidy(stated))} if stated else units_in(heading)
    unit = next((own for own in SECONDS_IN if own in named), None)
    if stated and not unit and ":" not in stated:
        return {}
    short = [i for i, parts in found.items() if not parts["third"]]
    ratios = [i for i, text in clocked.items() if i not in found and _RATIO.fullmatch(text)]
    titres = all(found[i]["first"] == "1" for i in short) or 5 * len(ratios) > len(short)
    pattern = f"{heading} {stated or ''}"
    of_minutes = bool(re.search(r"(?<![a-z:])m+(?:in)?:s", pattern))
    # Under "min", 12:30 could be hours and minutes, or minutes and seconds.
    unclear = unit in ("min", "s") and not re.search(r"[hmn]:[ms]", pattern)
    unnamed = not unit and ":" not in pattern
    if unnamed and _are_alleles(list(found.values())):
        return {}
    if unclear or (titres and unnamed):
        found = {i: parts for i, parts in found.items() if parts["third"]}
    unit = unit or ("min" if of_minutes else "hour")
    values = {i: _seconds(parts, of_minutes) / SECONDS_IN[unit] for i, parts in found.items()}
    # A spreadsheet gives an empty date as 00:00:00.
    if column.options.type is None and not any(values.values()):
        return {}
    written = stated or _WRITTEN[unit]
    return {i: Numeral(float(f"{value:.12g}"), unit=written) for i, value in values.items()}


def _are_alleles(found: list[re.Match[str]]) -> bool:
    """HLA types, such as 02:01 and 24:02, end in far smaller numbers than minutes do."""
    small = sum(int(parts["first"]) > 0 and "00" < parts["second"] < "10" for parts in found)
    return small > 1 and small >= 0.7 * len(found)


def units_in(heading: str) -> set[str]:
    """A single letter names a unit only in brackets, as in "cold time (h)"."""
    return set(map(unit_key, re.findall(r"[^\W\d_]{2,}|(?<=[(\[])\w(?=[)\]])", heading)))


def _seconds(parts: re.Match[str], of_minutes: bool) -> float:
    minutes = (int(parts["days"] or 0) * 24 + int(parts["first"])) * 60 + int(parts["second"])
    seconds = minutes if of_minutes and not parts["third"] else minutes * 60
    return (seconds + float(parts["third"] or 0)) * (-1 if parts["sign"] else 1)
