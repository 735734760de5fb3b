"""The section that says what is predicted."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graftwise._records import Record
from graftwise.cohort.sections.events import CodeChoice, CodeQuery
from graftwise.cohort.sections.index import Horizon, listed
from graftwise.tables.settings import Value


class OutcomeEvent(CodeChoice):
    """One way in which the outcome, or an event that competes with it, can happen. It has just one
    of `column`, `in`, `test`, `death`, `next` and `infection`."""

    column: str | None = None
    """It happens at the time in this column of the index table. If that column is also `left`, the
    event is leaving alive."""
    table: str | None = Field(None, alias="in")
    """It happens at a row of this table of events that has the `codes`, `names` or `concepts`."""
    test: str | None = None
    """It happens when a sample of this test is collected whose result is past a limit. A result
    that was later corrected does not count."""
    above: float | None = None
    """The limit that a result must exceed, in the test's unit."""
    below: float | None = None
    """The limit that a result must fall under."""
    death: bool = False
    """It is death. Where death is not the outcome, it always competes."""
    next: bool = False
    """It is the patient's next index event, such as a readmission, whether or not that passes the
    filters. Unless it is listed, follow-up goes on past it."""
    infection: bool = False
    """It is a bloodstream infection, as the rule set judges the `[cultures]`."""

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
        return self.within(self.table)

    @property
    def words(self) -> str:
        if self.test:
            limits = {"above": self.above, "below": self.below}.items()
            return f"{self.test} " + " or ".join(f"{k} {v:g}" for k, v in limits if v is not None)
        if self.table:
            sought = ", ".join((*self.codes, *self.names, *(f"concept {c}" for c in self.concepts)))
            return f"{sought} in {self.table}" if sought else f"any of {self.table}"
        if self.column:
            return f'the time in "{self.column}"'
        if self.infection:
            return "bloodstream infection"
        return "death" if self.death else "the next index event"


Events = Annotated[tuple[OutcomeEvent, ...], BeforeValidator(listed)]


class OutcomeSection(Record):
    """What is predicted: a `column` of the index table, or the first of some `events`. With
    neither, it is bloodstream infection, with which the next index event then competes.

    Events need an end of follow-up. That is `last_seen`, `study_end`, `[observation]` or `left`.

    ```toml
    [outcome]
    label = "Kidney injury or death"
    events = [{ death = true }, { in = "diagnoses", codes = ["N17*"] }]
    competing = [{ in = "procedures", codes = ["0TY*"] }]
    competing_label = "Transplant"
    horizon = 30
    ```
    """

    label: str | None = None
    """The outcome's name in reports."""
    column: str | None = None
    """The column of the index table that holds the outcome. Such an outcome has no time."""
    event: Value | None = None
    """That column's value that means yes, unless it is yes or 1."""
    events: Events = ()
    """The events that make the outcome. The first to come counts."""
    competing: Events = ()
    """The events after which the outcome can no longer happen."""
    competing_label: str | None = None
    """Their name in reports."""
    horizon: Horizon | None = None
    """How far ahead to look from the moment: a number of days, or a length such as `"48 hours"`.
    The study then fits the time to the outcome, with its competing events."""
    until: Literal["left"] | None = None
    """With `"left"`, follow-up ends on leaving even if more is known. Leaving alive is then a
    competing event. A death in the same row, up to a day later, belongs to the stay."""
    first_ever: bool = False
    """Leaves out whoever had the outcome before the index event. Otherwise that is history, and the
    patient can have it again."""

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
