"""The settings of a simulation: the content of a `simulation.toml`."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from graftwise._records import FORMAT, Format, Record
from graftwise.matching.history.records import REASONS, STATUSES
from graftwise.privacy import FEWEST
from graftwise.settings.study import SmallestGroup
from graftwise.tables import level_key
from graftwise.tables.settings import FileSettings, Values, as_list

TABLES = ("listings", "updates", "donors", "transplants")
MOST_POLICIES = 12
Horizon = Annotated[float, Field(ge=0.25, le=30)]


class ColumnNames(Record):
    """Which of a file's columns has each meaning. Name a column only if it is not found by itself.

    ```toml
    [columns.listings]
    listed = "Seit"
    ```
    """

    listings: dict[str, str] = Field(default_factory=dict)
    """The columns of the listings, each as `key = "its heading"`."""
    updates: dict[str, str] = Field(default_factory=dict)
    """The columns of the updates, each as `key = "its heading"`."""
    donors: dict[str, str] = Field(default_factory=dict)
    """The columns of the donors, each as `key = "its heading"`."""
    transplants: dict[str, str] = Field(default_factory=dict)
    """The columns of the transplants, each as `key = "its heading"`."""


class HistoryWords(Record):
    """What a registry's own codes mean. The first three keys are statuses, and the rest are reasons
    for an exit.

    ```toml
    [words]
    inactive = ["paused"]
    too_sick = [13]
    ```
    """

    active: Values = ()
    """The status of one who may be offered a liver."""
    inactive: Values = ()
    """The status of one who is suspended."""
    urgent: Values = ()
    """The status of one who goes before all others."""
    waiting: Values = ()
    """The candidate is still on the list."""
    transplanted: Values = ()
    """The candidate had a liver from one of the donors."""
    living_donor: Values = ()
    """The candidate had a graft from a living donor."""
    died: Values = ()
    """The candidate died on the list."""
    too_sick: Values = ()
    """The candidate was removed as too sick, which counts as death."""
    recovered: Values = ()
    """The candidate no longer needed a liver."""
    other: Values = ()
    """The candidate left for another reason, such as moving away."""

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        for meanings in (STATUSES, REASONS):
            seen: dict[str, str] = {}
            for meaning in meanings:
                for code in getattr(self, meaning):
                    if (first := seen.setdefault(level_key(code), meaning)) != meaning:
                        raise ValueError(f'"{code}" cannot mean both {first} and {meaning}.')
        return self


class SimulationSettings(Record):
    """A waiting list's four tables, and the policies to replay it under. Paths start from this
    file.

    ```toml
    listings = "listings.csv"
    updates = "updates.csv"
    donors = "donors.csv"
    transplants = "transplants.csv"

    [policies]
    MELD = "meld"
    Benefit = "benefit"
    "Credit for waiting" = "max(meld, exception) + min(waiting_days / 90, 4)"
    "Their network" = "guarded: runs/other-centre"
    ```
    """

    format: Format = FORMAT
    """The version of the file's format."""
    title: str | None = None
    """The title of the report."""
    simulated: bool = False
    """Whether the history is invented. It is then labelled so wherever it shows."""
    listings: str
    """The file with a row for each stay on the list."""
    updates: str | None = None
    """The file with a row for each change in a candidate's status or laboratory values. Without it,
    everyone is active and nobody is urgent.
    """
    donors: str
    """The file with a row for each donor, including those whose liver nobody took."""
    transplants: str
    """The file with a row for each transplant, and what followed it."""
    policies: dict[str, str] = Field(default_factory=lambda: {"MELD": "meld", "Benefit": "benefit"})
    """From 1 to 12 policies, each under a name of your choice. A policy is a built-in name, a
    formula or a fitted model. The first is the baseline, and should be the one that was in force.
    """
    replays: int = Field(200, ge=2, le=10_000)
    """How often the history is replayed under each policy."""
    refits: int | None = Field(None, ge=2, le=1_000)
    """How often the models are fitted again. By default there is a refit for every five replays,
    and from 10 to 40 in all.
    """
    acceptance: float | None = Field(None, gt=0, le=1)
    """A fixed chance that an offer is accepted, with which every liver is offered. By default the
    chance is learned from the history.
    """
    seed: int = Field(0, ge=0, lt=2**32)
    """The seed, which fixes every result."""
    start: date | None = None
    """The first day to replay. By default it is the first donor's."""
    end: date | None = None
    """The last day to replay. By default it is the last donor's. Later exits are not counted."""
    horizons: Annotated[tuple[Horizon, ...], BeforeValidator(as_list)] = Field(
        (5.0, 1.0, 10.0), min_length=1, max_length=5
    )
    """Up to five spans over which life is counted, in years from 0.25 to 30. The verdict and the
    policy `benefit` follow the first.
    """
    benefit_columns: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field((), max_length=20)
    """Up to 20 further columns for the models of benefit, such as `["diagnosis"]`. Give each by its
    heading in the listings, updates or donors. One whose name suggests that it is known only after
    the offer is refused. An offer by benefit then needs them too, in the same units.
    """
    abo: Literal["compatible", "identical"] = "compatible"
    """Whether a liver may go to any compatible blood group, or only to its own."""
    learn_abo: bool = True
    """Whether to keep apart the compatible blood groups that the history kept apart. This needs a
    MELD.
    """
    tolerance: float = Field(0.1, gt=0, le=0.5)
    """The share by which the baseline's replays may miss a real count, beyond sampling error."""
    suppress_below: SmallestGroup = FEWEST
    """The fewest patients that the report may count. A smaller group is joined to another. The
    model of benefit keeps to it too, in the replays and in `benefit.json`, so a higher value can
    leave that model with fewer terms and periods.
    """
    columns: ColumnNames = ColumnNames()
    """The columns that do not have usual names."""
    units: dict[str, str] = Field(default_factory=dict)
    """The unit of a column, as in `bilirubin = "µmol/L"`. It is needed only if neither the heading
    nor the values settle it. A unit that the values contradict is refused.
    """
    words: HistoryWords = HistoryWords()
    """The registry's own codes for statuses and exits."""
    data: FileSettings = FileSettings()
    """How to read all four files."""
    listings_data: FileSettings | None = None
    """How to read the listings, in place of `[data]`."""
    updates_data: FileSettings | None = None
    """How to read the updates, in place of `[data]`."""
    donors_data: FileSettings | None = None
    """How to read the donors, in place of `[data]`."""
    transplants_data: FileSettings | None = None
    """How to read the transplants, in place of `[data]`."""

    @field_validator("policies", mode="before")
    @classmethod
    def _no_settings(cls, policies: object) -> object:
        """TOML puts a line that is added at the file's end under the last heading."""
        for name in policies if isinstance(policies, dict) else ():
            if name in cls.model_fields:
                raise ValueError(
                    f'"{name}" is a setting, and not a policy. Move its line to the top of the '
                    "file, above [policies] and any other heading."
                )
        return policies

    @field_validator("policies")
    @classmethod
    def _some_policies(cls, policies: dict[str, str]) -> dict[str, str]:
        if not 1 <= len(policies) <= MOST_POLICIES:
            raise ValueError(f"there are {len(policies)}. Give from 1 to {MOST_POLICIES}.")
        if not all(name.strip() and policy.strip() for name, policy in policies.items()):
            raise ValueError("one is empty. Give each a name, and a built-in name or a formula.")
        return policies

    @field_validator("horizons")
    @classmethod
    def _each_once(cls, horizons: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(dict.fromkeys(horizons))

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.start and self.end and self.end <= self.start:
            raise ValueError(f"the end, {self.end}, is not after the start. Correct one of them.")
        return self

    @property
    def baseline(self) -> str:
        return next(iter(self.policies))
