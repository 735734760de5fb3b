"""The settings of an offer: the content of a `match.toml`."""

from typing import Literal

from pydantic import Field

from graftwise._records import FORMAT, Format, Record
from graftwise.errors import Setting
from graftwise.tables.settings import FileSettings, Values

SETTINGS = Setting(("settings",), words="settings")  # the file itself, for messages


class Roles(Record):
    """Each is a column's name, needed only where it is not a usual one."""

    donor_id: str | None = None
    donor_blood_group: str | None = None
    id: str | None = None
    blood_group: str | None = None
    urgent: str | None = None
    inactive: str | None = None
    active: str | None = None
    status: str | None = None
    dead: str | None = None
    alive: str | None = None
    removed: str | None = None
    transplanted: str | None = None
    score: str | None = None
    exception: str | None = None
    meld: str | None = None
    age: str | None = None
    born: str | None = None
    waiting: str | None = None
    listed: str | None = None


class StatusCodes(Record):
    """What a list's own codes for status mean."""

    urgent: Values = ()
    inactive: Values = ()
    routine: Values = ()
    dead: Values = ()
    removed: Values = ()
    transplanted: Values = ()


class DonorLimits(Record):
    """In each table, a waiting list's column = the donor's column that it limits."""

    max: dict[str, str] = Field(default_factory=dict)
    min: dict[str, str] = Field(default_factory=dict)
    accepts: dict[str, str] = Field(default_factory=dict)
    ignore: Values = ()


class MatchSettings(Record):
    format: Format = FORMAT
    abo: Literal["compatible", "identical"] = "compatible"
    shortlist: int = Field(5, ge=1, le=50)
    survival_margin: float = Field(3, ge=0.5, le=100)  # in points, so 0.03 is a slip
    loss_margin: float = Field(5, ge=0.5, le=100)
    interaction_margin: float = Field(1.5, ge=1.1, le=100)  # an odds ratio
    agreement: float = Field(0.9, gt=0.5, le=1)
    guard: bool = True
    roles: Roles = Roles()
    ignore: Values = ()  # columns of the waiting list that have no role, whatever their names
    words: StatusCodes = StatusCodes()
    limits: DonorLimits = DonorLimits()
    pair: dict[str, str] = Field(default_factory=dict)  # name: a formula of both files
    units: dict[str, str] = Field(default_factory=dict)  # a model's column: the files' unit
    data: FileSettings = FileSettings()
    donor_data: FileSettings | None = None  # for the donor file, where it differs

    @property
    def policy(self) -> str:
        """Its name among the `POLICIES`."""
        return "guarded" if self.guard else "unguarded"
