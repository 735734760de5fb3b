"""The settings of an offer: the content of a `match.toml`."""

from typing import Any, Literal

from pydantic import Field, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise.errors import Setting, listing, suggestion
from graftwise.matching.policies.names import BENEFIT_SHORTLIST, SHORTLIST, built_in, built_ins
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
    policy: str = "guarded"  # a built-in one's key; by default it follows from `guard`
    shortlist: int = Field(SHORTLIST, ge=1, le=50)  # by default, 50 for benefit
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

    @model_validator(mode="before")
    @classmethod
    def _name_the_policy(cls, content: Any) -> Any:
        if not isinstance(content, dict):
            return content
        guard, text = content.get("guard"), content.get("policy")
        if not isinstance(text, str):
            return content
        offered = [key for key in built_ins() if key != "lottery"]
        if not (own := built_in(text)) or own.key not in offered:
            near = suggestion(text.lower(), offered)
            mend = near if near.startswith("Did") else f"Choose from {listing(offered)}."
            raise ValueError(f'"{text}" is not a policy for an offer. {mend}')
        if own.key in ("guarded", "unguarded") and guard is (own.key == "unguarded"):
            raise ValueError(
                f'the policy "{text}" is the {own.key} rule, but guard is {str(guard).lower()}. '
                "Remove one of the two."
            )
        usual = {"shortlist": BENEFIT_SHORTLIST} if own.key == "benefit" else {}
        return usual | content | {"policy": own.key, "guard": own.key != "unguarded"}

    @model_validator(mode="after")
    def _follow_the_guard(self) -> "MatchSettings":
        if not self.guard:
            object.__setattr__(self, "policy", "unguarded")
        return self
