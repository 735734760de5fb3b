"""The sections of a cohort file that any cohort may have. Most of their values name a column."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from graftwise.tables.settings import FileSettings, Values

MOST_DAYS = 36_525


class ExportSection(FileSettings):
    file: str
    exclude: dict[str, Values] = Field(default_factory=dict)  # column: the values to leave out


class TableSection(ExportSection):
    patient: str


class TimedSection(TableSection):
    time: str
    date: str | None = None  # stands in for a blank time, or completes a time of day


class PatientSection(TableSection):
    sex: str | None = None
    birth: str | None = None
    age: str | None = None
    age_year: str | None = None  # the year in which the patient had that age
    oldest: float | None = Field(None, gt=0)  # greater ages are read as this
    death: str | None = None
    last_seen: str | None = None


class WardSection(TableSection):
    ward: str
    start: str
    end: str | None = None


class IndexSection(TimedSection):
    age: str | None = None
    death: str | None = None
    last_seen: str | None = None
    study_end: Annotated[str, BeforeValidator(str)] | None = None
    horizon: float | None = Field(None, gt=0, le=MOST_DAYS)
    keep: Values = ()
