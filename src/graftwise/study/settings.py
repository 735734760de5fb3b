"""Everything that defines a study: the content of a study file."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from graftwise._records import Record
from graftwise.errors import suggestion
from graftwise.study.catalogue import DEFAULT_MODELS, MODELS


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _ascending(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError("give the lower limit first, as in [0.2, 1.2].")
    return limits


def _model_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    for key in keys:
        if key not in MODELS:
            raise ValueError(f'there is no model "{key}". {suggestion(key, MODELS)}')
    return tuple(dict.fromkeys(("score", *keys)))


Value = Annotated[str, BeforeValidator(_as_text)]  # a cell's value, typed with or without quotes
Values = Annotated[tuple[Value, ...], BeforeValidator(_as_list)]
Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]


class DataSettings(Record):
    file: str | None = None
    patient: str | None = None
    drop: Values = ()
    simulated: bool = False
    encoding: str | None = None
    sheet: int | str | None = None
    header_row: int | None = Field(None, ge=1)
    separator: str | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    missing: Values = ()


class OutcomeSettings(Record):
    column: str
    event: Value | None = None
    label: str | None = None


class UseSettings(Record):
    population: str | None = None
    moment: str | None = None
    horizon: str | None = None


class ColumnSettings(Record):
    label: str | None = None
    type: Literal["number", "category", "text", "date"] | None = None
    levels: Values = ()
    unit: str | None = None
    plausible: Range | None = None
    direction: Literal["up", "down"] | None = None
    cut_points: Annotated[tuple[float, ...], BeforeValidator(_as_list)] = ()
    required: bool = False
    known_at_prediction: bool | None = None
    missing: Values = ()
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    negative_as_zero: bool = False


class ScoreSettings(Record):
    max_terms: int = Field(10, ge=1, le=50)
    max_points: int = Field(5, ge=1, le=100)
    max_variables: int | None = Field(None, ge=1)


class ModelSettings(Record):
    run: Annotated[Values, AfterValidator(_model_keys)] = DEFAULT_MODELS
    score: ScoreSettings = ScoreSettings()


class ValidationSettings(Record):
    folds: int = Field(5, ge=2, le=20)
    repeats: int | None = Field(None, ge=1, le=100)  # by default, as the cohort's size suits
    threshold: Literal["youden"] = "youden"


class Settings(Record):
    format: Literal[1] = 1
    title: str | None = None
    seed: int = Field(0, ge=0, lt=2**32)
    data: DataSettings = DataSettings()
    outcome: OutcomeSettings
    use: UseSettings = UseSettings()
    models: ModelSettings = ModelSettings()
    validation: ValidationSettings = ValidationSettings()
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)

    def column(self, name: str) -> ColumnSettings:
        return self.columns.get(name) or ColumnSettings()

    def updated(self, changes: dict[str, Any], source: str = "The options") -> "Settings":
        """A copy with nested `changes` laid over it."""
        return Settings.checked(merged(self.model_dump(exclude_unset=True), changes), source)


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` over `base`, section by section. None changes nothing."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(below := result.get(key, {}), dict):
            if section := merged(below, value):
                result[key] = section
        elif value is not None:
            result[key] = value
    return result
