"""The kinds of outcome. Each holds a value for every row, and yields its targets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.outcomes.target import FollowUp, Target

# The units of follow-up time whose length is known.
DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}


class Outcome(ABC):
    """What happened to each row's patient. A new kind implements these four methods."""

    @abstractmethod
    def targets(self) -> list[Target]:
        """The yes/no questions that it answers. The first is the main one."""

    @abstractmethod
    def subset(self, rows: Ints | Bools) -> Self:
        """The outcome of these rows."""

    @abstractmethod
    def recorded(self) -> Bools:
        """The rows that have an outcome. The others must be left out before any target is used."""

    @abstractmethod
    def columns(self) -> list[np.ndarray]:
        """All that it says of each row, so that rows can be put in an order of their own."""

    def main_only(self) -> Self:
        """The same outcome, asking only its main question."""
        return self


class Ladder(Outcome):
    """An outcome whose targets follow one another, so that one model can learn them all."""

    @property
    @abstractmethod
    def rungs(self) -> tuple[float, ...]:
        """What such a model calls each of the targets: a time, or the place of a grade."""

    @abstractmethod
    def whole(self) -> np.ndarray:
        """The `y` that such a model takes."""

    @abstractmethod
    def with_rungs(self, rungs: Sequence[float]) -> Self:
        """The same outcome, asking only these questions. The first is the main one."""

    def main_only(self) -> Self:
        return self.with_rungs(self.rungs[:1])


@dataclass(frozen=True)
class YesNo(Outcome):
    """An event that each patient had (1) or did not have (0). It is its own single target."""

    y: Floats  # NaN where it was not recorded
    prevalence: float | None = None  # stated for a case-control sample

    def targets(self) -> list[Target]:
        return [Target(self.y, prevalence=self.prevalence)]

    def subset(self, rows: Ints | Bools) -> Self:
        return replace(self, y=self.y[rows])

    def recorded(self) -> Bools:
        return ~np.isnan(self.y)

    def columns(self) -> list[np.ndarray]:
        return [self.y]


@dataclass(frozen=True)
class TimeToEvent(Ladder):
    """How long each patient was followed, and what ended it. Each horizon is a target."""

    time: Floats  # NaN where the time or the status was not recorded
    status: Ints  # 0 censored, 1 the event, 2 a competing event
    horizons: tuple[float, ...]  # the main one first

    def targets(self) -> list[Target]:
        follow_ups = (FollowUp(self.time, self.status, horizon) for horizon in self.horizons)
        return [Target(own.event.astype(float), own) for own in follow_ups]

    def subset(self, rows: Ints | Bools) -> Self:
        return replace(self, time=self.time[rows], status=self.status[rows])

    def recorded(self) -> Bools:
        return ~np.isnan(self.time)

    def columns(self) -> list[np.ndarray]:
        return [self.targets()[0].y, self.time, self.status]

    def with_rungs(self, rungs: Sequence[float]) -> Self:
        return replace(self, horizons=tuple(rungs))

    @property
    def rungs(self) -> tuple[float, ...]:
        return self.horizons

    def whole(self) -> np.ndarray:
        """The fields `event` and `time`, as survival models take them."""
        return np.rec.fromarrays([self.status, self.time], dtype=[("event", int), ("time", float)])


@dataclass(frozen=True)
class Graded(Ladder):
    """Each patient's grade, such as a stage of kidney injury. Each "k or worse" is a target."""

    place: Floats  # among the `grades`, from 0; NaN where it was not recorded
    grades: tuple[str, ...]  # from the mildest
    main: int  # the place of the grade that the main target starts at
    others: tuple[int, ...] | None = None  # and those of the other targets: by default, every one

    def with_rungs(self, rungs: Sequence[float]) -> Self:
        return replace(self, main=int(rungs[0]), others=tuple(map(int, rungs[1:])))

    @property
    def rungs(self) -> tuple[float, ...]:
        others = range(1, len(self.grades)) if self.others is None else self.others
        return (self.main, *(place for place in others if place != self.main))

    def targets(self) -> list[Target]:
        return [Target((self.place >= rung).astype(float)) for rung in self.rungs]

    def subset(self, rows: Ints | Bools) -> Self:
        return replace(self, place=self.place[rows])

    def recorded(self) -> Bools:
        return ~np.isnan(self.place)

    def columns(self) -> list[np.ndarray]:
        return [self.targets()[0].y, self.place]

    def whole(self) -> np.ndarray:
        return self.place.astype(np.int64)
