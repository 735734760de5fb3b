"""The mapping file: how another hospital's table answers to a model."""

from collections.abc import Collection
from typing import Any

from pydantic import Field, field_validator

from graftwise._records import FORMAT, Format, Record
from graftwise.errors import InputError, Message, Setting, suggestion
from graftwise.formulas import parse
from graftwise.modelfile.inputs import reading
from graftwise.modelfile.model import Model
from graftwise.privacy import FEWEST
from graftwise.settings.study import (
    DataSettings,
    OutcomeSettings,
    Seed,
    Settings,
    SmallestGroup,
    UseSettings,
    ValidationSettings,
)
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.tables.settings import CellSettings, Value, Values

_OUTCOME = Message(
    Setting(("outcome", "column"), words='outcome="..."'),
    ", or define it under [outcome] in a mapping file.",
)
_FOLLOWING = ("time", "competing", "competing_label", "horizon")


class MappedColumn(CellSettings):
    """Under the model's name for it; or under the table's, to say how that column is read."""

    source: str | None = Field(None, alias="from")  # a column or a formula
    # The model's level for each of the table's; or a list, as in a study.
    levels: dict[str, Value] | Values = ()  # type: ignore[assignment]

    @property
    def recoding(self) -> dict[str, str]:
        return self.levels if isinstance(self.levels, dict) else {}

    def reading(self) -> dict[str, Any]:
        apart = {"source", "levels"} if isinstance(self.levels, dict) else {"source"}
        return self.model_dump(exclude=apart, exclude_defaults=True)


class Analyses(Record):
    subgroups: bool | dict[str, Any] | None = None


class Mapping(Record):
    format: Format = FORMAT
    title: str | None = None
    seed: Seed = 0
    suppress_below: SmallestGroup = FEWEST
    data: DataSettings = DataSettings()
    outcome: OutcomeSettings = OutcomeSettings()
    use: UseSettings = UseSettings()
    derived: dict[str, str] = Field(default_factory=dict)
    filters: dict[str, str] = Field(default_factory=dict)
    validation: ValidationSettings = ValidationSettings()
    threshold: ThresholdPolicy | None = None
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
        return data

    def column(self, name: str) -> MappedColumn:
        return self.columns.get(name) or MappedColumn()

    def inputs(self, name: str, known: Collection[str]) -> tuple[str, ...]:
        """The table's columns that give the model's column `name`."""
        if not (text := self.column(name).source):
            return (name,) if name in known else ()
        formula = parse(text, f"[columns.{name}]", known)
        formula.check_columns(known)
        if not formula.columns:
            raise formula.fault("it names no column. Every predictor must come from the table.")
        return formula.columns


def settings_for(model: Model, mapping: Mapping, names: Collection[str], source: str) -> Settings:
    """The study that reads a table with these columns. The model says what the mapping does not."""
    asked, origin = reading(model.columns), model.origin
    renamed = {n: c.source for n, c in mapping.columns.items() if c.source and n not in asked}
    derived = renamed | mapping.derived
    within_reach = {*names, *derived}
    for name, text in origin.derived.items():
        if within_reach.issuperset(parse(text, "The outcome", within_reach).columns):
            within_reach.add(name)
    outcome = _outcome(origin.outcome, mapping.outcome, within_reach)
    needed = _named(outcome, {*names, *derived, *origin.derived, *origin.columns})
    stored = {}
    for name, text in reversed(origin.derived.items()):
        if name in needed and name not in {*names, *derived}:
            stored[name] = text
            needed.update(parse(text, "The outcome", names).columns)
    derived |= dict(reversed(stored.items()))
    known = [*names, *derived]
    if absent := sorted(needed - set(known)):
        raise InputError(
            f'The outcome needs a column "{absent[0]}".',
            Message(suggestion(absent[0], known), " Name the outcome's column with ", _OUTCOME),
            column=absent[0],
        )
    columns = _columns(model, mapping, known)
    if not (mapping.outcome.column or mapping.outcome.expression or mapping.outcome.time):
        for name in needed & origin.columns.keys():
            own = origin.columns[name].model_dump(exclude_defaults=True)
            columns[name] = own | columns.get(name, {})
    patient = mapping.data.patient or (origin.patient if origin.patient in names else None)
    shared = {"title", "seed", "suppress_below", "use", "filters", "validation", "analyses"}
    content = mapping.model_dump(include=shared, exclude_none=True) | {
        "data": mapping.data.model_copy(update={"patient": patient}),
        "outcome": outcome,
        "derived": derived,
        "columns": columns,
        "threshold": mapping.threshold or origin.threshold,
        "models": {"run": [], "deliver": model.key},
    }
    return Settings.checked(content, source)


def _named(outcome: dict[str, Any], known: Collection[str]) -> set[str]:
    column = outcome.get("column")
    keys = ("expression", "time", "competing", *(() if column else ("event",)))
    formulas = [parse(outcome[key], "The outcome", known) for key in keys if outcome.get(key)]
    return {*filter(None, [column]), *(name for formula in formulas for name in formula.columns)}


def _outcome(
    stored: OutcomeSettings, own: OutcomeSettings, known: Collection[str]
) -> dict[str, Any]:
    """The mapping's outcome over the model's. A prevalence is a fact about one sample."""
    base = stored.model_dump(exclude={"prevalence"}, exclude_none=True)
    given = own.model_dump(exclude_unset=True, exclude_none=True)
    other = own.expression or own.column not in (None, stored.column)
    if other or (own.time and own.event and not own.column):
        base = {k: v for k, v in base.items() if k not in ("column", "expression", "event")}
    if own.event and not own.column and (own.time or stored.time):
        base.pop("expression", None)
    followed = stored.time and _named({"time": stored.time}, known) <= set(known)
    if not own.time and (not stored.time or (other and not followed)):
        base = {k: v for k, v in base.items() if k not in _FOLLOWING}
    other_unit = given.get("time_unit", stored.time_unit) != stored.time_unit
    if other_unit and base.get("horizon") and not own.horizon:
        raise InputError(
            f"The model's horizon is in {stored.time_unit}.",
            f"Give horizon = ... in {own.time_unit} too, under [outcome].",
            setting=Setting(("outcome", "horizon")),
        )
    outcome = {key: value for key, value in (base | given).items() if value != ""}
    if not (outcome.get("column") or outcome.get("expression") or outcome.get("time")):
        raise InputError(
            "The model does not say which column is its outcome.",
            Message("Name it with ", _OUTCOME),
        )
    return outcome


def _columns(model: Model, mapping: Mapping, known: list[str]) -> dict[str, dict[str, Any]]:
    """How to read each of the table's columns."""
    asked, columns = reading(model.columns), dict[str, dict[str, Any]]()
    for name, options in asked.items():
        own = mapping.column(name)
        settings = {key: value for key, value in own.reading().items() if key != "unit"}
        inputs = mapping.inputs(name, known)
        if inputs == (own.source or name,):
            zero = options.negative_as_zero or own.negative_as_zero
            settings |= {"missing": (*options.missing, *own.missing), "negative_as_zero": zero}
            if own.recoding:
                settings |= {"type": "category", "negative_as_zero": False}
            else:
                settings = {"type": options.type, "levels": options.levels} | settings
        for column in inputs:
            columns[column] = columns.get(column, {}) | settings
    for name, own in mapping.columns.items():
        if name in asked:
            continue
        if name not in known or own.recoding:
            raise InputError(
                f'[columns.{name}]: the model has no column "{name}". {suggestion(name, asked)}',
                "Head it with the model's name, and give the table's as from = \"...\".",
                setting=Setting(("columns", name)),
            )
        columns[name] = columns.get(name, {}) | own.reading()
    return columns
