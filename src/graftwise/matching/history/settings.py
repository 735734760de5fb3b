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
    """For each file, a usual name = the file's own column. Needed only where it is not found."""

    listings: dict[str, str] = Field(default_factory=dict)
    updates: dict[str, str] = Field(default_factory=dict)
    donors: dict[str, str] = Field(default_factory=dict)
    transplants: dict[str, str] = Field(default_factory=dict)


class HistoryWords(Record):
    """What a registry's own codes mean: first for status, and then for the reason of an exit."""

    active: Values = ()
    inactive: Values = ()
    urgent: Values = ()
    waiting: Values = ()
    transplanted: Values = ()
    living_donor: Values = ()
    died: Values = ()
    too_sick: Values = ()
    recovered: Values = ()
    other: Values = ()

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
    format: Format = FORMAT
    title: str | None = None
    simulated: bool = False  # the history is invented, and is labelled so wherever it shows
    listings: str  # each file is relative to the settings file
    updates: str | None = None
    donors: str
    transplants: str
    # Name = a built-in name, a formula or a fitted model. The first is the baseline.
    policies: dict[str, str] = Field(default_factory=lambda: {"MELD": "meld", "Benefit": "benefit"})
    replays: int = Field(200, ge=2, le=10_000)
    refits: int | None = Field(None, ge=2, le=1_000)  # by default, it follows from `replays`
    acceptance: float | None = Field(None, gt=0, le=1)  # by default, it is learned
    seed: int = Field(0, ge=0, lt=2**32)
    start: date | None = None  # by default, the first donor's day
    end: date | None = None  # and the last donor's
    # In years. The first is the main one.
    horizons: Annotated[tuple[Horizon, ...], BeforeValidator(as_list)] = Field(
        (5.0, 1.0, 10.0), min_length=1, max_length=5
    )
    # Further columns of the listings, updates or donors, for the models of benefit.
    benefit_columns: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field((), max_length=20)
    abo: Literal["compatible", "identical"] = "compatible"
    learn_abo: bool = True  # compatible groups that the history kept apart are kept apart
    tolerance: float = Field(0.1, gt=0, le=0.5)  # the share by which a replay may miss history
    suppress_below: SmallestGroup = FEWEST
    columns: ColumnNames = ColumnNames()
    units: dict[str, str] = Field(default_factory=dict)  # such as bilirubin = "µmol/L"
    words: HistoryWords = HistoryWords()
    data: FileSettings = FileSettings()
    listings_data: FileSettings | None = None  # for one file, where it differs
    updates_data: FileSettings | None = None
    donors_data: FileSettings | None = None
    transplants_data: FileSettings | None = None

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
