"""Turn what the caller passed into checked arrays.

Each public function of the package checks its input here, computes on plain arrays, and returns a
frozen record. `influence` is the unchecked layer that resampling uses, `newton` fits every
likelihood, and `performance` and `claims` hold the figures as they are stored.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.stats.ties import tied

MOST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class CheckedRows:
    """The rows of positive weight. Weights average 1; `kept` marks these rows in the input."""

    y: Floats
    weight: Floats
    groups: Ints | None
    kept: Bools

    @property
    def units(self) -> int:
        """How many independent patients there are."""
        return len(self.y) if self.groups is None else int(self.groups.max()) + 1

    def score(self, values: ArrayLike, name: str = "risk") -> Floats:
        return numbers(values, name, len(self.kept))[self.kept]

    def risk(self, values: ArrayLike) -> Floats:
        return probabilities(values, "risk", len(self.kept))[self.kept]


def sample(
    y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
) -> CheckedRows:
    outcome = numbers(y, "y")
    rows = len(outcome)
    refuse((outcome != 0) & (outcome != 1), outcome, "y", "Code events as 1 and the rest as 0.")
    weight = np.ones(rows)
    if sample_weight is not None:
        weight = numbers(sample_weight, "sample_weight", rows)
        refuse(weight < 0, weight, "sample_weight", "Weights must be 0 or more.")
    kept = weight > 0
    outcome, weight = outcome[kept], weight[kept]
    if not 0 < (events := int(outcome.sum())) < len(outcome):
        raise InputError(
            f"y has {events} events and {len(outcome) - events} "
            f"non-events{'' if kept.all() else ' with a weight above 0'}.",
            "Give rows of both classes.",
        )
    weight = weight / weight.max()
    return CheckedRows(outcome, weight / weight.mean(), group_codes(groups, kept), kept)


def numbers(
    values: ArrayLike, name: str, rows: int | None = None, *, allow_nan: bool = False
) -> Floats:
    try:
        array = np.atleast_1d(np.asarray(values, dtype=float))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} cannot be read as numbers ({error}).", "Give numbers only, with none missing."
        ) from error
    _one_column(array.shape, name, rows)
    unusable = np.isinf(array) if allow_nan else ~np.isfinite(array)
    refuse(unusable, array, name, "Fill in or leave out missing and infinite values.")
    return array


def probabilities(values: ArrayLike, name: str, rows: int | None = None) -> Floats:
    array = numbers(values, name, rows)
    mend = "Give probabilities from 0 to 1, not percentages or points."
    refuse((array < 0) | (array > 1), array, name, mend)
    return array


def single(value: ArrayLike, name: str) -> float:
    if len(array := numbers(value, name)) != 1:
        raise InputError(f"{name} has {len(array)} values.", "Give a single number.")
    return float(array[0])


def probability(value: ArrayLike, name: str) -> float:
    return single(probabilities(value, name), name)


def share(value: ArrayLike, name: str) -> float:
    """A single number strictly between 0 and 1."""
    if not 0 < (number := single(value, name)) < 1:
        raise InputError(f"{name} is {number:g}.", "Give a share above 0 and below 1.")
    return number


def matrix(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} cannot be read as a table of numbers ({error}).", "Give rows of equal length."
        ) from error
    if array.ndim != 2 or not array.size:
        raise InputError(f"{name} has shape {array.shape}.", "Give a table, as a list of rows.")
    return numbers(array.ravel(), name).reshape(array.shape)


def follow_up(time: ArrayLike, status: ArrayLike, competing: bool = True) -> tuple[Floats, Floats]:
    """Times, and how each ended: 0 censored, 1 the event, 2 or more a competing event."""
    times = tied(numbers(time, "time"))
    if not len(times):
        raise InputError("time is empty.", "Give at least one row.")
    refuse(times < 0, times, "time", "Follow-up cannot be negative: check the order of the dates.")
    name = "status" if competing else "event"
    ended = numbers(status, name, len(times))
    if competing:
        mend = "Code censoring as 0, the event as 1 and competing events as 2, 3 and so on."
        refuse((ended < 0) | (ended % 1 != 0), ended, name, mend)
    else:
        mend = "Code censoring as 0 and the event as 1."
        refuse((ended != 0) & (ended != 1), ended, name, mend)
    return times, ended


def one_cause(time: ArrayLike, status: ArrayLike, cause: int) -> tuple[Floats, Floats]:
    """As `follow_up`, with `cause` as the event, 1, and every other event as 2."""
    if (code := single(cause, "cause")) < 1 or code % 1:
        raise InputError(f"cause is {cause}.", "Give an event's status: 1, 2, 3 and so on.")
    times, ended = follow_up(time, status)
    return times, np.where(ended == code, 1.0, 2.0 * (ended > 0))


def _one_column(shape: tuple[int, ...], name: str, rows: int | None) -> None:
    if len(shape) != 1:
        raise InputError(f"{name} has shape {shape}.", "Give a single column of values.")
    if rows is not None and shape[0] != rows:
        raise InputError(f"{name} has {shape[0]} values for {rows} rows.", "Give one for each row.")


def refuse(bad: Bools, values: Floats, name: str, mend: str) -> None:
    if bad.any():
        first = bad.argmax()
        raise InputError(
            f"{name} is {values[first]} at position {first} ({bad.sum()} of {len(bad)} values "
            "cannot be used).",
            mend,
        )


def label_codes(values: ArrayLike, name: str, kept: Bools) -> tuple[tuple[object, ...], Ints]:
    """The distinct labels of the kept rows, in order of appearance, and each row's among them."""
    labels = np.asarray(values, dtype=object)
    _one_column(labels.shape, name, len(kept))
    seen: dict[object, int] = {}
    codes = np.array([seen.setdefault(label, len(seen)) for label in labels[kept]], dtype=np.int64)
    # NaN and NaT differ from themselves, and pandas' NA compares as NA.
    if any(label is None or str(label == label) != "True" for label in seen):
        raise InputError(f"{name} has a missing value.", "Give every row a label, or leave it out.")
    return tuple(seen), codes


def two_or_more(by: ArrayLike, rows: int) -> tuple[tuple[object, ...], Ints]:
    """The groups that a test compares, in order of appearance, and each row's among them."""
    levels, codes = label_codes(by, "by", np.ones(rows, dtype=bool))
    if not 2 <= len(levels) <= MOST_LEVELS:
        raise InputError(
            f"by has {len(levels)} distinct values.", f"Give 2 to {MOST_LEVELS} groups."
        )
    return levels, codes


def group_codes(groups: ArrayLike | None, kept: Bools) -> Ints | None:
    if groups is None:
        return None
    labels, codes = label_codes(groups, "groups", kept)
    if len(labels) < 2:
        raise InputError("groups puts every row in one group.", "Give each patient its own value.")
    return codes


def to_horizon(time: ArrayLike, status: ArrayLike, horizon: float) -> tuple[Floats, Floats, float]:
    """As `follow_up`, with a horizon that the follow-up reaches."""
    (times, ended), end = follow_up(time, status), single(horizon, "horizon")
    if end <= 0:
        raise InputError(f"horizon is {end:g}.", "Give a time above 0.")
    times = tied(times, end)
    if end > (last := times.max()) and (ended[times == last] == 0).any():
        raise InputError(
            f"Nobody was followed to the horizon of {end:g}: the longest follow-up is {last:g}.",
            "Choose an earlier horizon, in the same unit as the times.",
        )
    return times, ended, end
