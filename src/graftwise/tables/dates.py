"""Read a column as dates, in one order of day and month.

The order of day and month is taken from the column's other cells, and then from the file's other
columns. If those disagree or show nothing, `03/04/2020` is refused. A two-digit year is put no
later than next year.

A time that names its zone, such as `2020-01-31T09:00Z`, is one instant. The columns of dates that a
study uses are put on one clock: that of `time_zone`, or else the one that they show. The clock
ignores summer time, so that durations are true, unless some dates have no time of day. A mix of
times with and without a zone is refused until `time_zone` is set.
"""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any, get_args

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.errors import AmbiguousDates, Message, Setting
from graftwise.tables.cells import Cells
from graftwise.tables.settings import DateOrder
from graftwise.tables.text_column import TextColumn
from graftwise.tables.words import meanings

# The readings of a text by order of its parts. The key is ANY when the order is not in question.
Readings = dict[str, datetime]
ANY = "any"
DATE_ORDERS = get_args(DateOrder)

_DAY_0 = datetime(1899, 12, 30)  # from which a spreadsheet counts
_DECADE = 3653
_MONTHS = meanings("months")
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?")
_TIME = re.compile(
    r"(?:,? (?:at )?|[t:])(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d)(?:[.,](?P<f>\d+))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_FIGURES = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)\.?")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[년年] ?(\d\d?) ?[월月] ?(\d\d?) ?[일日]|(\d{4})(\d\d)(\d\d)")
_DAY, _MONTH = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[^\W\d]{3,10})"
_WORDED = (
    re.compile(rf"{_DAY}[-/. ]*{_MONTH}[-/., ]*(?P<y>\d{{4}}|\d\d)"),
    re.compile(rf"{_MONTH}[-/. ]*{_DAY}[-/., ]+(?P<y>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<y>\d{{4}})[-/. ]*{_MONTH}[-/. ]*{_DAY}"),
)


def parse_date(text: str) -> Readings:
    """Every valid reading of tidied text as a date, which is none if it is not one.

    A time is as its own clock showed it. `zones` deals with any zone that it names.
    """
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return {ANY: datetime.fromisoformat(text)}
    if not 6 <= len(text) <= 60 or not re.search(r"\d", text):
        return {}
    text = _WEEKDAY.sub("", text.casefold())
    clock = (0, 0, 0, 0)
    if time := _TIME.search(text):
        hour = int(time["h"])
        if time["half"] and hour <= 12:
            hour = hour % 12 + 12 * time["half"].startswith("p")
        micro = int((time["f"] or "").ljust(6, "0")[:6])
        text, clock = text[: time.start()], (hour, int(time["m"]), int(time["s"] or 0), micro)
    readings = {}
    for order, (year, month, day) in _parts(text).items():
        if len(year) > 1 and len(day) < 3:
            with suppress(ValueError):
                readings[order] = datetime(_year(year), int(month), int(day), *clock)
    return readings


def dates(column: TextColumn) -> dict[int, Readings]:
    """The texts that are dates. Digits alone (20200131) count only in a declared date column."""
    texts = dict(column.words)
    if column.options.type == "date":
        plain = np.flatnonzero(~np.isnan(column.cells.scan.values) & ~column.missing).tolist()
        texts |= {i: column.cells.text(i).strip() for i in plain}
    return {i: readings for i, text in texts.items() if (readings := parse_date(text))}


def serial_days(column: TextColumn, found: dict[int, Readings]) -> Ints:
    """The numbers of a column that are dates as a spreadsheet stores them.

    Beside the dates that were `found`, they are those that fall in much the same years.
    """
    values = column.cells.scan.values
    plain = np.flatnonzero(~np.isnan(values) & ~column.missing)
    days = values[plain]
    if found and len(plain):
        known = [(max(readings.values()) - _DAY_0).days for readings in found.values()]
        low, high = np.quantile(known, (0.02, 0.98), method="nearest")
        near = (days >= max(low - _DECADE, 3000)) & (days <= high + _DECADE) & (days != 9999)
        return plain[near]  # 2019 is a year, and 9999 a code
    # SAS and Stata count from 1960, and their days stay under 30,000 until 2042.
    inside = len(days) and days.min() >= 1000 and 30_000 <= days.max() <= 60_000
    return plain if inside else plain[:0]


def read_dates(column: TextColumn, found: dict[int, Readings]) -> Any:
    """The date of each distinct text, and NaT where it has none."""
    open_ = {i: readings for i, readings in found.items() if ANY not in readings}
    order = column.options.date_order or (_order(column, found, open_) if open_ else ANY)
    values = np.full(len(column.missing), np.datetime64("NaT", "us"))
    chosen = [readings.get(ANY) or readings.get(order) for readings in found.values()]
    values[list(found)] = pd.array(chosen, dtype="datetime64[us]").to_numpy()
    serial = np.setdiff1d(serial_days(column, found), list(found))
    seconds = np.round(column.cells.scan.values[serial] * 86_400).astype("timedelta64[s]")
    values[serial] = np.datetime64(_DAY_0) + seconds
    column.note(serial, "were read as a spreadsheet's count of days since 1900")
    column.note(open_, f"were read in the order {order}")
    short = column.cells.matching(r"\d\d?\D+(\d\d?\D+)?\d\d([ ,].*)?|\pL+\D+\d\d?\D+\d\d")
    column.note(short & ~np.isnat(values), "with a two-digit year were put no later than next year")
    return values


def _parts(text: str) -> dict[str, tuple[str, str, str]]:
    if figures := _FIGURES.fullmatch(text):
        a, _, b, c = figures.groups()
        if len(a) == 4:
            return {ANY: (a, b, c)}
        return {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    if first := _YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, first.groups())
        return {ANY: (year, month, day)} if "1800" < year < "2300" else {}
    for pattern in _WORDED:
        if (worded := pattern.fullmatch(text)) and worded["m"] in _MONTHS:
            return {ANY: (worded["y"], _MONTHS[worded["m"]], worded["d"])}
    return {}


def _year(digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    latest = date.today().year + 1
    return latest - (latest - int(digits)) % 100


def _possible(readings: list[Readings]) -> list[str]:
    """The orders that the column allows. A few mistyped dates do not rule one out."""
    fits = {order: sum(order in r for r in readings) for order in DATE_ORDERS}
    best = max(DATE_ORDERS, key=fits.__getitem__)

    def rivals(order: str) -> bool:
        against = sum(best in r and order not in r for r in readings)
        return 5 * sum(order in r and best not in r for r in readings) >= against

    orders = [order for order in DATE_ORDERS if fits[order] and rivals(order)]
    if "ymd" in orders and len(readings) >= 10:
        # In 15/03/20 either end may be the year. Days, taken for years, scatter over three decades.
        years = {o: len({r[o].year for r in readings if o in r}) for o in orders}
        orders = [order for order in orders if years[order] < 2 * min(years.values())]
    return orders


def _vote(cells: Cells) -> str | None:
    shaped = np.flatnonzero(cells.matching(r"\d\d?[-/.] ?\d\d?[-/.] ?\d\d.*"))
    readings = [parse_date(cells.scan.words.get(int(i), "")) for i in shaped]
    orders = _possible([r for r in readings if r])
    return orders[0] if len(orders) == 1 else None


def _order(column: TextColumn, found: dict[int, Readings], open_: dict[int, Readings]) -> str:
    orders = _possible(list(open_.values()))
    differing = [i for i, r in open_.items() if len({r.get(order) for order in orders}) > 1]
    if not differing:
        _refuse_half_converted(column, found, open_, orders[0])
        return orders[0]
    votes = column.context.poll(_vote)
    if len(votes) == 1 and (order := next(iter(votes))) in orders:
        return order
    position = column.first_row(differing)
    text = column.text_at(position)
    cause = f'the column does not show the order of day, month and year in "{text}".'
    mend = Message("Set ", Setting(("data", "date_order"), choices=tuple(orders)), ".")
    raise column.ambiguity(position, cause, mend, AmbiguousDates)


def _refuse_half_converted(
    column: TextColumn, found: dict[int, Readings], open_: dict[int, Readings], order: str
) -> None:
    """A spreadsheet set to the other order swaps the dates that it can, and leaves the rest."""
    converted = [r[ANY].day for r in found.values() if ANY in r]
    left = [r[order].day for r in open_.values() if order in r]
    if len(converted) >= 5 and max(converted) <= 12 < min(left):
        position = column.first_row(list(open_))
        setting = Setting(("data", "date_order"), order)
        raise column.ambiguity(
            position,
            f'dates after the 12th, such as "{column.text_at(position)}", are written differently '
            "from all the others, whose day and month a spreadsheet has probably swapped.",
            Message("Correct them, or if they are right set ", setting, "."),
            AmbiguousDates,
        )
