"""Columns and levels that hold too little to learn from."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np

from graftwise._types import Floats
from graftwise.prepare.preparation import Preparation
from graftwise.prepare.variables import Variable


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
