"""Where a model came from: all that another hospital needs in order to judge it."""

from typing import Literal

from pydantic import Field

from graftwise._records import Record
from graftwise.settings.study import ColumnSettings, OutcomeSettings
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy

UpdateMethod = Literal["intercept", "slope", "refit"]


class Distribution(Record):
    """One predictor in a cohort, rounded. What rests on too few patients is None."""

    blank: float | None  # the share without a value that the model can use
    mean: float | None = None
    sd: float | None = None
    quartiles: tuple[float, float, float] | None = None
    shares: tuple[float | None, ...] = ()  # of each level, among the rows that have one


class CaseMix(Record):
    """What kind of patients a cohort had, to set beside another hospital's."""

    rows: int
    events: int
    rate: float  # the risk of the event, allowing for censoring or a stated prevalence
    columns: dict[str, Distribution]


class Development(Record):
    """The study that developed a model, or that last updated it."""

    outcome: OutcomeSettings = OutcomeSettings()
    derived: dict[str, str] = Field(default_factory=dict)  # those that the outcome needs
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)  # how to read its inputs
    patient: str | None = None  # the identifier's column
    filters: tuple[str, ...] = ()  # their labels only: they are never applied to another table
    threshold: ThresholdPolicy = YOUDEN
    case_mix: CaseMix | None = None
    tables: tuple[str, ...] = ()  # the fingerprint of each table that it has learned from


class Parent(Record):
    """The model that this one updates."""

    checksum: str  # the SHA-256 of its file
    title: str
    how: UpdateMethod
