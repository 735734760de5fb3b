"""The sections of a cohort file that any cohort may have. Most of their values name a column."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graftwise._records import Record
from graftwise.tables.settings import FileSettings, Values, as_list

WindowSummary = Literal["nearest", "first", "last", "min", "max", "change"]
MOST_DAYS = 36_525


class TableSection(FileSettings):
    file: str
    patient: str
    exclude: dict[str, Values] = Field(default_factory=dict)  # column: the values to leave out


class TimedSection(TableSection):
    time: str
    date: str | None = None  # stands in for a blank time, or completes a time of day


class LabSection(TimedSection):
    test: str
    value: Values = Field(min_length=1)  # the first that is filled
    unit: str | None = None
    reported: str | None = None


class PatientSection(TableSection):
    sex: str | None = None
    birth: str | None = None
    age: str | None = None
    age_year: str | None = None  # the year in which the patient had that age
    oldest: float | None = Field(None, gt=0)  # greater ages are read as this
    death: str | None = None
    last_seen: str | None = None


class StaySection(TableSection):
    start: str
    end: str | None = None


class WardSection(StaySection):
    ward: str


class IndexSection(TimedSection):
    age: str | None = None
    death: str | None = None
    last_seen: str | None = None
    study_end: Annotated[str, BeforeValidator(str)] | None = None
    horizon: float | None = Field(None, gt=0, le=MOST_DAYS)
    keep: Values = ()


class LabTest(Record):
    names: Values = Field(min_length=1)
    label: str | None = None
    analyte: str | None = None
    unit: str | None = None
    factors: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    ignore_units: Values = ()

    @model_validator(mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        return {"names": given} if isinstance(given, str | int | list) else given

    @model_validator(mode="after")
    def _factors_lead_somewhere(self) -> Self:
        if self.factors and not self.unit:
            raise ValueError('factors need the unit that they convert to: add unit = "...".')
        return self


class Window(Record):
    """A span of time around an anchor, which is the index time unless `around` names an event."""

    days: float = Field(2, ge=0, le=MOST_DAYS)
    days_after: float = Field(0, ge=0, le=MOST_DAYS)
    around: str | None = None
    take: Annotated[tuple[WindowSummary, ...], BeforeValidator(as_list)] = ("nearest",)

    @model_validator(mode="after")
    def _never_after_the_index_time(self) -> Self:
        if self.days_after and not self.around:
            raise ValueError("nothing after the origin is used. days_after needs around = EVENT.")
        return self
