"""Times as whole microseconds since 1970, which NumPy and DuckDB both compare exactly.

Times that name a zone are compared as instants. A date alone, a calendar day and the times in the
outputs are local. The local clock is that of `time_zone` at the top of the cohort file. Without it,
the first table shows the clock: the cultures if there are any, or else the index events.

| Times | Without `time_zone` |
| --- | --- |
| None names a zone. | They are taken to be on one clock. |
| Some name a zone, and others do not. | Refused. With the setting, the others are local. |
| The first table is in UTC, or in zones over an hour apart. | Refused if days matter. |

The local day matters for `study_end`, for the `nhsn` rules, and for any date alone but a birth. A
`time_zone` under one table is that of its own unmarked times, as for a laboratory system that
writes UTC without saying so. An unmarked result from the hour that repeats when the clocks go back
counts as known only from the later of its two instants.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Ints
from graftwise.tables.zones import (
    DAY,
    MIXED,
    NEVER,
    NO_TIME,
    NO_ZONE,
    TIME_ZONE,
    LocalClock,
    needs_zone,
)

HOSPITAL_ZONE = replace(TIME_ZONE, path=("time_zone",))


class Timestamps(NamedTuple):
    """A column of times. One that is `date_only` has the start of its day as its `time`."""

    time: Ints
    latest: Ints  # the last moment that each may mean
    date_only: Bools
    unreadable: Bools

    def take(self, places: Ints) -> "Timestamps":
        return Timestamps._make(own[places] for own in self)

    def or_blank(self, places: Ints) -> "Timestamps":
        """`take`, with a blank for -1."""
        return Timestamps._make(map(np.append, self, (NO_TIME, NO_TIME, False, False))).take(places)


class WrittenTimes(NamedTuple):
    """A column of times as their own clocks showed them, with the offset of any zone named."""

    time: Ints
    offset: Ints
    date_only: Bools
    unreadable: Bools

    def placed(self, clock: LocalClock) -> Timestamps:
        """As instants. Those that name no zone are readings of `clock`."""
        latest = np.where(self.date_only, self.time + DAY - 1, self.time)
        zoned = self.offset != NO_ZONE
        if (
            not clock.zone
            and (zoned != clock.zoned)[(self.time != NO_TIME) & ~self.date_only].any()
        ):
            raise needs_zone(MIXED, HOSPITAL_ZONE)
        ends = clock.instants(self.time), clock.instants(latest, late=True)
        if zoned.any():
            exact = self.time - self.offset
            ends = np.where(zoned, exact, ends[0]), np.where(zoned, exact, ends[1])
        return Timestamps(*ends, self.date_only, self.unreadable)


def require_days(clock: LocalClock, what: str) -> None:
    """Refuse `what`, which needs the local day, if the clock does not show that."""
    if not clock.knows_days:
        cause = (
            f"The times are in UTC or in several zones, so they do not show the local day. {what}"
        )
        raise needs_zone(cause, HOSPITAL_ZONE)


def known_at(collected: Timestamps, reported: Timestamps | None) -> Ints:
    """When each result could first be seen: never, if its report time cannot be read."""
    if reported is None:
        return collected.latest
    known = np.maximum(collected.time, reported.latest)
    known = np.where(reported.time == NO_TIME, collected.latest, known)
    return np.where(reported.unreadable, NEVER, known)


def as_datetimes(times: Ints | list[int]) -> np.ndarray:
    return np.asarray(times, np.int64).view("datetime64[us]")
