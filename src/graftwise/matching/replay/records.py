"""What a replay is given and what it gives back. Times are days from the replay's start.

A *listing* and a *row* are positions in the history's listings and updates. A *spell* is a stay on
the list in one replay: each listing has one, and each simulated relisting adds another.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints

NOBODY = -1


class Status(IntEnum):
    ACTIVE = 0
    INACTIVE = 1
    URGENT = 2


class Exit(IntEnum):
    WAITING = 0
    TRANSPLANTED = 1
    LIVING_DONOR = 2
    DIED = 3
    TOO_SICK = 4
    RECOVERED = 5
    OTHER = 6
    ABSENT = 7  # never on the list in this replay, as the relisting of a real transplant is


class Graft(IntEnum):
    """What ends a simulated graft."""

    NONE = 0  # no transplant, or it never ends
    DIED = 1
    LOST = 2  # and not relisted, which is death
    RELISTED = 3


class Records(NamedTuple):
    """The real courses. Each listing has at least one row, and its rows are in order of time."""

    listed: Floats  # negative for those who were waiting on the first day
    left: Floats  # the exit, or the last day known of one who is still waiting
    exit: Ints
    patient: Ints  # the copies of one in a resample share it, so that none lends to another
    previous: Ints  # the same patient's listing before this one, or NOBODY
    first_row: Ints  # listing i has the rows from first_row[i] up to first_row[i + 1]
    time: Floats  # of each row
    status: Ints  # of each row


class Lenders(NamedTuple):
    """For each listing whose record stops early, the stretches of waiting most like its end."""

    near: Ints  # listings x neighbours: stretches
    shares: Floats  # the same shape: the cumulative chance of each; all 0 where there is none
    alike: Bools  # for each listing, whether enough of them are close
    row: Ints  # of each stretch, as are the rest
    listing: Ints
    opens: Floats
    closes: Floats
    by_day: bool  # the history has plain dates, so a course is joined on a whole day


class Courses(NamedTuple):
    """Each listing's course if no liver ever came: its own rows, and then borrowed ones."""

    first_step: Ints  # listing i has the steps from first_step[i] up to first_step[i + 1]
    time: Floats  # of each step
    row: Ints  # of each step
    left: Floats  # infinite for one who outlasts the replay
    exit: Ints  # never TRANSPLANTED
    ended_as: Ints  # the listing whose real exit this is: their own, a lender's or NOBODY
    borrowed_from: Floats  # when their own record stopped; infinite if it is whole
    unlike_from: Floats  # when there was first no similar candidate; infinite if never
    relistings: Ints  # the real ones, whose courses the simulated ones follow
    gaps: Floats  # for each of them, the days since the transplant, rising


class PairScore(NamedTuple):
    """A linear predictor for a candidate and a liver, by the model of the candidate's fold:

        own[listing] + candidate[fold[listing], row] @ donor[fold[listing], donor]

    A part of one side alone is a term whose other side is 1. A borrowed row is another patient's,
    so what never changes, such as sex, is best put in `own`.
    """

    fold: Ints
    own: Floats
    candidate: Floats  # folds x rows x terms
    donor: Floats  # folds x donors x terms
    # For each fold, what is added for each unit between the listing's size and the donor's.
    mismatch: Floats = np.zeros(0)
    size: Floats = np.zeros(0)
    donor_size: Floats = np.zeros(0)


class Hazard(NamedTuple):
    """Days from a transplant to an event, whose cumulative hazard is baseline * exp(score).

    The baseline is straight between its days, and goes on at its last slope.
    """

    score: PairScore
    days: Floats  # at least two, rising from 0
    baseline: Floats  # folds x days, from 0


class Aftermath(NamedTuple):
    """The judge's view of a transplant: two competing causes, and who is listed again."""

    death: Hazard  # with a working graft
    loss: Hazard
    relisted: float  # the share of graft losses. Each follows a real relisting's course, if any.


class Livers(NamedTuple):
    """The donors, in order of time."""

    time: Floats
    group: Ints  # a row of `Rules.tier`
    grafts: Ints  # 2 for a split liver; 0 for one that is never offered
    measures: Floats  # donors x limits; NaN breaks no limit


class Rules(NamedTuple):
    """Who may have which liver, under every policy."""

    group: Ints  # of each listing: a column of `tier`
    tier: Ints  # donor's group x candidate's: 0 is offered first, then 1; NOBODY is never
    crosses: Bools  # rows that are in tier 0 of every group that is `compatible`
    compatible: Bools  # donor's group x candidate's
    least: Floats  # listings x limits, on `Livers.measures`; NaN is no limit
    most: Floats
    offers: int  # what is left of a liver is discarded after this many refusals


class World(NamedTuple):
    """All that the policies and the replays have in common."""

    records: Records
    livers: Livers
    rules: Rules
    acceptance: PairScore  # log-odds that an offer is accepted
    aftermath: Aftermath
    end: float


class Fates(NamedTuple):
    """One replay under one policy. Spell i is listing i's, and the relistings follow."""

    listing: Ints  # for a relisting, the listing of the patient's first transplant
    listed: Floats
    left: Floats  # the replay's end for those still waiting; NaN for the absent
    exit: Ints
    row: Ints  # the update in force on leaving, or at the end
    died: Floats  # on the list, on removal as too sick, or as the graft ends; else infinite
    donor: Ints  # or NOBODY
    graft: Ints  # a `Graft`
    graft_ended: Floats  # may be after the end, when a relisting opens no spell; or infinite
    next_spell: Ints  # the relisting, or NOBODY
    ended_as: Ints  # as in `Courses`; NOBODY for recipients and those still waiting
    borrowed: Floats  # days of the spell that were on another's course
    unlike: Floats  # of them, the days after there was no similar candidate
    recipients: Ints  # donors x most grafts: a spell, or NOBODY if discarded or no such graft
    refusals: Ints  # for each donor


def constant_score(value: float, records: Records, donors: int) -> PairScore:
    """The same for every pair. As log-odds, infinity is an offer that is never refused."""
    listings, rows = len(records.listed), len(records.time)
    return PairScore(
        np.zeros(listings, np.int64),
        np.full(listings, value, np.float64),
        np.zeros((1, rows, 0)),
        np.zeros((1, donors, 0)),
    )
