"""What each raw column is, as learned from the training rows."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import CellWarning
from graftwise.prepare.typed_columns import Levels, TypedColumns, plain_numbers
from graftwise.privacy import FEWEST
from graftwise.tables import ColumnOptions, match_level, read_column

OTHER = "any other"  # the name of the pooled level
RARE = FEWEST  # patients for a level, or a side of a rule, since a model file names both
MOST_LEVELS = 40  # less common ones are pooled
ENOUGH = 20  # blanks, or pooled levels, are learned from only with this many patients,
ENOUGH_SHARE = 0.02  # who are at least this share of the cohort


@dataclass(frozen=True)
class Variable:
    """A number, or a category when it has `levels`."""

    name: str
    levels: tuple[str, ...] = ()
    ordered: bool = True
    other: bool = False  # whether unlisted levels count as one more level
    blanks: bool = False  # whether a blank is scored: that was asked for, and enough lacked it

    @property
    def size(self) -> int:
        """The number of levels, with the pooled one."""
        return len(self.levels) + self.other

    @property
    def labels(self) -> tuple[str, ...]:
        """The name of each level, the pooled one last."""
        return (*self.levels, OTHER) if self.other else self.levels

    @property
    def coded(self) -> bool:
        """Whether it is a column of numbers that stand for two levels, such as 0 and 1."""
        return 0 < len(self.levels) <= 2 and all(v.lstrip("-").isdigit() for v in self.levels)

    def band(self, values: Floats, cuts: Sequence[float] | Floats) -> Ints:
        """For encoded values: the level, or the band among `cuts`. Blanks come after the last."""
        known = values if self.levels else np.searchsorted(cuts, values, "right")
        return np.where(np.isnan(values), self.size or len(cuts) + 1, known).astype(np.int64)

    def encode(self, column: pd.Series) -> tuple[Floats, Bools]:
        """Numbers or level positions, NaN where blank; and which cells were not understood.

        A cell that was not understood is NaN too, unless unlisted levels are pooled.
        """
        numbers = plain_numbers(column)
        if numbers is not None and not self.levels:
            return numbers, np.zeros(len(numbers), bool)
        if not self.levels:
            typed, record = read_column(column, ColumnOptions(type="number"))
            strange = np.zeros(len(column), bool)
            strange[[cell.position for cell in record.unreadable]] = True
            return typed.to_numpy(float), strange
        if numbers is None and not isinstance(column.dtype, pd.CategoricalDtype):
            column, _ = read_column(column, ColumnOptions(type="category"))
        if numbers is None:
            codes, seen = column.array.codes, column.array.categories
        else:
            codes, seen = pd.factorize(numbers)
        positions, strange = _positions(self, *seen.tolist())
        return positions[codes], strange[codes]


@lru_cache(maxsize=4096, typed=True)  # every resample brings the same levels
def _positions(variable: Variable, *seen: object) -> tuple[Floats, Bools]:
    """Each value's position among the levels, and whether it is unlisted; last, a blank's."""
    matched = [match_level(value, variable.levels) for value in seen]
    unlisted = len(variable.levels) if variable.other else np.nan
    positions = [unlisted if m is None else variable.levels.index(m) for m in matched]
    return np.array([*positions, np.nan], float), np.array([m is None for m in matched] + [False])


def count_patients(rows: Bools, patients: Ints | None) -> int:
    return int(np.count_nonzero(rows if patients is None else np.bincount(patients[rows])))


def count_parameters(frame: pd.DataFrame, patients: Ints | None) -> int:
    """The candidates that a sample size allows for. A category has one fewer than its levels."""
    return sum(max(variable.size - 1, 1) for variable in learn_variables(frame, patients))


def enough(count: int, cohort: int) -> bool:
    return count >= max(ENOUGH, ENOUGH_SHARE * cohort)


def learn_variable(
    name: str, column: pd.Series, patients: Ints | None = None, score_blank: bool = False
) -> Variable | None:
    """Describe a column; None if nothing can be learned from it (constant, free text, dates).

    Only with `score_blank` is being blank something to learn from.
    """
    found = learn_variables(column.to_frame(name), patients, lambda _: score_blank)
    return found[0] if found else None


class _Spread(NamedTuple):
    """What a column holds. The counts are of patients."""

    low: float
    high: float
    has_between: bool
    known: int
    blank: int
    at_low: int
    at_high: int


def _spreads(values: Floats, patients: Ints | None) -> list[_Spread]:
    """For all the columns at once: one at a time, NumPy's overhead would be most of a small fit."""
    low, high = (end.reduce(values, axis=0, initial=np.nan) for end in (np.fmin, np.fmax))
    blank, at_low, at_high = np.isnan(values), values == low, values == high
    between, marks = ~(blank | at_low | at_high).all(axis=0), [~blank, blank, at_low, at_high]
    if patients is not None and (rows := np.bincount(patients)).max(initial=0) > 1:
        order, firsts = np.argsort(patients), (rows.cumsum() - rows)[rows > 0]
        # Packed, eight columns are looked at in one step.
        packed = np.packbits(np.hstack(marks), axis=1)[order]
        has = np.unpackbits(np.bitwise_or.reduceat(packed, firsts), axis=1, count=4 * len(low))
        marks = np.hsplit(has, 4)
    facts = (low, high, between, *(own.sum(axis=0) for own in marks))
    return [_Spread(*own) for own in zip(*(own.tolist() for own in facts), strict=True)]


def _category(
    name: str, values: Floats, given: Levels, blanks: bool, cohort: int, patients: Ints | None
) -> Variable | None:
    names, span = given.names, len(given.names) + 1
    codes = np.fmin(values, len(names)).astype(np.int64)  # a blank comes last
    # Each pair of a patient and a level counts once.
    owners = codes if patients is None else pd.unique(patients * span + codes) % span
    counts = np.bincount(owners, minlength=span).tolist()[:-1]
    common = [code for code, count in enumerate(counts) if count >= RARE]
    common = sorted(common, key=lambda code: (-counts[code], names[code]))[:MOST_LEVELS]
    is_pooled = np.ones(span, bool)
    is_pooled[[*common, -1]] = False
    other = enough(count_patients(is_pooled[codes], patients), cohort)
    variable = Variable(name, tuple(sorted(names[code] for code in common)), False, other, blanks)
    return variable if common and variable.size + blanks > 1 else None


def _number(name: str, spread: _Spread, blanks: bool) -> Variable | None:
    if spread.known < RARE:
        return None
    ends = {spread.low: spread.at_low, spread.high: spread.at_high}
    if spread.has_between or not all(end.is_integer() for end in ends):
        return Variable(name, blanks=blanks) if len(ends) > 1 or blanks else None
    # At most two whole numbers are codes, such as 0/1: a third value is unknown, not "higher".
    levels = tuple(f"{end:.0f}" for end, count in ends.items() if count >= RARE)
    return Variable(name, levels, blanks=blanks) if len(levels) + blanks > 1 else None


def learn_variables(
    frame: pd.DataFrame | TypedColumns,
    patients: Ints | None = None,
    scores_blank: Callable[[str], bool] = lambda name: False,
) -> list[Variable]:
    """The columns that can be learned from. `patients` numbers each row's patient."""
    typed = frame if isinstance(frame, TypedColumns) else TypedColumns.of(frame)
    cohort, found = count_patients(np.ones(len(typed), bool), patients), []
    spreads = _spreads(typed.values, patients)
    for name, values, levels, spread in zip(
        typed.names, typed.values.T, typed.levels, spreads, strict=True
    ):
        blanks = scores_blank(name) and enough(spread.blank, cohort)
        if levels is None:
            found.append(_number(name, spread, blanks))
        elif not levels.ordered or len(levels.names) > MOST_LEVELS:
            found.append(_category(name, values, levels, blanks, cohort, patients))
        elif spread.known and (spread.low < spread.high or blanks):
            found.append(Variable(name, levels.names, blanks=blanks))
    return [variable for variable in found if variable is not None]


def _encode_typed(variables: Sequence[Variable], typed: TypedColumns) -> Floats:
    """For columns that were read with those from which the variables were learned."""
    place = {name: place for place, name in enumerate(typed.names)}
    values = np.empty((len(typed), len(variables)), order="F")
    for v, variable in enumerate(variables):
        column, levels = typed.values[:, place[variable.name]], typed.levels[place[variable.name]]
        if levels is not None:
            codes = np.fmin(column, len(levels.names)).astype(np.int64)
            values[:, v] = _positions(variable, *levels.names)[0][codes]
        elif variable.levels:
            values[:, v] = np.nan
            for position, level in enumerate(variable.levels):
                values[column == float(level), v] = position
        else:
            values[:, v] = column
            if variable.name in typed.unreadable:
                _warn(variable, typed.unreadable[variable.name])
    return values


def encode(
    variables: Sequence[Variable], frame: pd.DataFrame | TypedColumns, training: bool = False
) -> Floats:
    """One column of numbers or level positions for each variable, with a warning for odd cells.

    Among `training` rows, a level that was too rare to learn from is nothing odd.
    """
    if isinstance(frame, TypedColumns):
        return _encode_typed(variables, frame)
    values = np.empty((len(frame), len(variables)), order="F")
    for v, variable in enumerate(variables):
        values[:, v], strange = variable.encode(column := frame[variable.name])
        if strange.any() and (not variable.levels or not training):
            _warn(variable, column[strange])
    return values


def _warn(variable: Variable, cells: pd.Series) -> None:
    counts = cells.astype(str).value_counts()
    shown = ", ".join(f'"{text}" ({count})' for text, count in counts.head(5).items())
    what = "levels not learned in training" if variable.levels else "not numbers"
    taken = "one pooled level" if variable.other else "blank"
    warnings.warn(
        f"{variable.name}: {len(cells)} cells are {what}, and count as {taken}: {shown}",
        CellWarning,
        stacklevel=5,
    )
