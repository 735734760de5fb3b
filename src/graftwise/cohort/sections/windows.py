"""The spans of time in which results and events are summarised."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from graftwise._records import Record
from graftwise.cohort.sections.events import CodeQuery
from graftwise.cohort.sections.tables import MOST_DAYS
from graftwise.tables.settings import Values, as_list

WindowSummary = Literal[
    "nearest", "first", "last", "min", "max", "mean", "count", "change", "slope"
]
CodeSummary = Literal["any", "count", "running"]
INDEX = "index"  # as the value of `since` or `around`, unless a table of events has that name


class TimeSpan(Record):
    """A span of time that never passes the moment.

    It reaches `days` back from the moment; or runs to the moment `since` the index or an event; or
    lies `around` one of those.
    """

    days: float | None = Field(None, ge=0, le=MOST_DAYS)
    """How many days the window reaches back from the moment, or from `around`. Six hours is `0.25`.
    If no span is given, it is 2 days for tests, and all earlier time for codes. A window includes
    both its ends."""
    days_after: float = Field(0, ge=0, le=MOST_DAYS)
    """How many days it reaches forward from `around`. It never passes the moment."""
    around: str | None = None
    """What the window lies around: `"index"`, or the name of a table of events. That stands for the
    start of its latest event that has begun and not ended."""
    since: str | None = None
    """In place of `days`, where the window starts: `"index"`, or a table of events as for `around`.
    A result that has only a date is placed at that day's midnight, so it falls before an index
    event later that day."""

    @model_validator(mode="after")
    def _never_after_the_moment(self) -> Self:
        if self.days_after and not self.around:
            raise ValueError("nothing after the origin is used. days_after needs around = EVENT.")
        if self.since and (self.around or self.days is not None):
            raise ValueError(
                "since says where the window starts, so it goes with neither days nor around. To "
                f'start earlier, use around = "{self.since}" with days and days_after.'
            )
        return self


class Window(TimeSpan):
    """A span of time in which each test is summarised. A window called `week` gives columns such as
    `crp_week_max`. If it leaves every test blank for every row, the run stops and says why.

    ```toml
    [windows.week]
    days = 7
    take = ["max", "slope"]
    tests = ["crp"]
    ```
    """

    take: Annotated[tuple[WindowSummary, ...], BeforeValidator(as_list)] = ("nearest",)
    """The summaries to make. An empty list gives no columns.

    | Summary | Value | With a bound |
    | --- | --- | --- |
    | `nearest` | The result nearest to the moment, or to `around`. | It stays `<20`. |
    | `first`, `last` | By the time of collection. | It stays `<20`. |
    | `min`, `max` | The lowest and highest of all reports. | The lowest of `<5` and 3 is `<=3`. |
    | `mean` | It is not weighted by time. | The mean of `<20` and 50 is `<35`. |
    | `count` | How many different times have a result, or 0. | It counts. |
    | `change` | The last minus the first. It needs two times. | From `<5` to 100 is `>95`. |
    | `slope` | That of the least-squares line, per day. | `<20`, and 50 a day later, give `>30`. |

    Where bounds pull both ways, as in a change from `<5` to `<5`, the summary is blank. Of two
    results collected together, the later report stands, and then the higher. A count, change or
    slope is not a level of the analyte, so it has no usual range and no published score reads it.
    """
    tests: Values = ()
    """The tests to summarise, if not all of them."""
    slope_points: int = Field(2, ge=2)
    """The fewest different times from which to make a slope. Two results that are minutes apart can
    give a very steep one."""

    @property
    def days_before(self) -> float:
        return 2 if self.days is None else self.days


class FeatureSection(Window):
    """The main window, whose columns bear the test's own name, such as `crp` and `crp_max`."""

    daily: Annotated[int, BeforeValidator(lambda v: 7 if v is True else v)] = Field(0, ge=0, le=31)
    """The number of days for which to add columns such as `crp_day1`. Each has the last result in
    24 hours, counting back from the moment. `true` means 7."""
    colonisation_days: float = Field(30, gt=0, le=MOST_DAYS)
    """How many days of cultures show Candida colonisation. A site is yes if it grew Candida, no if
    it was cultured and did not, and otherwise blank. An unnamed yeast leaves it blank.
    `colonisation` is yes if any site is, and `colonisation_multifocal` if two are. Each is no only
    if some site is no, and no unnamed yeast could change that."""


class CodeFeature(CodeQuery, TimeSpan):
    """A column that says whether, or how often, something was recorded by the moment. An event that
    has an end counts if any of it lies in the window.

    ```toml
    [codes]
    diabetes = { in = "diagnoses", codes = ["E10*", "E11*"] }
    antibiotic = { in = "drugs", codes = ["J01*"], days = 7, take = ["any", "running"] }
    admissions = { in = "admissions", days = 365, take = "count" }
    ```
    """

    take: Annotated[tuple[CodeSummary, ...], BeforeValidator(as_list)] = Field(
        ("any",), min_length=1
    )
    """`any` gives yes or no. `count` gives the number of different times at which such events
    began. `running` says whether one had not ended by the moment. With several, the columns are
    such as `antibiotic` and `antibiotic_running`."""
    label: str | None = None
    """Its name in reports."""
