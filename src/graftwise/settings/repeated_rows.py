"""How a patient's rows become one: the keys that a study, a mapping and a model file share."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from graftwise._records import Record
from graftwise.errors import FileWords
from graftwise.tables.durations import length_in_days
from graftwise.tables.settings import Value, Values, as_list

Summary = Literal["first", "last", "min", "max", "mean", "count", "change", "slope"]
TimeUnit = Literal["hours", "days", "weeks", "months", "years"]
# These are values of the column itself, in its unit and with its meaning.
LEVELS: tuple[Summary, ...] = ("first", "last", "min", "max", "mean")
_WORDS = {
    "first": "First {}",
    "last": "Last {}",
    "min": "Lowest {}",
    "max": "Highest {}",
    "mean": "Mean {}",
    "count": "Number of {} results",
    "change": "Change in {}",
    "slope": "Daily slope of {}",
}


class RowRule(Record):
    """Which of a patient's rows count, and what is taken from them."""

    patient: str | None = None
    """The column that identifies the patient. Rows that share a value are held out together. By
    default the check looks for an identifier that repeats.
    """
    rows: Literal["first", "all"] | None = None
    """Which rows to use as they stand. `"first"` takes each patient's first row, and `"all"` takes
    every row that has an outcome. It cannot go with `until` or `take`.
    """
    order: Values = ()
    """The column of each row's date, time or visit. With a list, a row's time is in the first of
    them that it fills. By default it is the column that looks most like a time, or else the order
    of the file.
    """
    order_unit: TimeUnit | None = None
    """The unit of an `order` that holds numbers, if its heading does not name one."""
    start: str | None = None
    """The column of each patient's start, such as the admission. By default, dates count from the
    patient's first row, and numbers from 0. If rows have dates and the outcome has a `time`, the
    start must be named. It may be the `order` column itself.
    """
    until: Value | None = None
    """The moment at which the score is used. It is a length of time from the start, such as `"24
    hours"`, or the name of a visit or a REDCap event. Each patient gets one row, made from what was
    known by then.
    """
    take: Annotated[tuple[Summary, ...], BeforeValidator(as_list)] = ()
    """The summaries to take of each number that changes. By default it is `"last"`. Without
    `until`, only `"first"` is allowed, and it takes each first value however late that came.
    """
    left: Values = ()
    """The columns of the times at which a patient had the event, died or left. Patients who had
    gone by the moment are left out, and no later value is used.
    """

    @model_validator(mode="after")
    def _has_a_moment(self) -> Self:
        if self.rows and self.summarises:
            raise ValueError(
                FileWords(
                    f'rows = "{self.rows}" uses rows as they are, so it goes with neither take nor '
                    "until. Remove it, or them.",
                    "rows that are used as they are can have no summary and no moment of use.",
                )
            )
        if not self.until and (late := [how for how in self.take if how != "first"]):
            raise ValueError(
                FileWords(
                    f'take = "{late[0]}" would use values up to the very end of a stay. Say when '
                    f'the score is to be used, as in until = "24 hours".',
                    "that summary would use values up to the very end of a stay. Say when the "
                    "score is to be used.",
                )
            )
        if self.until and self.until[0] == "-":
            raise ValueError(
                FileWords(
                    "until cannot be before the start.",
                    "the moment of use cannot be before the start.",
                )
            )
        return self

    @property
    def summarises(self) -> bool:
        return bool(self.take or self.until)

    @property
    def timing(self) -> tuple[str, ...]:
        """The columns that place rows in time."""
        return (*self.order, *filter(None, [self.start]), *self.left)

    @property
    def days(self) -> float | None:
        """From the start to the moment, unless that is a visit."""
        return length_in_days(self.until) if self.until else None

    @property
    def main(self) -> Summary:
        """The summary that keeps a column's own name."""
        return next((how for how in self.take if how in LEVELS), "last")

    def further(self, name: str) -> dict[str, Summary]:
        """The other summaries of a number, by the names of their columns."""
        return {f"{name}_{how}": how for how in self.take if how != self.main}

    def source_of(self, name: str) -> str | None:
        """The column of which this would be a further summary."""
        source = name.rpartition("_")[0]
        return source if name in self.further(source) else None

    @property
    def window(self) -> str:
        """Such as "in the first 24 hours"."""
        if not self.until:
            return ""
        if self.days is None:
            return f"by {_visit_words(self.until)}"
        return f"in the first {self.until.removeprefix('1 ')}" if self.days else "at the start"

    @property
    def moment_of_use(self) -> str:
        if not self.summarises:
            return "At the patient's first record"
        if not self.until:
            return (
                "Once the first results are in: each is the patient's first, however late it came"
            )
        if self.days is None:
            return f"At {_visit_words(self.until)}"
        if self.start and self.start not in self.order:
            return f"{self.until} after {self.start}"
        return f"{self.until} after {'the start' if self.order_unit else 'the first record'}"

    def worded(self, how: Summary, label: str) -> str:
        """``worded("max", "lactate")`` may be "Highest lactate in the first 24 hours"."""
        if _WORDS[how].split()[0].casefold() == label.split(" ")[0].casefold():
            return label[:1].upper() + label[1:]  # the study's own label says it
        return f"{_WORDS[how].format(label)} {self.window}".strip()


def _visit_words(visit: str) -> str:
    """Without what REDCap adds to the name of an event."""
    words = visit.removesuffix("_arm_1").replace("_", " ")
    return f"visit {words}" if words.isdigit() else words
