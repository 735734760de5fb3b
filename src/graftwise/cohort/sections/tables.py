"""What every table of a cohort file has, and the tables that describe the patients."""

from typing import Literal

from pydantic import ConfigDict, Field

from graftwise._records import Record
from graftwise.tables.settings import FileSettings, Value, Values

MOST_DAYS = 36_525


class Aliased(Record):
    """A record with the key `in`, which Python keeps for itself."""

    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)


class ExportSection(FileSettings):
    """One file of the exports, and which of its rows to read."""

    file: str
    """The file's name, within `folder`. It may also name a folder of Parquet parts. A name without
    an ending finds a table in any case and format."""
    exclude: dict[str, Values] = Field(default_factory=dict)
    """Rows to leave out, as `{ COLUMN = ["value", ...] }`. A `*` stands for any text, and case and
    spacing do not count."""
    only: dict[str, Values] = Field(default_factory=dict)
    """The only rows to keep, written as for `exclude`."""
    optional: bool = False
    """Lets a table of results, events, names, deaths or periods be absent or empty, unless
    something else in the file asks for it."""
    midnight: Literal["time", "date"] = "time"
    """With `"date"`, a time of 00:00 is read as a date whose time is not known. A column in which
    every time is 00:00 is always read so."""
    counted_in: Literal["minutes", "hours", "days", "weeks", "months", "years"] | None = None
    """For a table that has no dates, the unit of its times, which are then numbers since some start
    of each patient's. If one table has this key, every table must. Each number is an exact instant,
    and the study table shows it as a date counted from 1 January 2000."""


class TableSection(ExportSection):
    """A table whose rows each belong to a patient."""

    patient: str
    """The column of patients' identifiers. Case and leading zeros do not count, so `007` and `7`
    are one patient. A table that shares no patient with the cohort is refused."""


class TimedSection(TableSection):
    """A table whose rows each have one time."""

    time: str
    """The column of times. It may hold dates alone."""
    date: str | None = None
    """A column of dates, which completes a time of day or stands in for a blank time."""


class PatientSection(TableSection):
    """The table of patients, which gives `age` and `sex` at the moment of use. A patient may have
    several rows if they agree."""

    sex: str | None = None
    """The column of sexes."""
    sexes: dict[Value, str] = Field(default_factory=dict)
    """What its codes mean, such as `{ 1 = "male", 2 = "female" }`. Any other code is then blank."""
    birth: str | None = None
    """The column of dates of birth."""
    birth_parts: Values = Field((), max_length=3)
    """The columns of the year, month and day of birth, for use where `birth` is blank. An unknown
    month or day is taken to be the first."""
    age: str | None = None
    """The column of ages, for use where there is no date of birth. It is the age at the index
    event, unless `age_year` is given. A patient of unknown age stays in, with a warning."""
    age_year: str | None = None
    """The column of the year in which the patient had that age."""
    oldest: float | None = Field(None, gt=0)
    """Any greater age is read as this one. It suits exports that hide the ages of the very old."""
    death: str | None = None
    """The column of times of death, which is blank for the living."""
    last_seen: str | None = None
    """The column of the last contact. Follow-up ends then, or at a later death."""


class ObservationSection(TableSection):
    """The periods in which a patient's events would have been recorded. Follow-up ends with the
    period that holds the index event, and an index event in no period is left out. Periods that
    touch or overlap are one."""

    start: str
    """The column of each period's start."""
    end: str
    """The column of each period's end."""


class WardSection(TableSection):
    """The patients' stays on wards, which give the column `ward` at the moment of use."""

    ward: str
    """The column of wards."""
    start: str
    """The column of times of arrival. A move that has only a date is not used on that day."""
    end: str | None = None
    """The column of times of leaving. Without it, the latest ward stands."""


class LookupSection(ExportSection):
    """A dictionary that names the numbers in other tables, as OMOP's `CONCEPT` and MIMIC's
    `d_labitems` do.

    ```toml
    [lookups.items]
    file = "d_labitems"
    key = "itemid"
    names = ["label"]
    exclude = { fluid = ["Urine"] }
    ```
    """

    key: str
    """The column of numbers."""
    names: Values = Field(min_length=1)
    """The columns of names. Any of them can be searched, and the first is the one that is shown."""
