"""What intake decides about a table, as records. `sentences` puts them into words."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from graftwise.errors import Setting

EVENT = ("outcome", "event")
PATIENT = ("data", "patient")
DROP = ("data", "drop")


class Kind(Enum):
    """What was decided. A comment names the evidence that goes with a kind."""

    # A column is no predictor, by what the study says of it.
    OUTCOME = auto()
    DEFINES_OUTCOME = auto()
    KNOWN_LATER = auto()
    DERIVED_FROM_LATER = auto()  # value: the column that is known later
    DROPPED = auto()
    NOT_LISTED = auto()
    # A column is no predictor, by what the data dictionary says of it.
    BOOKKEEPING = auto()
    RECORDED_WITH_LATER = auto()  # value: the column that is known later
    # A column has another role.
    MARKER = auto()
    TIMES_ROWS = auto()
    CENTRE = auto()  # others: how the table shows it, if the study does not say so
    # A column is no predictor, by its name or its values.
    IDENTIFIER = auto()
    TEXT = auto()
    DATES = auto()
    EMPTY = auto()
    CONSTANT = auto()
    ONLY_BLANKS_VARY = auto()
    NO_COMMON_VALUES = auto()  # count: the patients who must share a value
    FOLLOW_UP_LENGTH = auto()  # value: what shows it
    LEAK = auto()  # value: what shows it; auc, or count: the patients with the telling value
    # A column is used, but is in doubt.
    IMPLAUSIBLE_VALUES = auto()  # count
    WRONG_UNIT = auto()  # value: the unit that fits; others: the one stated
    # What a column's numbers mean.
    MISSING_CODES = auto()  # others: the codes; count; limits, if the codes lie outside them
    IMPOSSIBLE_VALUES = auto()  # count, limits
    CODES = auto()
    CONVERTED = auto()  # value: the unit now; others: the second unit, and which had it; count
    # A column's unit. One that is only likely is never applied.
    STATED_UNIT = auto()  # value
    LIKELY_UNIT = auto()  # value; others: those that fit as well
    # The event. `others` are the column's other values, and `count` is of those too rare to name.
    EVENT_VALUE = auto()  # value, others, count
    EVENT_OR_CENSORED = auto()  # value, others, count
    EVENT_CONDITION = auto()  # value: the condition
    GRADES = auto()  # others: each, from the mildest
    TIME_UNIT = auto()  # value; others: how the table shows it
    TIME_FROM_INDEX = auto()  # value: the follow-up time; others: the moment's column
    # Which rows are one patient.
    GROUPED = auto()  # count: identifiers; total: rows
    SIMILAR = auto()  # count: the rows that agree with another beyond chance
    FILLED_DOWN = auto()  # count
    # Rows are left out. `count` is of those that leave, and `total` of those that stay.
    FAILED_FILTER = auto()  # value: its label
    BLANK_FOR_FILTER = auto()  # value: its label
    TOO_MANY_BLANKS = auto()  # value: the most allowed, as a percentage
    LATER_ROWS = auto()
    GATHERED_ROWS = auto()
    EVENT_BY_MOMENT = auto()
    NOT_FOLLOWED_AT_MOMENT = auto()
    LEFT_BY_MOMENT = auto()
    NO_START = auto()
    MISSED_VISIT = auto()
    NOTHING_IN_TIME = auto()
    NO_MOMENT = auto()
    ENDED_BY_MOMENT = auto()
    NO_OUTCOME = auto()
    NO_OUTCOME_OR_TIME = auto()
    NO_PREDICTORS = auto()
    NO_EXACT_RISK = auto()


LEAKS = (Kind.LEAK, Kind.FOLLOW_UP_LENGTH)  # why a column that flatters the figures is left out


@dataclass(frozen=True)
class TableEvidence:
    """What was seen in the table. `Kind` says which fields a decision fills."""

    value: str = ""
    others: tuple[str, ...] = ()
    count: int = 0
    total: int = 0
    row: int = 0  # the first, as the file numbers it
    auc: float = 0.5  # of the column alone
    limits: tuple[float, float] = (0, 0)


@dataclass(frozen=True)
class Decision:
    """One thing that intake settled, why, and how the user can have it otherwise."""

    kind: Kind
    """What was decided, as a member of an enumeration, such as `Kind.LEAK`."""
    column: str | None = None
    """The column that it concerns, if any."""
    evidence: TableEvidence = TableEvidence()
    """What was seen in the table, such as a `value`, a `count` or an `auc`."""
    setting: Setting | None = None
    """The setting that overrules it, with the value to give if that is known."""


def column_setting(name: str, key: str, value: object = None) -> Setting:
    return Setting(("columns", name, key), value)


def keeping(name: str) -> Setting:
    """The setting by which a study vouches for a column as a predictor."""
    return column_setting(name, "known_at_prediction", True)


def unless_kept(kind: Kind, names: Iterable[str]) -> dict[str, Decision]:
    """Leave these columns out, unless the study vouches for them."""
    return {name: Decision(kind, name, setting=keeping(name)) for name in names}
