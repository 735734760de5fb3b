"""The `[outcome]` and `[follow_up]` tables of a study file."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    WrapValidator,
    field_validator,
)

from graftwise._records import Record
from graftwise._words import plain
from graftwise.errors import FileWords, listing
from graftwise.settings.grades import Grades, place_of
from graftwise.tables.levels import match_level
from graftwise.tables.settings import Value, as_list

MOST_HORIZONS = 12
Horizon = Annotated[float, Field(gt=0)]
Horizons = Annotated[tuple[Horizon, ...], Field(min_length=1, max_length=MOST_HORIZONS)]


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


WholeOutcome = Annotated[OutcomeSettings, AfterValidator(_whole_outcome)]


class FollowUpSettings(_Competing):
    """Survival to describe, such as the graft's. It is not predicted, and so has no horizon."""

    time: str
    event: str
    time_unit: str = "days"
    label: str | None = None
