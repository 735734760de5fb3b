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
    """How predictors are screened, and how their blanks are treated.

    All but `max_row_missing` is learned again from each training set. In Python, an estimator takes
    the same keys as a dictionary, in its keyword `preparation`.

    ```toml
    [prepare]
    max_missing = 0.5
    impute = "chained"
    ```
    """

    max_row_missing: float | None = Field(None, ge=0, lt=1)
    """A row that lacks more than this share of its predictors is left out, once, before any split.
    Columns that are too often blank for `max_missing` do not count against it.
    """
    max_missing: float | None = Field(None, ge=0, lt=1)
    """A column that is blank in more than this share of the training rows is screened out, unless
    it is `required`.
    """
    min_prevalence: float | None = Field(None, gt=0, lt=0.5)
    """A column is screened out if less than this share of its known values differ from the
    commonest, unless it is `required`. Outside a card, the flag of any level this rare in an
    unordered category goes too.
    """
    impute: Literal["median", "shapiro", "chained", "neighbours"] = "median"
    """What fills a blank when a model other than a card gives a risk. A card never imputes.

    | Method | A blank number takes | A blank category takes |
    | --- | --- | --- |
    | `"median"` | The median | Each level's share, or the median level if ordered |
    | `"shapiro"` | The mean if Shapiro-Wilk's p ≥ 0.05, or else the median | The commonest level |
    | `"chained"` | Its expected value, given the other values | Each level's expected share |
    | `"neighbours"` | The mean of 10 similar training patients | Their share of each level |

    With `"median"`, a delivered model still gives a range of risks for a blank. With any other
    method it gives one risk, and says what it filled in, provided that at least 20 training
    patients, and 2%, lacked that value. A model that uses `"neighbours"` holds patients' values, so
    it can be compared but not saved.
    """
    imputations: int = Field(1, ge=1, le=50)
    """With `"chained"` or `"neighbours"`: the number of ways in which a patient's blanks are
    filled. The risks are averaged.
    """
    stable: tuple[str, ...] = ()
    """Columns that hardly change over time, whose blanks `"shapiro"` always fills with the mean.
    Height and weight are recognised without being listed.
    """
    scored_blanks: bool | tuple[str, ...] = False
    """The columns whose being blank may be learned from, or `true` for all. A column's own `blank`
    overrules this. A blank is scored only if at least 20 training patients, and 2%, lacked the
    value. A card then gives it points. Under `"median"`, other models get a flag for it; under
    `"shapiro"`, only a `stable` column that 5 patients lack gets one.
    """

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
    found: list[Screened] = []
    if asked.max_missing is None and asked.min_prevalence is None:
        return found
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
