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

from graftwise._types import Bools, Floats, Ints, Singles

# What becomes of the order by score. Under LOTTERY the replay draws each score from `stream`.
BY_SCORE, LOTTERY, UNGUARDED, GUARDED, BENEFIT = range(5)
# A program's steps that read a table, by what indexes it. WAITED reads no table.
OF_ROW, OF_CANDIDATE, OF_DONOR, OF_GROUP_AND_ROW, WAITED = range(5)


# The steps that follow combine what earlier ones have left. They have a formula's own names.
UNARY = ("USub", "Not", "missing", "abs", "exp", "floor", "round", "sqrt", "ln", "log10", "log2")
BINARY = ("Add", "Sub", "Mult", "Div", "Pow", "min", "max", "coalesce")
COMPARISONS = ("Lt", "LtE", "Gt", "GtE", "Eq", "NotEq")
OPERATIONS = {name: WAITED + 1 + n for n, name in enumerate((*UNARY, *BINARY, *COMPARISONS, "If"))}


class GraftModels(NamedTuple):
    """The log-odds of losing a graft: `candidate @ coefficients[fold, fit] @ donor`.

    A candidate's terms are 1, their listing's and their update's. A donor's first term is 1 too.
    """

    listing: Floats = np.zeros((0, 0))
    row: Floats = np.zeros((0, 0))
    donor: Floats = np.zeros((0, 0))
    usual: Floats = np.zeros((0, 0))  # folds x the terms of a usual liver
    coefficients: Floats = np.zeros((0, 0, 0, 0))  # each fold's model, and then its refits
    trust: Floats = np.zeros(0)  # for each fold, as in `Criteria`


class BenefitModels(NamedTuple):
    """Some fits' `BenefitTables`, side by side, so that one candidate's figures lie together."""

    without: Singles = np.zeros((0, 0), np.float32)  # updates x fits
    candidate: Singles = np.zeros((0, 0), np.float32)  # likewise
    donor: Singles = np.zeros((0, 0), np.float32)  # donors x fits
    years: Floats = np.zeros((0, 0))  # fits x steps


class Outlooks(NamedTuple):
    """The models behind `kernels.reorder`. A candidate is ranked by those of their own fold."""

    fold: Ints = np.zeros(0, np.int64)  # of each listing
    # Whether each fold's model may move a candidate: by their listing, their update and the pair.
    sound_listing: Bools = np.zeros(0, bool)
    sound_row: Bools = np.zeros((0, 0), bool)
    sound_pair: Bools = np.zeros((0, 0, 0), bool)  # folds x classes of updates x donors
    row_class: Ints = np.zeros(0, np.int64)
    graft: GraftModels = GraftModels()
    benefit: BenefitModels = BenefitModels()  # one fit for each fold
    refits: BenefitModels = BenefitModels()  # a fit, and then the refits that scatter about it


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
    # Of the donor, the candidates, their rows and their waits.
    score: Callable[[int, Ints, Ints, Floats], Floats] | None = None
    reorder: Callable[[int, Ints, Ints, Floats, Bools], Ints] | None = None  # and urgent
    trusted: bool | None = None  # for the guard alone: whether it earned any right to act


def by_row(score: Floats, kind: int = BY_SCORE, stream: int = 0) -> Rule:
    """The rule that has a score for each update. A constant one ranks by waiting time."""
    program = np.array([[OF_ROW, 0, 0, 0]], np.int64)
    return Rule(kind, stream, 0, program, np.array(score, np.float64), Outlooks())
