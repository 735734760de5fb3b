"""Time zones. A time that names its zone is an instant; one that does not is a reading of a clock.

Times here are whole microseconds since 1970. A time is `written` as its own clock showed it, and
its `offset` is how far that clock was ahead of UTC.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from graftwise._types import Bools, Ints
from graftwise.errors import InputError, Message, Setting
from graftwise.tables.cells import Cells

HOUR = 3_600_000_000
DAY = 24 * HOUR
NO_TIME = np.iinfo(np.int64).min  # blank or unreadable; it is NaT, as a number
NEVER = np.iinfo(np.int64).max  # later than any time
NO_ZONE = NO_TIME  # in place of an offset
TIME_ZONE = Setting(("data", "time_zone"), placeholder='"Region/City"')
MIXED = "Some times name their time zone and others do not, so it is not clear which came first."
_ZONE = (
    r"(?i)\d:\d\d(?:[.,]\d+)?\s*(?:[ap]\.?m\.?)?\s*"
    r"(?:z|utc|gmt|(?P<sign>[-+−])(?P<hours>\d\d):?(?P<minutes>\d\d)?)\s*$"
)


def needs_zone(cause: str, setting: Setting = TIME_ZONE, **where: Any) -> InputError:
    mend = Message("Give the hospital's time zone, such as Asia/Seoul, with ", setting, ".")
    return InputError(cause, mend, **where)


def offsets_of(column: Cells | pd.Series) -> Ints:
    """Each row's offset, or NO_ZONE."""
    if isinstance(column, pd.Series):
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            ahead = column.dt.tz_localize(None) - column.dt.tz_convert(None)
            return ahead.to_numpy("timedelta64[us]").view(np.int64)
        if column.dtype.kind in "Miuf":
            return np.full(len(column), NO_ZONE)
        column = Cells.from_values(column)
    found = pc.extract_regex(column.texts, _ZONE)
    offsets = np.full(len(found), NO_ZONE)
    offsets[found.is_valid().to_numpy(zero_copy_only=False)] = [
        (1 if own["sign"] == "+" else -1)
        * (60 * int(own["hours"] or 0) + int(own["minutes"] or 0))
        * (HOUR // 60)
        for own in found.drop_null().to_pylist()
    ]
    return offsets[column.codes]


@dataclass(frozen=True, eq=False)
class LocalClock:
    """A hospital's clock, which turns instants into local times and back.

    It follows a named `zone`. Failing that, it has at any moment the offset of the nearest of some
    `seen` instants. With neither, no time has a zone, and times are left as they are.
    """

    zone: str | None = None
    seen: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # in order
    offsets: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def of(cls, zone: str | None, written: Ints, offsets: Ints) -> Self:
        """The clock of `zone`, or else the one that these times show."""
        if zone:
            return cls(zone)
        zoned = (offsets != NO_ZONE) & (written != NO_TIME)
        instants, offsets = written[zoned] - offsets[zoned], offsets[zoned]
        order = np.lexsort((offsets, instants))
        return cls(None, instants[order], offsets[order])

    @property
    def zoned(self) -> bool:
        return bool(self.zone or len(self.seen))

    @cached_property
    def knows_days(self) -> bool:
        """Times in UTC, or in zones further apart than summer time, do not show the local day."""
        return not len(self.seen) or bool(self.offsets.any() and np.ptp(self.offsets) <= HOUR)

    def local(self, instants: Ints) -> Ints:
        """What the clock showed."""
        if not self.zoned:
            return instants
        real = _real(instants)
        return instants + np.where(real, self._offset(np.where(real, instants, 0)), 0)

    def instants(self, local: Ints, late: bool = False) -> Ints:
        """When the clock showed these. In an hour that it showed twice, `late` takes the second."""
        if not self.zoned:
            return local
        real = _real(local)
        shown = np.where(real, local, 0)
        if self.zone:
            first = np.full(len(shown), not late)
            moments = _moments(shown).tz_localize(self.zone, first, "shift_forward").asi8
        else:
            moments = shown - self._offset(shown - self._offset(shown))
        return np.where(real, moments, local)

    def since(self, start: Ints, end: Ints) -> Ints:
        """The time between instants. Between two dates, a day of 23 or 25 hours is a day."""
        first, last = self.local(start), self.local(end)
        dates = (first % DAY == 0) & (last % DAY == 0) & self.knows_days
        return np.where(dates, last - first, end - start)

    def before(self, instants: Ints, span: int) -> Ints:
        """So long before each, as `since` counts."""
        local = self.local(instants)
        dates = (local % DAY == 0) & (span % DAY == 0) & self.knows_days
        return np.where(dates, self.instants(local - span), instants - span)

    def _offset(self, instants: Ints) -> Ints:
        if self.zone:
            local = _moments(instants).tz_localize("UTC").tz_convert(self.zone).tz_localize(None)
            return local.asi8 - instants
        return self.offsets[np.searchsorted(self._halfway, instants)]

    @cached_property
    def _halfway(self) -> Ints:
        return (self.seen[1:] + self.seen[:-1]) // 2


def _real(times: Ints) -> Bools:
    return (times != NO_TIME) & (times != NEVER)


def _moments(times: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.asarray(times, np.int64).view("datetime64[us]"))


def on_one_clock(
    columns: dict[str, tuple[Any, Cells | pd.Series]], zone: str | None
) -> dict[str, np.ndarray]:
    """Those of a table's columns of dates that must move for all to be on one clock.

    Each is given as it was read, with its source. The clock keeps one offset all year, so that a
    difference is the true duration. Beside dates alone it is the local one, so that days are kept.
    """
    written = {
        name: np.asarray(read, "datetime64[us]").view(np.int64)
        for name, (read, _) in columns.items()
    }
    # A column in which every time is midnight holds dates, whatever zone it names.
    timed = [name for name, own in written.items() if (own[_real(own)] % DAY).any()]
    if not timed:
        return {}
    times = np.array([written[name] for name in timed])
    offsets = np.array([offsets_of(columns[name][1]) for name in timed])
    zoned = (offsets != NO_ZONE) & _real(times)
    if not zoned.any():
        return {}
    unzoned = _real(times) & ~zoned
    if not zone and (bare := (unzoned & (times % DAY != 0)).any(axis=1)).any():
        raise needs_zone(f"{timed[bare.argmax()]}: {MIXED}", column=timed[bare.argmax()])
    clock = LocalClock.of(zone, times, offsets)
    if not clock.knows_days:  # the commonest offset, other than that of UTC, is taken for local
        named = pd.Series(clock.offsets[clock.offsets != 0] if clock.offsets.any() else [0])
        clock = LocalClock(None, np.zeros(1, np.int64), named.mode().to_numpy()[:1])
    instants = np.where(zoned, times - offsets, clock.instants(times.ravel()).reshape(times.shape))
    local = clock.local(instants.ravel()).reshape(times.shape)
    if 1 < len(timed) == len(columns) and not (unzoned & (times % DAY == 0)).any():
        real = _real(times)
        local = np.where(real, instants + (local - instants)[real].min(), NO_TIME)
    moved = zip(timed, local, (local != times).any(axis=1), strict=True)
    return {name: own.view("datetime64[us]") for name, own, differs in moved if differs}
