"""How long each patient was followed."""

from typing import NamedTuple

from graftwise._types import Bools, Floats, Ints


class FollowUp(NamedTuple):
    time: Floats
    status: Ints  # 0 censored, 1 the event, 2 a competing event
    horizon: float

    @property
    def event(self) -> Bools:
        return (self.status == 1) & (self.time <= self.horizon)

    @property
    def censored(self) -> Bools:
        """Lost before the horizon, so neither an event nor a non-event."""
        return (self.status == 0) & (self.time < self.horizon)

    def subset(self, rows: Ints) -> "FollowUp":
        return FollowUp(self.time[rows], self.status[rows], self.horizon)
