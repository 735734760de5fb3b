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
from graftwise.settings.outcome import OutcomeSettings
from graftwise.settings.study import (
    Seed,
    SmallestGroup,
    UseSettings,
    ValidationSettings,
    merged,
)
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.tables.settings import CellSettings, Value, Values

MappingSource: TypeAlias = dict[str, Any] | str | os.PathLike[str] | None  # a file, or its content
Units: TypeAlias = abc.Mapping[str, str]  # the unit of some of a table's columns
MAP = Setting(("map",), words="mapping=...")  # the file itself, for messages


class MappedColumn(CellSettings):
    """Under the model's name for it; or under the table's, to say how that column is read."""

    source: str | None = Field(None, alias="from")  # a column or a formula
    # The model's level for each of the table's; or a list, as in a study.
    levels: dict[str, Value] | Values = ()  # type: ignore[assignment]
    multiply: float = Field(1, ge=1e-12, le=1e12)  # gives the model's unit, where none has a name
    as_is: bool = False  # the values are right, however unlike the model's they look
    absent: bool = False  # the table lacks it: it is derived from its inputs, or else is blank
    real_values: (
        tuple[float, ...] | Literal["all"]
    ) = ()  # of the outcome or a filter, as in a study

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
    risk_groups: bool | None = None
    grades: bool | None = None
    survival: bool | dict[str, Any] | None = None
    moments: bool | dict[str, Any] | None = None
    subgroups: bool | dict[str, Any] | None = None


class Mapping(Record):
    """`predict` and `match` use its `columns`, `derived` and `data`. The rest is for `validate`."""

    format: Format = FORMAT
    title: str | None = None
    seed: Seed = 0
    suppress_below: SmallestGroup = FEWEST
    data: DataSettings = DataSettings()
    outcome: OutcomeSettings = OutcomeSettings()
    use: UseSettings = UseSettings()
    derived: dict[str, str] = Field(default_factory=dict)
    filters: dict[str, str] = Field(default_factory=dict)
    beat: dict[str, str] = Field(default_factory=dict)  # "" leaves out one that the model carries
    new_patients: bool | None = None  # whether the model learned from none of them
    validation: ValidationSettings = ValidationSettings()
    threshold: ThresholdPolicy | None = None
    groups: GroupSettings | None = None  # in place of the model's own
    analyses: Analyses = Analyses()
    columns: dict[str, MappedColumn] = Field(default_factory=dict)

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
