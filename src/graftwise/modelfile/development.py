"""Where a model came from: all that another hospital needs in order to judge it."""

from typing import Annotated, Literal

from pydantic import Field

from graftwise._records import Record
from graftwise.modelfile.columns import Column, Number
from graftwise.modelfile.definition import Definition
from graftwise.modelfile.lines import RiskLines
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.outcome import OutcomeSettings
from graftwise.settings.repeated_rows import RowRule
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy

UpdateMethod = Literal["intercept", "slope", "refit"]
# Between the patients of a validation and those that the model learned from.
Overlap = Literal["none", "some", "unknown"]
DevelopedOn = Literal["other patients", "our patients"]


class Distribution(Record):
    """One predictor in a cohort, rounded. What rests on too few patients is None."""

    blank: float | None  # the share without a value that the model can use
    mean: float | None = None
    sd: float | None = None
    quartiles: tuple[float, float, float] | None = None
    shares: tuple[float | None, ...] = ()  # of each level, among the rows that have one


class FollowUpMix(Record):
    """How a cohort was followed. What rests on too few patients is None."""

    censored: int  # rows whose follow-up ended before the horizon
    competing: int | None  # rows with a competing event by then
    quartiles: tuple[float, float, float] | None  # of the time to any event, or to the last visit
    unit: str


class CaseMix(Record):
    """What kind of patients a cohort had, to set beside another hospital's."""

    rows: int
    events: int
    rate: float
    """The risk of the event, allowing for censoring or a stated prevalence."""
    columns: dict[str, Distribution]
    patients: int | None = None  # format 1 counted only rows
    follow_up: FollowUpMix | None = None
    # For a model with several targets, by their keys: the one that the counts above are of, and the
    # risk of each that may be shown.
    main: str | None = None
    rates: dict[str, float] = Field(default_factory=dict)


class Fingerprint(Record):
    """Hashes of one whole cohort that a model learned from, by which a validation knows it
    again."""

    table: str | None = None  # of the model's columns, before any filter
    filtered: bool = False
    rows: int = Field(0, ge=0)
    # Of each varied measurement, in the rows that were analysed.
    columns: tuple[Annotated[str, Field(pattern="^[0-9a-f]{16}$")], ...] = ()

    @property
    def key(self) -> tuple[int, tuple[str, ...]]:
        """It is the same for every model of that cohort."""
        return self.rows, self.columns


class CarriedScore(Record):
    """An existing score that the model was compared with, so that a validation can do so too."""

    formula: str
    """The formula, as the study wrote it."""
    column: Column  # gives it from another table
    reverse: bool = False  # for a class, such as Child-Pugh's, whose first level is the worst
    curve: tuple[Number, Number] | None
    """The intercept and slope that gave its log-odds in the model's own patients."""
    lines: RiskLines | None = None  # the same for each target, if the model has several


class RepeatedRows(RowRule):
    """How the study made one row of each patient's rows, in the names of its own table."""

    visits: tuple[str, ...] = ()  # up to the moment, if that is a visit
    # For each of the model's columns that sums up a changing value: that value, as rows hold it.
    taken: dict[str, Column] = Field(default_factory=dict)


class Development(Record):
    """The study that developed a model, or that last updated it."""

    outcome: OutcomeSettings = OutcomeSettings()
    """The outcome's definition, with the keys of a study's `[outcome]`."""
    derived: dict[str, str] = Field(default_factory=dict)  # those that the outcome needs
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)  # how to read its inputs
    patient: str | None = None  # the identifier's column
    moment: str | None = None  # for a landmark model, the column of each row's time since the index
    repeated_rows: RepeatedRows | None = None
    """The rule that made one row of each patient's rows."""
    filters: tuple[str, ...] = ()
    """The labels of the study's filters. They are never applied to another table."""
    definition: Definition | None = None
    """How its table was built from exports, if a cohort file built it."""
    meanings: dict[str, str] = Field(default_factory=dict)  # which result each column is, in words
    threshold: ThresholdPolicy = YOUDEN
    """The policy that chose the threshold."""
    case_mix: CaseMix | None = None
    """A rounded description of its patients, for a validation's Table 1."""
    described: tuple[Column, ...] = ()  # age and sex, for the case mix, if the model lacks them
    scores: dict[str, CarriedScore] = Field(default_factory=dict)
    """The existing scores that it was compared with, by their labels."""
    tables: tuple[Fingerprint | str, ...] = ()
    """Hashes of whole columns of each cohort that it learned from. Format 1 stored one hash of the
    table.
    """
    developed_on: DevelopedOn | None = None  # as a typed model states it

    def fingerprints(self) -> list[Fingerprint]:
        return [
            Fingerprint(table=own, filtered=bool(self.filters)) if isinstance(own, str) else own
            for own in self.tables
        ]

    def beside(self) -> list[Column]:
        """The columns that a validation reads if it can, though the model does not need them."""
        return [*self.described, *(score.column for score in self.scores.values())]


class Parent(Record):
    """The model that this one updates."""

    checksum: str
    """The SHA-256 of its file."""
    title: str
    """Its name."""
    how: UpdateMethod
    """The kind of update."""
