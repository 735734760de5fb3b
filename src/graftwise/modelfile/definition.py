"""How a model's table was built from a hospital's exports, so that another's can be built alike."""

from typing import Annotated, Any

from pydantic import Field

from graftwise._records import Record

Digest = Annotated[str, Field(pattern="^[0-9a-f]{12}$")]


class ColumnSource(Record):
    """The part of a cohort file that gives one column. The other columns come with the rows."""

    test: str | None = None
    window: str = ""  # its name under [windows], or "" for [features]
    summary: str | None = None
    day: int | None = None  # of a daily column
    code: str | None = None  # its name under [codes]
    table: str | None = None  # the heading that gives a column such as the ward


class Place(Record):
    """Where a table lay. A name may be a patient's, so only its digest is kept, to know it by."""

    file: Digest
    sheet: Digest | None = None


class Definition(Record):
    """A cohort file without its files, by which another hospital's exports are built alike.

    `cohort` is checked only when it is run. Its own word on where a file lies is never followed.
    """

    cohort: dict[str, Any]
    columns: dict[str, ColumnSource] = Field(default_factory=dict)
    places: dict[str, Place] = Field(default_factory=dict)  # by heading
    organisms: dict[str, Any] | None = None  # the content of the study's own list
    # Filters and lists of rows to leave out that could name a patient, by heading: only their
    # labels or columns.
    withheld: dict[str, tuple[str, ...]] = Field(default_factory=dict)
