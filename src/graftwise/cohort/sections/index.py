"""The section that says who has a row, and at which moments."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graftwise.cohort.sections.events import CodeChoice, CodeQuery
from graftwise.cohort.sections.tables import (
    MOST_DAYS,
    TimedSection,
)
from graftwise.tables.durations import length_in_days
from graftwise.tables.settings import Values


def _days(text: Any) -> float:
    days = length_in_days(text) if isinstance(text, str) else None
    if days is None or not 0 <= days <= MOST_DAYS:
        raise ValueError(
            f'{text!r} is no length of time after the index. Write it with its unit, as in "24 '
            'hours" or "3 days".'
        )
    return days


def listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


Horizon = Annotated[
    float,
    Field(gt=0, le=MOST_DAYS),
    BeforeValidator(lambda given: _days(given) if isinstance(given, str) else given),
]


class Moments(CodeChoice):
    """When the model is used. A length of time, or a list of them, stands for `after`."""

    after: tuple[str, ...] = ()
    """Lengths of time after the index event, in minutes, hours, days, weeks, months or years."""
    each: str | None = None
    """The name of a table of events, such as clinic visits. Each of its rows is a moment, from the
    index event on. A visit belongs to the latest index event before it, and one with a date alone
    knows all of that day's results."""

    @model_validator(mode="before")
    @classmethod
    def _lengths_alone(cls, given: Any) -> Any:
        if isinstance(given, dict | cls):
            return given
        for text in listed(given):
            _days(text)
        return {"after": listed(given)}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.after) == bool(self.each) or (
            self.after and (self.codes or self.names or self.concepts)
        ):
            raise ValueError('write "24 hours", or ["1 day", "3 days"], or { each = "visits" }.')
        if len(set(self.days)) < len(self.days):
            raise ValueError("two of the moments are the same. List each once.")
        return self

    @property
    def days(self) -> list[float]:
        return sorted(map(_days, self.after))

    @property
    def several(self) -> bool:
        return len(self.after) != 1

    @property
    def query(self) -> CodeQuery | None:
        return self.within(self.each)


class IndexSection(TimedSection):
    """The *index events*, from which time is counted, such as admissions, listings or transplants.
    One with a date but no time is placed at the start of its day."""

    label: str | None = None
    """A word for one such event, such as `"transplant"`, for use in the outputs."""
    take: Literal["each", "first"] = "each"
    """Whether each event has a row, or only each patient's first that passes the other limits."""
    twice: Literal["refused", "longest"] = "refused"
    """Two events of a patient at the same time are refused, unless `"longest"` keeps the one that
    lasted longest."""
    filters: dict[str, str] = Field(default_factory=dict)
    """Conditions that a row must meet, each as a label and a formula of this table's columns, as in
    `Emergency = "type != 'ELECTIVE'"`. A row for which one is blank is left out, and counted apart.
    """
    age: str | None = None
    """The column of ages at the index event. Otherwise ages come from `[patients]`."""
    min_age: float | None = Field(None, ge=0)
    """The youngest age at the index event. It stands over that of `[rules]`."""
    early_death_hours: float | None = Field(None, ge=0, le=1e5)
    """Leaves out those who died within so many hours of the index event. This uses the future, so
    prefer a `moment`. It stands over that of `[rules]`."""
    moment: Moments | None = None
    """When the model is used, if not at the index event itself. Write `"24 hours"`, or `["1 day",
    "3 days"]`, or `{ each = "visits" }`. With several moments, each has a row, and the study fits
    one card for them all."""
    left: str | None = None
    """The column of the times of leaving, such as discharge. Whoever has left by a moment has no
    row for it. A blank means that the patient is still there. Follow-up ends on leaving if nothing
    else says when it ends."""
    left_date: str | None = None
    """A column of dates, which completes `left` or stands in for a blank."""
    death: str | None = None
    """The column of times of death."""
    last_seen: str | None = None
    """The column of the last contact, at which follow-up ends. Only a death in the same row is
    followed past it, and not even that if the column repeats a death on a patient's earlier stays.
    """
    study_end: Annotated[str, BeforeValidator(str)] | None = None
    """The last day of follow-up for everyone, such as `"2024-12-31"`."""
    horizon: Horizon | None = None
    """The same as `horizon` under `[outcome]`. Give only one of the two."""
    keep: Values = ()
    """Columns of this table to carry over as predictors. List only what is known at the moment of
    use."""

    @model_validator(mode="after")
    def _date_has_its_time(self) -> Self:
        if self.left_date and not self.left:
            raise ValueError('left_date needs left = "COLUMN". A date alone can stand there.')
        return self
