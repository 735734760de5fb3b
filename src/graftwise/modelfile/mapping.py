"""The mapping file: how another hospital's table answers to a model."""

import os
from collections import abc
from collections.abc import Collection
from typing import Any, Literal, Self, TypeAlias

from pydantic import Field, field_validator, model_validator

from graftwise._paths import user_path
from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_toml
from graftwise.errors import Setting
from graftwise.formulas import parse
from graftwise.privacy import FEWEST
from graftwise.settings.data import DataSettings
from graftwise.settings.groups import GroupSettings
from graftwise.settings.mixed_units import MixedUnits
from graftwise.settings.outcome import OutcomeSettings
from graftwise.settings.study import (
    Seed,
    SmallestGroup,
    UseSettings,
    ValidationSettings,
    merged,
)
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.tables.settings import CellSettings, ReadOptions, Value, Values

MappingSource: TypeAlias = dict[str, Any] | str | os.PathLike[str] | None  # a file, or its content
Units: TypeAlias = abc.Mapping[str, str]  # the unit of some of a table's columns
MAP = Setting(("map",), words="mapping=...")  # the file itself, for messages


class MappedColumn(CellSettings):
    """How your table gives one of the model's columns, under the model's name for it.

    A column needs no entry if it has the model's name, in any case, spacing or punctuation, or the
    model's label. Either may be followed by a unit, as in `Bilirubin (µmol/L)`. If two columns fit
    equally well, Graftwise asks which is meant. Under one of your own names, an entry says how that
    column's cells are read.
    """

    source: str | None = Field(None, alias="from")
    """Your column, or a formula that gives the value from your columns."""
    levels: dict[str, Value] | Values = ()  # type: ignore[assignment]
    """The model's level for each of yours, as in `{ 1 = "male", 2 = "female" }`. `""` makes a value
    blank, and values that are not listed stay as they are. For a column of your own, it can be a
    list of the levels in order.
    """
    unit: str | None = None
    """Your table's unit, from which the values are converted. It must agree with any unit that the
    file states. `"same"` vouches that the column is in the model's unit.
    """
    multiply: float = Field(1, ge=1e-12, le=1e12)
    """What your values are multiplied by to be in the model's unit, where no unit can be named."""
    mixed_units: MixedUnits | Literal[False] | None = Field(None, exclude_if=lambda v: v is None)
    """How to convert a known test that your table writes in two units, as in a study file. This
    comes before `unit` and `multiply`. With `false`, its values are real as they are.
    """
    as_is: bool = False
    """Whether the column is right as it is, however unlike the model's it looks. Nothing is then
    asked about it, but wrong cells are still flagged.
    """
    absent: bool = False
    """Whether your table lacks the column. It is then derived from its inputs, or else is blank for
    everyone. A validation refuses a predictor that is blank for everyone.
    """
    real_values: tuple[float, ...] | Literal["all"] = ()
    """For a column of the outcome or of a filter, the values that are true although they look like
    codes for "missing".
    """

    @model_validator(mode="after")
    def _there_or_not(self) -> Self:
        if self.absent and self.source:
            raise ValueError("a column that is absent comes from nowhere. Remove absent or from.")
        return self

    @property
    def recoding(self) -> dict[str, str]:
        return self.levels if isinstance(self.levels, dict) else {}

    def reading(self) -> dict[str, Any]:
        """Its settings for reading cells."""
        keys = set(CellSettings.model_fields) - {"levels" if isinstance(self.levels, dict) else ""}
        return self.model_dump(include=keys, exclude_defaults=True)


class Analyses(Record):
    """Each key takes `true` or `false`. The last three also take a table of the options that they
    have in a study.
    """

    risk_groups: bool | None = None
    """The observed risk in each of the model's risk groups."""
    grades: bool | None = None
    """The description of a graded outcome."""
    survival: bool | dict[str, Any] | None = None
    """Curves over time, for an outcome with a follow-up time."""
    moments: bool | dict[str, Any] | None = None
    """The figures at each moment of use, for a landmark model."""
    subgroups: bool | dict[str, Any] | None = None
    """The figures within subgroups of patients."""


class Mapping(Record):
    """A mapping file says how your table answers to a model that was built on another.

    It gives your names, units and codes for the model's columns and, for a validation, your
    outcome. Every part is optional. One file serves `predict`, `match` and `validate`. The first
    two use only `[columns]`, `[derived]` and `[data]`, and pass over the rest.

    ```toml
    [data]
    patient = "mrn"

    [filters]
    "Adults" = "age >= 18"

    [outcome]
    time = "last_seen - operated"
    event = "status == 2"

    [columns]                          # under the model's names
    bilirubin = { from = "TBIL", unit = "µmol/L", missing = [999] }
    sex = { from = "gender", levels = { 1 = "male", 2 = "female" } }
    size = { from = '"small" if mm <= 20 else "large"' }
    ```
    """

    format: Format = FORMAT
    """The number of the file format."""
    title: str | None = None
    """The title of the validation's report."""
    seed: Seed = 0
    """The seed of the validation's resampling, and of an update's folds."""
    suppress_below: SmallestGroup = FEWEST
    """Counts of fewer patients than this are hidden in whatever can be sent on."""
    data: DataSettings = DataSettings()
    """How to read the file, and which columns name the patient, the centre and the order of a
    patient's rows. It takes the keys of a study's `[data]`, except `file`, `dictionary`,
    `predictors`, `drop` and `markers`.
    """
    outcome: OutcomeSettings = OutcomeSettings()
    """Your outcome, where it is not named or coded as in the model's study. It is laid over the
    model's definition. A new `column` or `expression` replaces the event, and keeps the model's
    time and horizon if the table has that time. `competing = ""` removes a competing event. A
    `prevalence` belongs to one sample, so the model's is never carried over.
    """
    use: UseSettings = UseSettings()
    """For whom, and at what moment, an updated model is meant."""
    derived: dict[str, str] = Field(default_factory=dict)
    """New columns, each a name and a formula in your own column names. A `from` may use them."""
    filters: dict[str, str] = Field(default_factory=dict)
    """The rows to validate on, each as a label and a condition. The model's own filters are named
    in the report, and are never applied.
    """
    beat: dict[str, str] = Field(default_factory=dict)
    """Existing scores to compare the model with, each as a label and a formula in your own column
    names. The scores that the model's own study compared it with are used unasked, if the table has
    their inputs. Under the label of one of those, `""` leaves it out and another formula replaces
    it.
    """
    new_patients: bool | None = None
    """Whether the model learned from none of these patients. State it where that cannot be checked.
    Any of the model's patients who are found in the table outweigh it.
    """
    validation: ValidationSettings = ValidationSettings()
    """The folds and repeats that validate an update, and how censoring is allowed for."""
    threshold: ThresholdPolicy | None = None
    """A `fixed` threshold replaces the model's. Any other policy needs an update, since a threshold
    that was chosen on these patients would flatter the unchanged model.
    """
    groups: GroupSettings | None = None
    """Risk groups to judge in place of the model's own. They need `totals` or `risks`."""
    analyses: Analyses = Analyses()
    """The analyses of a validation, to turn on or off."""
    columns: dict[str, MappedColumn] = Field(default_factory=dict)
    """Your names, units and codes for the model's columns."""

    @field_validator("data")
    @classmethod
    def _reading_only(cls, data: DataSettings) -> DataSettings:
        if data.file or data.predictors or data.drop or data.markers:
            raise ValueError(
                "a mapping takes no file, predictors, drop or markers: the table is given beside "
                "it, and only the model's columns are used. Remove them."
            )
        if data.dictionary:
            raise ValueError(
                "a mapping takes no dictionary, since the model knows its own codes. Give any that "
                "differ as levels = {...} under [columns.NAME]."
            )
        return data

    def read_options(self, given: ReadOptions | None, **defaults: Any) -> ReadOptions:
        """How to read the table. What is `given` apart is laid over the mapping's `[data]`."""
        keys = given.model_dump(exclude_defaults=True) if given else {}
        own = {key: getattr(given, key) for key in keys}
        return self.data.read_options(**defaults).model_copy(update=own)

    def column(self, name: str) -> MappedColumn:
        return self.columns.get(name) or MappedColumn()

    def heading(self, name: str) -> str:
        """The table's name for a column of the model, or the formula that gives it."""
        return self.column(name).source or name

    def with_columns(self, changes: dict[str, dict[str, Any]]) -> Self:
        """With more settings for some columns, by the names of the fields."""
        changed = {name: self.column(name).model_copy(update=own) for name, own in changes.items()}
        return self.model_copy(update={"columns": self.columns | changed})

    def inputs(self, name: str, known: Collection[str]) -> tuple[str, ...]:
        """The table's columns that give the model's column `name`."""
        if self.column(name).absent:
            return ()
        if not (text := self.column(name).source):
            return (name,) if name in known else ()
        formula = parse(text, f"[columns.{name}]", known)
        formula.check_columns(known)
        if not formula.columns:
            raise formula.fault("it names no column. Every predictor must come from the table.")
        return formula.columns


def mapping_content(mapping: MappingSource) -> tuple[dict[str, Any], str]:
    """What a mapping holds, and what to call it in a message."""
    if isinstance(mapping, str | os.PathLike):
        return read_toml(user_path(mapping), "mapping file"), user_path(mapping).name
    return dict(mapping or {}), "The mapping"


def read_mapping(mapping: MappingSource, units: Units | None = None) -> Mapping:
    """`units` names the unit of some columns, and is laid over the mapping."""
    content, source = mapping_content(mapping)
    given = {name: {"unit": unit} for name, unit in (units or {}).items()}
    return Mapping.checked(merged(content, {"columns": given}), source)


def column_setting(name: str, key: str, value: Any) -> Setting:
    return Setting(("columns", name, key), value)
