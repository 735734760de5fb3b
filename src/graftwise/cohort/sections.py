"""The sections of a cohort file that any cohort may have. Most of their values name a column."""

from typing import Literal

from pydantic import Field

from graftwise.tables.settings import FileSettings, Value, Values

MOST_DAYS = 36_525


class ExportSection(FileSettings):
    file: str
    exclude: dict[str, Values] = Field(default_factory=dict)  # column: the values to leave out
    only: dict[str, Values] = Field(default_factory=dict)  # column: the values to keep
    optional: bool = False  # it may be absent or empty, unless something asks for it by name
    midnight: Literal["time", "date"] = "time"  # "date", where 00:00 stands for an unknown time
    # For a file without dates, whose times are numbers since some start of each patient's.
    counted_in: Literal["minutes", "hours", "days", "weeks", "months", "years"] | None = None


class TableSection(ExportSection):
    patient: str


class TimedSection(TableSection):
    time: str
    date: str | None = None  # stands in for a blank time, or completes a time of day


class PatientSection(TableSection):
    sex: str | None = None
    sexes: dict[Value, str] = Field(default_factory=dict)  # code: sex. Any other code is blank.
    birth: str | None = None
    birth_parts: Values = Field((), max_length=3)  # year, month and day, for a blank birth
    age: str | None = None
    age_year: str | None = None  # the year in which the patient had that age
    oldest: float | None = Field(None, gt=0)  # greater ages are read as this
    death: str | None = None
    last_seen: str | None = None


class ObservationSection(TableSection):
    start: str
    end: str


class WardSection(TableSection):
    ward: str
    start: str
    end: str | None = None
