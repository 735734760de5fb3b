"""Everything that defines a study: the content of a study file."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from graftwise._records import FORMAT, Format, Record
from graftwise.errors import FileWords, suggestion
from graftwise.prepare.preparation import Preparation
from graftwise.privacy import FEWEST
from graftwise.settings.catalogue import DEFAULT_MODELS, JOINT_MODELS, MODELS
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.edits import CardEdit, in_rounds
from graftwise.settings.groups import GroupSettings
from graftwise.settings.outcome import FollowUpSettings, WholeOutcome
from graftwise.settings.repeated_rows import RowRule
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.stats.censoring import Method
from graftwise.tables.settings import FileSettings, Values, as_list

START_FROM = ("models", "score", "start_from")
REPEATED_UP_TO = 2000  # rows; above it, one repeat is as precise as five are below


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _model_key(key: str) -> str:
    if key not in MODELS:
        raise ValueError(f'there is no model "{key}". {suggestion(key, MODELS)}')
    return key


ModelKey = Annotated[str, AfterValidator(_model_key)]
ModelKeys = Annotated[tuple[ModelKey, ...], BeforeValidator(as_list)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
SmallestGroup = Annotated[int, Field(ge=FEWEST)]  # fewer patients are not named or counted


class DataSettings(RowRule, FileSettings):
    file: str | None = None
    dictionary: Annotated[str, BeforeValidator(_path_as_text)] | None = None
    fill_down: str | Literal[False] | None = None  # an identifier on each patient's first row only
    group_similar: bool = True
    moment: str | None = None  # the column of each row's time since the index, for a repeated score
    centre: str | None = None
    markers: Values = ()
    predictors: Values = ()  # by default, every column
    drop: Values = ()
    simulated: bool = False

    def offers(self, name: str) -> bool:
        """Whether the lists of predictors and of dropped columns let this column be a predictor."""
        is_listed = not self.predictors or name in (*self.predictors, self.moment)
        if (source := self.source_of(name)) and name not in self.predictors:
            is_listed = self.offers(source)
        return name not in self.drop and is_listed


class UseSettings(Record):
    population: str | None = None
    moment: str | None = None
    horizon: str | None = None


class ModelSettings(Record):
    """A table such as `[models.score]` holds that estimator's keywords."""

    model_config = ConfigDict(extra="allow")

    run: ModelKeys = DEFAULT_MODELS
    deliver: ModelKey = "score"
    save: ModelKeys = ()  # others to keep, in models/

    @model_validator(mode="after")
    def _tables_of_models(self) -> Self:
        for key, table in (self.model_extra or {}).items():
            if key not in MODELS or not isinstance(table, dict):
                known = ["run", "deliver", "save", *MODELS]
                raise ValueError(f'there is no setting "{key}". {suggestion(key, known)}')
        if not isinstance(self.start_from, str | None):
            raise ValueError(
                FileWords(
                    'give start_from as text, as in start_from = "MELD".',
                    "name the score to start from.",
                )
            )
        return self

    @property
    def start_from(self) -> str | None:
        """The existing score to which the card adds its rules."""
        return self.options("score").get("start_from")

    @property
    def keys(self) -> tuple[str, ...]:
        """Those to run, the delivered one first."""
        return tuple(dict.fromkeys((self.deliver, *self.run, *self.save)))

    def options(self, key: str) -> dict[str, Any]:
        return (self.model_extra or {}).get(key, {})


class ValidationSettings(Record):
    folds: int = Field(5, ge=2, le=20)
    repeats: int | None = Field(None, ge=1, le=100)  # by default, as the cohort's size suits
    censoring: Method = "predictors"  # what the weights for censoring may depend on

    def repeats_for(self, rows: int) -> int:
        return self.repeats or (5 if rows <= REPEATED_UP_TO else 1)


class Settings(Record):
    format: Format = FORMAT
    title: str | None = None
    recipe: str | None = None
    seed: Seed = 0
    effort: Literal["default", "paper"] = "default"
    suppress_below: SmallestGroup = FEWEST
    data: DataSettings = DataSettings()
    outcome: WholeOutcome
    follow_up: FollowUpSettings | None = None
    use: UseSettings = UseSettings()
    derived: dict[str, str] = Field(default_factory=dict)  # name: formula
    filters: dict[str, str] = Field(default_factory=dict)  # label: the condition for staying in
    beat: dict[str, str] = Field(default_factory=dict)  # label: an existing score's formula
    prepare: Preparation = Preparation()
    models: ModelSettings = Field(ModelSettings(), validate_default=True)
    validation: ValidationSettings = ValidationSettings()
    threshold: ThresholdPolicy = YOUDEN
    groups: GroupSettings = GroupSettings()
    analyses: dict[str, Any] = Field(default_factory=dict)  # checked by `analyses.catalogue`
    columns: dict[str, ColumnSettings] = Field(default_factory=dict)
    edits: Annotated[list[CardEdit], AfterValidator(in_rounds)] = Field(default_factory=list)

    @field_validator("models")
    @classmethod
    def _usual_comparators(cls, asked: ModelSettings, info: ValidationInfo) -> ModelSettings:
        """They follow the outcome. `run` stays unset, so that they follow a change of it too."""
        outcome = info.data.get("outcome")
        if "run" in asked.model_fields_set or not outcome:
            return asked
        usual = ("score", *JOINT_MODELS[outcome.joint]) if outcome.joint else DEFAULT_MODELS
        content: dict[str, Any] = asked.model_dump() | {"run": usual}
        return ModelSettings.model_construct(set(asked.model_fields_set), **content)

    @model_validator(mode="after")
    def _whole_moments(self) -> Self:
        if self.outcome.time_from == "index" and not (self.data.moment and self.outcome.time):
            raise ValueError(
                FileWords(
                    "time_from needs a time under [outcome], and the column of each row's moment, "
                    'as moment = "..." under [data].',
                    "follow-up from the start needs a time, and the column of each row's moment.",
                )
            )
        if self.data.moment and self.data.rows not in (None, "all"):
            raise ValueError(
                FileWords(
                    "under [data], moment makes every row count. Remove it, or rows.",
                    "a score at each moment uses every row, and not only a patient's first.",
                )
            )
        if self.data.moment and self.data.summarises:
            raise ValueError(
                FileWords(
                    "under [data], moment makes every row count, and take and until make one row a "
                    "patient. Remove one or the other.",
                    "a score at each moment uses every row, so the rows cannot also be summarised.",
                )
            )
        if self.data.moment and self.follow_up:
            raise ValueError(
                FileWords(
                    "[follow_up] cannot go with a moment, since it would count a patient again at "
                    "each. Describe it in a study of the first moment.",
                    "further survival cannot be described for a score at each moment, since it "
                    "would count a patient again at each.",
                )
            )
        return self

    def options(self, key: str) -> dict[str, Any]:
        """The table `[analyses.KEY]`, as it was written."""
        asked = self.analyses.get(key)
        return asked if isinstance(asked, dict) else {}

    def column(self, name: str) -> ColumnSettings:
        own = self.columns.get(name) or ColumnSettings()
        is_moment = name == self.data.moment  # which is known, and is no leak or identifier
        return own.model_copy(update={"known_at_prediction": True}) if is_moment else own

    def missing_words(self, name: str) -> tuple[str, ...]:
        """What stands for a blank in a column: its own words, and the table's that are no level."""
        own = self.column(name)
        return (*own.missing, *(word for word in self.data.missing if not own.is_level(word)))

    def scores_blank(self, name: str) -> bool:
        """Whether models may learn from this column's being blank."""
        own = self.column(name).blank
        return own == "scored" if own else self.prepare.scores_blank(name)

    def updated(self, changes: dict[str, Any], source: str = "The options") -> "Settings":
        """A copy with nested `changes` laid over it."""
        return Settings.checked(merged(self.model_dump(exclude_unset=True), changes), source)


def section(content: dict[str, Any], key: str) -> dict[str, Any]:
    """A table of settings not yet checked. Empty if it is absent, or the check will refuse it."""
    found = content.get(key)
    return found if isinstance(found, dict) else {}


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` over `base`, section by section. None changes nothing."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict):
            table = merged(section(base, key), value)
            if table or not value:
                result[key] = table
        elif value is not None:
            result[key] = value
    return result
