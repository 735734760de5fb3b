"""A fit as the simulator needs it: a number for each update, one for each donor, and a table."""

from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints

STEPS = 256


class BenefitTables(NamedTuple):
    """At one horizon, in years. `row` is one of the history's updates, and `donor` a donor.

    The benefit is `years` at `candidate[row] + donor[donor]`, less `without[row]`. That sum is a
    place in `years`, and always lies from 0 to below its last. With the usual liver this is the
    model's own figure, and with another it is within a few days of it.
    """

    without: Floats
    candidate: Floats
    donor: Floats
    years: Floats

    def benefit(self, rows: Ints, donors: Ints | int) -> Floats:
        place = self.candidate[rows] + self.donor[donors]
        return np.interp(place, np.arange(len(self.years)), self.years) - self.without[rows]


class Unseen(NamedTuple):
    """Which pairs are unlike those that the models learned from."""

    waiting: Bools  # for each update: its like were seldom left waiting
    candidate: Ints  # for each update, a line of `pairs`
    donor: Ints  # for each donor, a column of `pairs`
    pairs: Bools  # such a pair was seldom transplanted

    def pair(self, rows: Ints, donors: Ints | int) -> Bools:
        return self.pairs[self.candidate[rows], self.donor[donors]]
