"""Why a window holds nothing for any row, in words that lead to the mend."""

import math

import numpy as np

from graftwise.cohort.sections.windows import Window
from graftwise.cohort.windows import NearMisses
from graftwise.errors import InputError, Setting
from graftwise.tables.zones import DAY, HOUR

_ZONES, _FAR = 14 * HOUR, 28 * DAY  # a wrong zone shifts by hours, and a wrong order by months


def empty_window(name: str, window: Window, near: NearMisses, anchored: bool) -> InputError:
    """`name` is "" for [features]. `anchored` says whether any row has a window at all."""
    path = ("windows", name) if name else ("features",)
    where = f"[{'.'.join(path)}]"
    if anchored:
        cause, mend = _cause(window, near, where)
    else:
        event = window.around or window.since
        cause = f"No row of [events.{event}] had begun, and not yet ended, at any row's moment."
        mend = "Check that table's start and end, and the order of day and month in its dates."
    cause = f"{where} leaves every test blank for every row. {cause}"
    return InputError(cause, mend, setting=Setting(path))


def _cause(window: Window, near: NearMisses, where: str) -> tuple[str, str]:
    if not len(near.used):
        return (
            "No patient of the table has a usable result of its tests, at any time.",
            "Check that the files use the same identifiers and period, and hold numbers.",
        )
    if near.used.any():
        points = window.slope_points if "change" not in window.take else 2
        return (
            f"A change or slope needs results at {points} different times, and bounds such as <5 "
            "can leave it, or a mean, unknown.",
            f'Under {where}, lengthen the window, or take "last" as well.',
        )
    if near.late.any():
        return (
            f"It holds {near.late.sum():,} results, but none was known by the moment: each was "
            "reported later, or has a date without a time and so counts from the end of that day.",
            "Check that reported names the time of the first report, and not of the export, and "
            "that it is on the same clock. Or choose a later moment.",
        )
    before, after = near.before[near.before > 0], near.after[near.after > 0]
    if len(before) and 2 * len(before) >= len(after):
        gap = float(np.median(before))
        cause = f"The last result before it is typically {_span(gap)} too early."
        mend = f"Under {where}, days = {math.ceil(window.days_before + gap / DAY)} would reach it."
        if window.since:
            mend = f"Under {where}, set days in place of since, or choose a later moment."
    elif len(after):
        gap = float(np.median(after))
        cause = f"The first result typically comes {_span(gap)} after it has closed."
        mend = 'If results follow the index, choose a later moment, such as moment = "24 hours".'
        if window.around:
            mend = f"Under {where}, raise days_after. It never passes the moment."
    else:
        return "Every earlier result was reported after the moment.", "Check the report times."
    if gap <= _ZONES:
        mend += " If one file is on another clock, such as UTC, give it its time_zone."
    elif gap >= _FAR:
        mend += " If a file's day and month were read in the wrong order, set its date_order."
    return cause, mend


def _span(length: float) -> str:
    unit, size = ("day", DAY) if length >= 2 * DAY else ("hour", HOUR)
    number = max(round(length / size), 1)
    return f"{number:,} {unit}{'s' * (number > 1)}"
