"""Times as whole microseconds since 1970, which NumPy and DuckDB both compare exactly."""

from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Ints

HOUR = 3_600_000_000
DAY = 24 * HOUR
NO_TIME = np.iinfo(np.int64).min  # blank or unreadable; it is NaT, as a number
NEVER = np.iinfo(np.int64).max  # later than any time


class Timestamps(NamedTuple):
    """A column of times. One that is `date_only` has the start of its day as its `time`."""

    time: Ints
    date_only: Bools
    unreadable: Bools

    @property
    def latest(self) -> Ints:
        """The last moment that each may mean."""
        return np.where(self.date_only, self.time + DAY - 1, self.time)

    def take(self, places: Ints) -> "Timestamps":
        return Timestamps(self.time[places], self.date_only[places], self.unreadable[places])


def known_at(collected: Timestamps, reported: Timestamps | None) -> Ints:
    """When each result could first be seen: never, if its report time cannot be read."""
    if reported is None:
        return collected.latest
    known = np.maximum(collected.time, reported.latest)
    known = np.where(reported.time == NO_TIME, collected.latest, known)
    return np.where(reported.unreadable, NEVER, known)


def as_datetimes(times: Ints | list[int]) -> np.ndarray:
    return np.asarray(times, np.int64).view("datetime64[us]")
