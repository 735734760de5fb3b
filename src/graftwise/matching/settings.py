"""The settings of an offer: the content of the file that `graftwise match --settings` takes."""

from typing import Any, Literal

from pydantic import Field, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise.errors import Setting, listing, suggestion
from graftwise.matching.policies.names import BENEFIT_SHORTLIST, SHORTLIST, built_in, built_ins
from graftwise.tables.settings import FileSettings, Values

SETTINGS = Setting(("settings",), words="settings")  # the file itself, for messages


class Roles(Record):
    """Which column plays each role. Name a column only if it does not have one of the usual names.

    A role that starts with `donor` is a column of the donor file, and any other is of the waiting
    list.
    """

    donor_id: str | None = None
    """The donor's identifier. Without one, a donor is named by their row."""
    donor_blood_group: str | None = None
    """The donor's blood group, which every offer needs."""
    id: str | None = None
    """The candidate's identifier, which must not repeat. Without one, a candidate is named by their
    row.
    """
    blood_group: str | None = None
    """The candidate's blood group, which every offer needs."""
    urgent: str | None = None
    """Whether the candidate is urgent, as yes or no, or in the words of a status."""
    inactive: str | None = None
    """Whether the candidate is suspended, as yes or no, or in the words of a status."""
    active: str | None = None
    """Whether the candidate may be offered an organ. A no means that they are inactive."""
    status: str | None = None
    """The status in words, such as active, elective, urgent, 1A, on hold, died or removed. A place
    may follow, as in "Active - inpatient".
    """
    dead: str | None = None
    """Whether the candidate has died, as yes or no, a date or a cause."""
    alive: str | None = None
    """Whether the candidate is alive. A no means that they have died."""
    removed: str | None = None
    """Whether the candidate was removed from the list, as yes or no, a date or a reason."""
    transplanted: str | None = None
    """Whether the candidate has already had their transplant, as yes or no, or a date."""
    score: str | None = None
    """The allocation score, which is used as it is given. Name a column of MELD-Na or MELD 3.0 here
    to allocate by it. A candidate for whom it is blank is placed by MELD.
    """
    exception: str | None = None
    """An exception score or PELD, which counts where it is higher. It is the whole score, and not
    points to add. A candidate with a yes but no points is unresolved.
    """
    meld: str | None = None
    """The laboratory MELD, from 1 to 80. Where it is blank, it is computed from the laboratory
    values. It is never used under age 12.
    """
    age: str | None = None
    """The age in years, unless the column's name says months or days."""
    born: str | None = None
    """The date of birth, which serves where there is no age."""
    waiting: str | None = None
    """The time spent waiting, which breaks ties in the score."""
    listed: str | None = None
    """The date of listing, which serves if there is no column of waiting time."""


class StatusCodes(Record):
    """What the list's own codes for status mean. A column of yes and no beside them keeps its
    meaning.

    ```toml
    [words]
    urgent = ["1"]
    routine = ["2", "3"]
    inactive = ["7"]
    ```
    """

    urgent: Values = ()
    """The codes of those who go before all others."""
    inactive: Values = ()
    """The codes of those who are suspended."""
    routine: Values = ()
    """The codes of those who are active and not urgent."""
    dead: Values = ()
    """The codes of those who have died."""
    removed: Values = ()
    """The codes of those who were removed from the list."""
    transplanted: Values = ()
    """The codes of those who have already had their transplant."""


class DonorLimits(Record):
    """The limits that a candidate sets on donors. A blank is no limit.

    Columns with names such as `max_donor_age`, `min_donor_weight_kg`, `max_cold_ischaemia_h` and
    `accepts_dcd` are found by themselves. For any other, give the waiting list's column as the key,
    and the donor's column as its value.

    ```toml
    [limits]
    max = { oldest = "donor_age" }
    ignore = ["accepts_calls"]
    ```
    """

    max: dict[str, str] = Field(default_factory=dict)
    """The columns that hold the greatest value that a candidate accepts."""
    min: dict[str, str] = Field(default_factory=dict)
    """The columns that hold the least value that a candidate accepts."""
    accepts: dict[str, str] = Field(default_factory=dict)
    """The columns of yes and no. A no excludes the candidate if the donor's column says yes."""
    ignore: Values = ()
    """The columns that are named like limits, but are not."""


class MatchSettings(Record):
    """How to rank an offer, and how to read its two files. Every key is optional.

    The flags of `graftwise match` overrule the file. In Python, its keys are keywords of `match`.

    ```toml
    abo = "identical"
    policy = "meld-na"

    [roles]
    blood_group = "Grupo"

    [pair]
    cold_ischaemia_h = "donor_hours_so_far + travel_h + 2"
    ```
    """

    format: Format = FORMAT
    """The version of the file's format."""
    abo: Literal["compatible", "identical"] = "compatible"
    """Whether a candidate's blood group must be compatible with the donor's, or identical to it."""
    policy: str = "guarded"
    """Who goes first. It is any [built-in policy](simulation-file.md) but the lottery.

    `guarded` and `unguarded` need a study's run folder. `benefit` needs a simulation's, and is the
    default for one. `meld`, `meld-na`, `meld-3` and `waiting-time` work with either, and the
    model's figures then change nothing. MELD-Na and MELD 3.0 take the place of any allocation
    score.
    """
    shortlist: int = Field(SHORTLIST, ge=1, le=50)
    """How many of the eligible are ranked, beside all who are urgent. By benefit, the default is
    50.
    """
    survival_margin: float = Field(3, ge=0.5, le=100)
    """The least gap in predicted survival that counts, in percentage points."""
    loss_margin: float = Field(5, ge=0.5, le=100)
    """The least gap in the loss index that counts, in percentage points."""
    interaction_margin: float = Field(1.5, ge=1.1, le=100)
    """The odds ratio by which the organ must suit a candidate better, for the guard to let them
    pass a sicker one.
    """
    agreement: float = Field(0.9, gt=0.5, le=1)
    """The share of the model's refits that must agree before anyone is passed over."""
    guard: bool = True
    """If false, the published rule acts without its guard, as with `policy = "unguarded"`."""
    roles: Roles = Roles()
    """The columns that do not have usual names."""
    ignore: Values = ()
    """Columns of the waiting list that have no role, whatever their names suggest."""
    words: StatusCodes = StatusCodes()
    """The list's own codes for status."""
    limits: DonorLimits = DonorLimits()
    """The columns in which candidates set limits on donors."""
    pair: dict[str, str] = Field(default_factory=dict)
    """Formulas for variables of the pair, such as the expected cold time. A name in a formula is
    the waiting list's column, unless it starts with `donor` or only the donor file has it.
    """
    units: dict[str, str] = Field(default_factory=dict)
    """The unit in which the files give one of the model's columns, as in `donor_creatinine =
    "µmol/L"`.
    """
    data: FileSettings = FileSettings()
    """How to read both files."""
    donor_data: FileSettings | None = None
    """How to read the donor file, if it differs. It takes the place of `[data]` for that file."""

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
