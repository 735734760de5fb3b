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
    """A condition for an event that ends follow-up and rules out the event of interest, such as
    `"status == 2"`. Several are given as a table of labels and conditions, such as `{ transplant =
    "status == 1", removal = "status == 3" }`, and no row may meet two. Models treat them as one,
    and the report gives the incidence of each. A risk is then a cumulative incidence: the chance of
    the event before any competing one.
    """
    competing_label: str | None = None
    """What the report calls the competing event, where there is a single condition."""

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
    """What is to be predicted. An outcome takes one of these forms.

    | Form | Keys |
    | --- | --- |
    | Yes or no, from a column | `column`, and `event` unless its values show which that is |
    | Yes or no, from a condition | `expression` |
    | An event within a time | `time`, `horizon`, and a column or a condition for the event |
    | Grades | `column` and `grades` |

    A study needs at least 10 patients with the event and 10 without, or two of each for every fold
    if that is more. A row whose outcome or time is blank is left out and counted, and an unreadable
    cell there stops the study. The columns that define the outcome are not predictors.
    """

    column: str | None = None
    """The column that holds the outcome. Unless it holds grades, it may have up to 10 values."""
    expression: str | None = None
    """A condition that holds for the rows with the event, such as `"blood_loss / weight >= 80"`. It
    takes the place of `column` and `event`.
    """
    event: Value | None = None
    """The value of `column` that is the event, as its code or its label. With a `time` and no
    `column`, it is a condition instead, such as `"status == 2"`.
    """
    time: str | None = None
    """A column or formula for the time to the event or to the end of follow-up, such as
    `"coalesce(died_on, last_seen) - listed_on"`. A patient whose follow-up ends before the horizon
    with no event is censored.
    """
    time_from: Literal["moment", "index"] | None = None
    """With `moment` under `[data]`: whether `time` runs from the `"index"` event or from each row's
    own `"moment"`. It is needed only where the table does not show which. The moment is subtracted
    from a time since the index, so the two must have one unit.
    """
    horizon: Annotated[Horizon | Horizons | None, WrapValidator(_each_once)] = None
    """The time within which the event is counted, in the unit of `time`. An event at the horizon
    itself counts. A list of up to 12 times, such as `[365, 1826]`, gives one card with a risk for
    each. If anybody was censored earlier, a horizon needs 20 patients who are still at risk then.
    Pages give it in years or months where it is those to the day, so 1826 days reads "5 years".
    """
    grades: Grades | None = None
    """The 3 to 12 grades of `column`, from the mildest. A list inside the list merges grades, as in
    `["0", "I", "II", ["III", "IV"]]`. The card gives the risk of each grade or worse. `"IIIa"` also
    matches `3a` and `Grade IIIA`, and `"III"` takes in IIIa and IIIb unless they are listed. Any
    other value stops the study. Grades cannot go with a `time` or a `prevalence`.
    """
    main: Value | None = None
    """The horizon, or the grade or worse, that the threshold, the risk groups and the further
    analyses are for. By default it is the middle one.
    """
    time_unit: str = "days"
    """The unit of `time` and `horizon`, such as `"hours"`, `"days"`, `"weeks"`, `"months"` or
    `"years"`. If it is not set, the check takes it from the table, or asks.
    """
    label: str | None = None
    """What the report calls the event. It should read well after "Risk of". By default it comes
    from the column's label or name.
    """
    prevalence: float | None = Field(None, gt=0, lt=1)
    """For a case-control sample: the share with the event in the population that was sampled.
    Risks, predictive values, net benefit and thresholds then follow it. It cannot go with a `time`.
    """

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
    """A further time to an event, such as the graft's survival, for the report to describe.

    It is not predicted, and so has no horizon. Its columns are not predictors.
    """

    time: str
    """A column or formula for the time to the event or to the end of follow-up."""
    event: str
    """A condition that holds for the rows with the event, such as `"graft_lost == 1"`."""
    time_unit: str = "days"
    """The unit of `time`. If it is not set, the check takes it from the table, or asks."""
    label: str | None = None
    """What the report calls the event, such as `"graft loss"`."""
