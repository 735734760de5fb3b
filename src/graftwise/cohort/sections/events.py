"""The tables of events, and the ways to search them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from graftwise.cohort.sections.tables import Aliased, TableSection
from graftwise.tables.settings import Values


class StayLink(Aliased):
    """The stay that each row belongs to, as in `{ in = "admissions", by = "Visit" }`."""

    table: str = Field(alias="in")
    """The name of the table of stays under `[events]`. It needs a start and an end."""
    by: str
    """The column that identifies the stay."""
    to: str | None = None
    """That column's name in the table of stays, if it differs."""
    unlisted: Literal["left out", "kept"] = "left out"
    """What becomes of a row whose stay is not listed. If it is `"kept"`, it is known from its own
    `start`."""


class EventSection(TableSection):
    """A table of things that have a time, such as admissions, diagnoses, drugs or procedures. It
    needs `start` or `stay`. It can then give predictors, outcomes, moments and the starts of
    windows.

    ```toml
    [events.admissions]
    file = "admissions.csv"
    patient = "MRN"
    start = "Admitted"
    end = "Discharged"

    [events.diagnoses]
    file = "diagnoses.csv"
    patient = "MRN"
    code = ["Main", "Second"]
    stay = { in = "admissions", by = "Visit" }
    ```
    """

    start: str | None = None
    """The column of the times at which events began."""
    end: str | None = None
    """The column of the times at which they ended."""
    start_date: str | None = None
    """A column of dates, which completes `start` or stands in for a blank."""
    end_date: str | None = None
    """The same for `end`."""
    reported: str | None = None
    """The column of the times at which events were first recorded."""
    stay: StayLink | None = None
    """Makes a row known only once its stay has ended, so that the discharge codes of the current
    admission are never used. A row without a `start` takes that time."""
    code: Values = ()
    """The column or columns of codes. A cell may list several, as in `I10; E11.9`. Where ICD-9 and
    ICD-10 share a column, give each a table of its own, with `exclude` on the column of versions.
    """
    concept: str | None = None
    """A column of numbers from a vocabulary, which `concepts` searches."""
    lookup: str | None = None
    """The name of a lookup that names the concepts, or else the codes."""
    ancestors: str | None = None
    """The name of a lookup whose key is a concept, and whose names are the concepts above it."""
    blank_end: Literal["running", "start"] = "running"
    """Whether an event with a blank end is still `"running"`, or ended at its `"start"` as a
    procedure does."""
    absent: Literal["no", "blank"] = "no"
    """What a patient with no row gets. With `"no"`, it is no and 0. With `"blank"`, the columns are
    blank until the patient has some row of the table by the moment. Later rows never count, since
    being in the table at all can give the outcome away."""

    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        if not self.start and not self.stay:
            raise ValueError(
                'it needs start = "COLUMN". Codes with no time of their own, such as discharge '
                'diagnoses, take the end of their stay: stay = { in = "admissions", by = "COLUMN" }'
                ", where [events.admissions] has a start and an end."
            )
        if (self.end or self.start_date) and not self.start:
            raise ValueError('end and start_date need start = "COLUMN".')
        if self.stay and self.stay.unlisted == "kept" and not self.start:
            raise ValueError('unlisted = "kept" needs start = "COLUMN".')
        if self.end_date and not self.end:
            raise ValueError('end_date needs end = "COLUMN".')
        return self


class CodeChoice(Aliased):
    """Some rows of a table of events: those with any of these codes, names or concepts."""

    codes: Values = ()
    """Codes to look for, as the table writes them. A `*` stands for any text. With no `codes`,
    `names` or `concepts`, every row counts."""
    names: Values = ()
    """Names to look for, as the table's lookup gives them. A `*` stands for any text."""
    concepts: Values = ()
    """The numbers of concepts to look for, each with those that fall under it."""
    descendants: bool | None = None
    """With `false`, a concept stands for itself alone. With `true`, the run stops if there is no
    table of ancestors. If it is not given, a missing table brings a warning."""

    def within(self, table: str | None) -> "CodeQuery | None":
        chosen = self.model_dump(include=set(CodeChoice.model_fields))
        return CodeQuery.model_validate({"in": table} | chosen) if table else None


class CodeQuery(CodeChoice):
    """A choice of rows in one table of events. With no codes, names or concepts, it takes all."""

    table: str = Field(alias="in")
    """The name of the table under `[events]` to search."""
