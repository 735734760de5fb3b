"""The sections of a cohort file that say who has a row, at what moment, and with what outcome."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from graftwise._records import Record
from graftwise.cohort.feature_sections import CodeQuery
from graftwise.cohort.sections import MOST_DAYS, TimedSection
from graftwise.tables.durations import length_in_days
from graftwise.tables.settings import Value, Values

_SOUGHT = {"codes", "names", "concepts", "descendants"}


def _days(text: Any) -> float:
    days = length_in_days(text) if isinstance(text, str) else None
    if days is None or not 0 <= days <= MOST_DAYS:
        raise ValueError(
            f'{text!r} is no length of time after the index. Write it with its unit, as in "24 '
            'hours" or "3 days".'
        )
    return days


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


Horizon = Annotated[
    float,
    Field(gt=0, le=MOST_DAYS),
    BeforeValidator(lambda given: _days(given) if isinstance(given, str) else given),
]


class Moments(Record):
    """When the model is used: so long `after` the index, or at `each` row of a table of events."""

    after: tuple[str, ...] = ()
    each: str | None = None
    codes: Values = ()
    names: Values = ()
    concepts: Values = ()
    descendants: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _lengths_alone(cls, given: Any) -> Any:
        if isinstance(given, dict | cls):
            return given
        for text in _listed(given):
            _days(text)
        return {"after": _listed(given)}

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
        given = {"in": self.each} | self.model_dump(include=_SOUGHT)
        return CodeQuery.model_validate(given) if self.each else None


class IndexSection(TimedSection):
    """The events from which time is counted, such as admissions, listings or transplants."""

    label: str | None = None  # one such event, as in "24 hours after admission"
    take: Literal["each", "first"] = "each"
    twice: Literal["refused", "longest"] = "refused"  # two events of a patient at the same time
    filters: dict[str, str] = Field(default_factory=dict)  # label: the condition for staying in
    age: str | None = None
    min_age: float | None = Field(None, ge=0)
    early_death_hours: float | None = Field(None, ge=0, le=1e5)
    moment: Moments | None = None
    left: str | None = None
    left_date: str | None = None  # stands in for a blank `left`, or completes a time of day
    death: str | None = None
    last_seen: str | None = None
    study_end: Annotated[str, BeforeValidator(str)] | None = None
    horizon: Horizon | None = None
    keep: Values = ()

    @model_validator(mode="after")
    def _date_has_its_time(self) -> Self:
        if self.left_date and not self.left:
            raise ValueError('left_date needs left = "COLUMN". A date alone can stand there.')
        return self


class OutcomeEvent(Record):
    """One way in which the outcome, or an event that competes with it, can happen."""

    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)

    column: str | None = None  # of the index table, with the event's time
    table: str | None = Field(None, alias="in")
    codes: Values = ()
    names: Values = ()
    concepts: Values = ()
    descendants: bool | None = None
    test: str | None = None
    above: float | None = None
    below: float | None = None
    death: bool = False
    next: bool = False  # the patient's next index event
    infection: bool = False

    @model_validator(mode="before")
    @classmethod
    def _is_not_leaving(cls, given: object) -> object:
        if isinstance(given, dict) and "left" in given:
            raise ValueError(
                'leaving is not listed. It competes if [index] has left = "COLUMN" and [outcome] '
                'has until = "left". To predict it, list that same { column = "COLUMN" }.'
            )
        return given

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = (self.column, self.table, self.test, self.death, self.next, self.infection)
        if sum(map(bool, kinds)) != 1:
            raise ValueError(
                'an event has just one of column = "COLUMN", in = "TABLE", test = "TEST", '
                "death = true, next = true and infection = true."
            )
        if (self.codes or self.names or self.concepts) and not self.table:
            raise ValueError('codes, names and concepts need their table: in = "TABLE".')
        if bool(self.test) != (self.above is not None or self.below is not None):
            raise ValueError('a test goes with a limit, as in { test = "creatinine", above = 2 }.')
        if self.above is not None and self.below is not None and self.below > self.above:
            raise ValueError("every value is above the one limit or below the other. Swap them.")
        return self

    @property
    def query(self) -> CodeQuery | None:
        given = {"in": self.table} | self.model_dump(include=_SOUGHT)
        return CodeQuery.model_validate(given) if self.table else None

    @property
    def words(self) -> str:
        if self.test:
            limits = {"above": self.above, "below": self.below}.items()
            return f"{self.test} " + " or ".join(f"{k} {v:g}" for k, v in limits if v is not None)
        if self.table:
            listed = ", ".join((*self.codes, *self.names, *(f"concept {c}" for c in self.concepts)))
            return f"{listed} in {self.table}" if listed else f"any of {self.table}"
        if self.column:
            return f'the time in "{self.column}"'
        if self.infection:
            return "bloodstream infection"
        return "death" if self.death else "the next index event"


Events = Annotated[tuple[OutcomeEvent, ...], BeforeValidator(_listed)]


class OutcomeSection(Record):
    """A `column` of the index table, or the first of `events`. With neither, it is infection."""

    label: str | None = None
    column: str | None = None
    event: Value | None = None  # the column's value that means yes
    events: Events = ()
    competing: Events = ()
    competing_label: str | None = None
    horizon: Horizon | None = None
    until: Literal["left"] | None = None
    first_ever: bool = False  # an event before the index excludes the patient too

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        timed = self.events or self.competing or self.horizon or self.until or self.first_ever
        if self.column and timed:
            raise ValueError(
                "an outcome that is a column has no time, so it takes only event and label. For "
                f'a column of times, write events = [{{ column = "{self.column}" }}].'
            )
        if self.event is not None and not self.column:
            raise ValueError('event is a value of column = "COLUMN". A list is events = [...].')
        if both := [one for one in self.events if one in self.competing]:
            raise ValueError(f"{both[0].words} is among both events and competing. Keep one.")
        if any(one.infection for one in self.competing):
            raise ValueError("infection can be among events, but not among competing.")
        return self
