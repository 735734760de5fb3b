"""How a study asks for its predictors to be prepared, and the screened rows that result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.errors import FileWords
from graftwise.prepare.variables import Variable


class Preparation(Record):
    """The `[prepare]` table. But for `max_row_missing`, all is learned from each training set."""

    max_row_missing: float | None = Field(None, ge=0, lt=1)  # share of a row's predictors
    max_missing: float | None = Field(None, ge=0, lt=1)  # share of a column's rows
    min_prevalence: float | None = Field(None, gt=0, lt=0.5)  # share off the commonest value
    impute: Literal["median", "shapiro", "chained", "neighbours"] = "median"
    imputations: int = Field(1, ge=1, le=50)
    stable: tuple[str, ...] = ()  # "shapiro" fills them with the mean, as height and weight
    scored_blanks: bool | tuple[str, ...] = False  # columns whose being blank may be learned from

    @property
    def named_blanks(self) -> tuple[str, ...]:
        """The columns that `scored_blanks` lists by name."""
        return () if isinstance(self.scored_blanks, bool) else self.scored_blanks

    def scores_blank(self, name: str) -> bool:
        return self.scored_blanks is True or name in self.named_blanks

    @model_validator(mode="after")
    def _draws_differ(self) -> Self:
        if self.imputations > 1 and self.impute not in ("chained", "neighbours"):
            raise ValueError(
                FileWords(
                    'several imputations need impute = "chained" or "neighbours".',
                    "several imputations need chained equations, or similar patients.",
                )
            )
        return self


class Screened(NamedTuple):
    column: str
    reason: Literal["missing", "rare"]
    level: int | None = None  # the position of a single level; None for the whole column


def screen(
    variables: Sequence[Variable], values: Floats, asked: Preparation, required: Collection[str]
) -> list[Screened]:
    """What `max_missing` and `min_prevalence` rule out, judged on these rows."""
    found = []
    for variable, column in zip(variables, values.T, strict=True):
        if variable.name in required:
            continue
        known = column[~np.isnan(column)]
        blank = (len(column) - len(known)) / len(column)
        if asked.max_missing is not None and blank > asked.max_missing:
            found.append(Screened(variable.name, "missing"))
        elif asked.min_prevalence is not None:
            seen, counts = np.unique(known, return_counts=True)
            if (len(known) - counts.max()) / len(known) < asked.min_prevalence:
                found.append(Screened(variable.name, "rare"))
            elif not variable.ordered and variable.size > 2:
                rare = seen[counts / len(known) < asked.min_prevalence]
                found += [Screened(variable.name, "rare", int(level)) for level in rare]
    return found


@dataclass(frozen=True)
class TrainingRows:
    variables: list[Variable]
    values: Floats  # rows x variables
    y: Floats
    weight: Floats  # as `effective_weights` gives them
    patients: Ints
    preparation: Preparation = field(default_factory=Preparation)
    screened: Sequence[Screened] = ()


def effective_weights(weight: Floats, patients: Ints) -> Floats:
    """The weights, rescaled so that they sum to the effective number of patients.

    Repeated rows and uneven weights carry less evidence than their number suggests.
    """
    used = weight > 0
    return weight * (weight.sum() / (weight @ weight) * len(np.unique(patients[used])) / used.sum())
