"""A policy as the replay takes it: tables, and a short program that combines them into a score.

For each donor the replay gathers the eligible, has `kernels.score` score them, and orders them:
the urgent first, then by score, waiting time and position. If `shortlist` is not 0, it hands the
first so many (and all who are urgent) to `kernels.reorder`, and offers the liver in the order that
comes back. If they all refuse, it does the same with the next so many.

`candidates` are positions in the history's listings, and `rows` in its updates.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats, Ints

# What becomes of the order by score. Under LOTTERY the replay draws each score from `stream`.
BY_SCORE, LOTTERY, UNGUARDED, GUARDED, BENEFIT = range(5)
# A program's steps that read a table, by what indexes it. WAITED reads no table.
OF_ROW, OF_CANDIDATE, OF_DONOR, OF_GROUP_AND_ROW, WAITED = range(5)


class Outlooks(NamedTuple):
    """The models behind `kernels.reorder`. Only that function reads them."""

    half: Ints = np.zeros(0, np.int64)  # for each candidate, whose models rank them


class Rule(NamedTuple):
    """Every rule has the same types, so that the loop is compiled once."""

    kind: int
    stream: int  # of random numbers: it comes from the policy's name
    shortlist: int
    program: Ints  # steps x 4, in reverse Polish order: the operation, and where its table lies
    tables: Floats
    outlooks: Outlooks


class Prepared(NamedTuple):
    """A policy that is ready to replay.

    Where `score` or `reorder` is given, it is Python that stands in for the kernel of that name,
    so the loop must be stepped one donor at a time. Each returns what its kernel writes.
    """

    rule: Rule
    score: Callable[[int, Ints, Ints, Floats], Floats] | None = (
        None  # donor, candidates, rows, wait
    )
    reorder: Callable[[int, Ints, Ints, Floats, np.ndarray], Ints] | None = None  # and urgent

    @property
    def stepped(self) -> bool:
        return bool(self.score or self.reorder)


def by_row(score: Floats, kind: int = BY_SCORE, stream: int = 0) -> Rule:
    """The rule that has a score for each update. A constant one ranks by waiting time."""
    program = np.array([[OF_ROW, 0, 0, 0]], np.int64)
    return Rule(kind, stream, 0, program, np.array(score, np.float64), Outlooks())
