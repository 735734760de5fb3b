"""The time-to-event analysis as it is stored. Every time in it is a round one."""

from typing import Literal

from graftwise._records import Record
from graftwise.analyses.common.terms import Ratio
from graftwise.stats.regression_terms import EVENTS_PER_TERM


class SurvivalCurve(Record):
    """Values at the first of its course's `times`: it stops where few patients are at risk.

    A value is None where it is hidden, as at a time whose step would rest on few events.
    """

    label: str
    rows: int | None
    events: int | None
    estimate: list[float | None]
    low: list[float | None]
    high: list[float | None]
    at_risk: list[int | None]
    roughly_at_risk: tuple[int | None, ...] = ()  # rounded, and only at the printed times


class Comparison(Record):
    by: Literal["risk", "outcome", "column"]
    label: str
    start: float  # the landmark: only rows followed this long are compared
    curves: list[SurvivalCurve]
    p: float | None  # of the log-rank test


class Hazard(Ratio):
    proportional: float | None  # a small p says that the ratio changes over time


class CoxRegression(Record):
    chosen: bool  # whether the terms were picked on these data
    rows: int | None  # None where hidden
    events: int | None
    supported: int | None = None  # the terms that the events would bear
    terms: list[Hazard]
    separating: list[str]
    proportional: float | None
    sparse: list[str]  # variables passed over for their blanks
    spare: list[str]  # and for want of events or room

    @property
    def most_terms(self) -> int:
        """`supported`, which format 1 did not store."""
        return (self.events or 0) // EVENTS_PER_TERM if self.supported is None else self.supported


class EventCourse(Record):
    """Kaplan-Meier curves, or cumulative incidences if there is a `competing` event."""

    label: str
    unit: str
    horizon: float | None
    until: float | None
    repeated: bool  # whether a patient can have several rows
    unknown: int | None  # rows left out, since their follow-up is not recorded; None if few
    times: list[float]
    ticks: list[float]  # those of `times` to print
    everyone: SurvivalCurve
    competing: SurvivalCurve | None
    comparisons: list[Comparison]
    uncompared: list[str]  # groupings that gave fewer than two groups
    cox: CoxRegression


class Result(Record):
    outcome: EventCourse | None
    follow_up: EventCourse | None
