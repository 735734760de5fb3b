"""What each raw column is, as learned from the training rows."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import CellWarning
from graftwise.privacy import FEWEST
from graftwise.tables import ColumnOptions, match_level, read_column
from graftwise.tables.bounds import pooled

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
        numbers = _plain_numbers(column)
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
        matched = [match_level(value, self.levels) for value in seen.tolist()]
        unlisted = len(self.levels) if self.other else np.nan
        positions = [unlisted if m is None else self.levels.index(m) for m in matched]
        strange = np.array([m is None for m in matched] + [False])
        return np.array([*positions, np.nan], dtype=float)[codes], strange[codes]


def _plain_numbers(column: pd.Series) -> Floats | None:
    """The values of a column that needs no reading, as most do in every resample; else None."""
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind not in "iuf":
        return None
    values = np.array(column.to_numpy(), dtype=float)
    return None if (np.abs(values) >= 1e15).any() else values  # identifiers and infinities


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
    cohort = count_patients(np.ones(len(column), bool), patients)
    if (numbers := _plain_numbers(column)) is not None:
        return _number(name, numbers, cohort, patients, score_blank)
    typed, record = read_column(column)
    if record.type == "number":
        return _number(name, typed.to_numpy(float), cohort, patients, score_blank)
    if record.type == "category":
        return _category(name, typed.array, cohort, patients, score_blank)
    return None


def _category(
    name: str, values: pd.Categorical, cohort: int, patients: Ints | None, score_blank: bool
) -> Variable | None:
    codes, names = values.codes, [str(level) for level in values.categories.tolist()]
    blanks = score_blank and enough(count_patients(codes < 0, patients), cohort)
    if values.ordered and len(names) <= MOST_LEVELS:
        varies = len(np.unique(codes[codes >= 0])) + blanks > 1
        return Variable(name, tuple(names), blanks=blanks) if varies else None
    span = len(names) + 1  # each pair of a patient and a level counts once
    owners = codes if patients is None else pd.unique(patients * span + codes + 1) % span - 1
    counts = np.bincount(owners[owners >= 0], minlength=len(names))
    common = sorted(np.flatnonzero(counts >= RARE), key=lambda c: (-counts[c], names[c]))
    common = common[:MOST_LEVELS]
    pooled = count_patients((codes >= 0) & ~np.isin(codes, common), patients)
    levels = tuple(sorted(names[c] for c in common))
    variable = Variable(name, levels, False, enough(pooled, cohort), blanks)
    return variable if levels and variable.size + blanks > 1 else None


def _number(
    name: str, values: Floats, cohort: int, patients: Ints | None, score_blank: bool
) -> Variable | None:
    blank = np.isnan(values)
    if count_patients(~blank, patients) < RARE:
        return None
    known, blanks = values[~blank], score_blank and enough(count_patients(blank, patients), cohort)
    ends = sorted({float(known.min()), float(known.max())})
    if not all(end.is_integer() for end in ends) or ((known > ends[0]) & (known < ends[-1])).any():
        return Variable(name, blanks=blanks) if len(ends) > 1 or blanks else None
    # At most two whole numbers are codes, such as 0/1: a third value is unknown, not "higher".
    levels = tuple(f"{end:.0f}" for end in ends if count_patients(values == end, patients) >= RARE)
    return Variable(name, levels, blanks=blanks) if len(levels) + blanks > 1 else None


def learn_variables(
    frame: pd.DataFrame,
    patients: Ints | None = None,
    scores_blank: Callable[[str], bool] = lambda name: False,
) -> list[Variable]:
    """The columns that can be learned from. `patients` numbers each row's patient."""
    found = (
        learn_variable(str(name), column, patients, scores_blank(str(name)))
        for name, column in frame.items()
    )
    return [variable for variable in found if variable is not None]


def encode(variables: Sequence[Variable], frame: pd.DataFrame, training: bool = False) -> Floats:
    """One column of numbers or level positions for each variable, with a warning for odd cells."""
    values = np.empty((len(frame), len(variables)), order="F")
    for v, variable in enumerate(variables):
        values[:, v], strange = variable.encode(frame[variable.name])
        if training and not variable.levels and frame[variable.name].dtype.kind not in "iuf":
            _, record = read_column(frame[variable.name], ColumnOptions(type="number"))
            if record.span:  # no cut-point may fall inside a common bound, such as <20
                values[:, v], _ = pooled(values[:, v], record.span)
        if strange.any() and (not variable.levels or not training):
            counts = frame[variable.name][strange].astype(str).value_counts()
            shown = ", ".join(f'"{text}" ({count})' for text, count in counts.head(5).items())
            what = "levels not learned in training" if variable.levels else "not numbers"
            taken = "one pooled level" if variable.other else "blank"
            warnings.warn(
                f"{variable.name}: {strange.sum()} cells are {what}, and count as {taken}: {shown}",
                CellWarning,
                stacklevel=4,
            )
    return values
