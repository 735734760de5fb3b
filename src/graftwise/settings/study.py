"""Everything that defines a study: the content of a study file."""

import os
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_validator,
)

from graftwise._records import FORMAT, Format, Record
from graftwise._words import plain
from graftwise.errors import FileWords, listing, suggestion
from graftwise.prepare.preparation import Preparation
from graftwise.privacy import FEWEST
from graftwise.settings.catalogue import DEFAULT_MODELS, JOINT_MODELS, MODELS
from graftwise.settings.edits import CardEdit, in_rounds
from graftwise.settings.grades import Grades, place_of
from graftwise.settings.groups import GroupSettings
from graftwise.settings.repeated_rows import RowRule
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.stats.censoring import Method
from graftwise.tables.levels import match_level
from graftwise.tables.settings import CellSettings, FileSettings, Value, Values, as_list

START_FROM = ("models", "score", "start_from")
MOST_HORIZONS = 12
REPEATED_UP_TO = 2000  # rows; above it, one repeat is as precise as five are below


def _ascending(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError(
            FileWords(
                "give the lower limit first, as in [0.2, 1.2].", "give the lower limit first."
            )
        )
    return limits


def _all_or_list(value: Any) -> Any:
    return value if value == "all" else as_list(value)


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _each_once(given: Any, checked: Callable[[Any], Any]) -> Any:
    """A union's own message would say only that a list is no number."""
    try:
        horizons = checked(given)
    except ValueError:
        if not isinstance(given, list | tuple):
            raise
        raise ValueError(
            FileWords(
                f"list from 1 to {MOST_HORIZONS} times above 0, as in [365, 1826].",
                f"give from 1 to {MOST_HORIZONS} times above 0.",
            )
        ) from None
    if twice := [own for own in as_list(horizons) if as_list(horizons).count(own) > 1]:
        raise ValueError(f"{plain(twice[0])} is listed twice. List each once.")
    return horizons


def _model_key(key: str) -> str:
    if key not in MODELS:
        raise ValueError(f'there is no model "{key}". {suggestion(key, MODELS)}')
    return key


ModelKey = Annotated[str, AfterValidator(_model_key)]
ModelKeys = Annotated[tuple[ModelKey, ...], BeforeValidator(as_list)]
Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Step = Annotated[float, Field(gt=0)] | Literal["doubling"]  # that a number's ratio is given for
Horizon = Annotated[float, Field(gt=0)]
Horizons = Annotated[tuple[Horizon, ...], Field(min_length=1, max_length=MOST_HORIZONS)]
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


def _conditions(given: Any) -> Any:
    table = isinstance(given, dict) and given
    named = table and all(isinstance(own, str) and own.strip() for own in (*table, *table.values()))
    if not (named or isinstance(given, str | None)):
        raise ValueError(
            FileWords(
                "give a condition, or a label and a condition for each of several events, as in "
                '{ transplant = "status == 1", removal = "status == 3" }.',
                "give each competing event a name and a condition.",
            )
        )
    return given


class _Competing(Record):
    """What can end follow-up before the event: one condition, or several, each under its label."""

    competing: Annotated[str | dict[str, str] | None, BeforeValidator(_conditions)] = None
    competing_label: str | None = None  # of a single condition

    @property
    def competing_events(self) -> dict[str, str]:
        """Each one's condition, by its label."""
        if isinstance(self.competing, dict):
            return self.competing
        return {self.competing_label or self.competing: self.competing} if self.competing else {}

    @property
    def competing_name(self) -> str | None:
        """What they are called together, as the models see them. None if that was not given."""
        several = isinstance(self.competing, dict)
        return " or ".join(self.competing_events) if several else self.competing_label


class OutcomeSettings(_Competing):
    """The `[outcome]` table. A study's must be whole; a mapping or a model may give only part."""

    column: str | None = None
    expression: str | None = None
    event: Value | None = None  # the column's value; with `time` and no column, a condition
    time: str | None = None
    time_from: Literal["moment", "index"] | None = None  # with `[data] moment`: where it starts
    horizon: Annotated[Horizon | Horizons | None, WrapValidator(_each_once)] = None
    grades: Grades | None = None
    main: Value | None = None  # the horizon or grade that the threshold and groups are for
    time_unit: str = "days"
    label: str | None = None
    prevalence: float | None = Field(None, gt=0, lt=1)  # behind a case-control sample

    @field_validator("main")
    @classmethod
    def _among_the_targets(cls, main: str | None, info: ValidationInfo) -> str | None:
        grades, horizons = info.data.get("grades"), as_list(info.data.get("horizon"))
        if main is not None and grades and not place_of(main, grades):
            worse = listing((grade[0] for grade in grades[1:]), 12)
            raise ValueError(f'"{main}" is not a grade above the mildest. Choose from {worse}.')
        if main is not None and horizons and match_level(main, map(plain, horizons)) is None:
            listed = ", ".join(map(plain, horizons))
            raise ValueError(f"{main} is not one of the horizons. Choose from {listed}.")
        return main

    @property
    def main_grade(self) -> int:
        """The place of the grade that the main target starts at: by default, the middle one."""
        grades = self.grades or ()
        return (self.main and place_of(self.main, grades)) or len(grades) // 2

    @property
    def horizons(self) -> tuple[float, ...]:
        """The main one first, and then the rest in order. By default it is the middle one."""
        listed = sorted({*as_list(self.horizon or ())})
        if not listed:
            return ()
        named = match_level(self.main, map(plain, listed))
        main = float(named) if named else listed[len(listed) // 2]
        return (main, *(own for own in listed if own != main))

    @property
    def main_horizon(self) -> float | None:
        return next(iter(self.horizons), None)

    @property
    def joint(self) -> Literal["horizons", "grades"] | None:
        """What one model is to learn all of, if there is more than one question to answer."""
        if self.grades:
            return "grades"
        return "horizons" if isinstance(self.horizon, tuple) else None

    @property
    def condition(self) -> str | None:
        return self.expression or (self.event if self.time and not self.column else None)


# What cannot go with grades, and why.
_NOT_WITH_GRADES = {
    "expression": "they are a column's values. Make that column under [derived]",
    "event": "each grade or worse is one. Name the main one with main = ...",
    "time": "a grade is the worst that a patient reached, at no stated time. Remove one of the two",
    "prevalence": "it would not say how common each grade is. Remove one of the two",
}


def _whole_outcome(own: OutcomeSettings) -> OutcomeSettings:
    for key, why in _NOT_WITH_GRADES.items() if own.grades else ():
        if getattr(own, key) is not None:
            raise ValueError(
                FileWords(
                    f"{key} cannot go with grades, since {why}.",
                    f"grades are the values of one column, and take no {key}.",
                )
            )
    if own.main is not None and not (own.grades or own.horizon):
        raise ValueError(
            FileWords(
                "main picks one of several horizons or grades. List those, or remove it.",
                "a main horizon or grade needs several to be picked from.",
            )
        )
    if own.expression and (own.column or own.event):
        raise ValueError(
            FileWords(
                "give an expression, or a column and its event, but not both.",
                "give a condition, or a column and its event, but not both.",
            )
        )
    if not (own.column or own.condition):
        raise ValueError(
            FileWords(
                "give a column, an expression, or a time, an event and a horizon.",
                "choose what is to be predicted.",
            )
        )
    if (own.time is None) != (own.horizon is None) or (own.competing and not own.time):
        raise ValueError(
            FileWords(
                "an outcome over time needs both time = ... and horizon = ....",
                "an outcome over time needs both a follow-up time and a horizon.",
            )
        )
    if own.prevalence and own.time:
        raise ValueError(
            "a prevalence cannot go with a follow-up time, since a case-control sample does "
            "not show how its population was censored. Remove one of the two."
        )
    return own


class FollowUpSettings(_Competing):
    """Survival to describe, such as the graft's. It is not predicted, and so has no horizon."""

    time: str
    event: str
    time_unit: str = "days"
    label: str | None = None


class UseSettings(Record):
    population: str | None = None
    moment: str | None = None
    horizon: str | None = None


class ColumnMeaning(Record):
    """What a column measures, as a study or a typed-in model declares it."""

    label: str | None = None
    analyte: str | Literal[False] | None = None  # by default, told from the name
    plausible: Range | None = None
    cut_points: Annotated[tuple[float, ...], BeforeValidator(as_list)] = ()


class ColumnSettings(ColumnMeaning, CellSettings):
    """A study's `[columns.NAME]`: how to read it, what it measures, and how models may use it."""

    reference: Range | None = None
    direction: Literal["up", "down"] | None = None
    required: bool = False
    blank: Literal["range", "scored"] | None = None  # by default, as `[prepare] scored_blanks` says
    known_at_prediction: bool | None = None
    per: Step | None = None
    # Values that stand, though they look like codes for a blank or are impossible.
    real_values: Annotated[tuple[float, ...] | Literal["all"], BeforeValidator(_all_or_list)] = ()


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
    outcome: Annotated[OutcomeSettings, AfterValidator(_whole_outcome)]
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
                    "as "
                    'moment = "..." under [data].',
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
