"""Whether a candidate and a donor are like those from whom the models learned."""

from typing import Any, Self

import numpy as np
from pydantic import model_validator

from graftwise._records import Record
from graftwise._types import Bools, Ints
from graftwise.matching.benefit.curves import Columns
from graftwise.matching.history.records import MELDS

MELD_BANDS = (15, 25, 35)
CLASSES = len(MELD_BANDS) + 2  # the last is for the urgent
DONOR_AGES = (50, 70)
DONOR_CLASSES = 2 * (len(DONOR_AGES) + 1)
LEFT_WAITING = 30.0  # days
Ranges = dict[str, tuple[float, float]]


def severity(candidates: Columns, people: int) -> Ints:
    """Each candidate's class: a band of MELD, or else urgency."""
    score = next((candidates[name] for name in MELDS if name in candidates), 0)
    band = np.digitize(_numbers(score, people), MELD_BANDS)
    return np.where(_numbers(candidates.get("urgent", 0), people) > 0, CLASSES - 1, band)


def liver_class(donors: Columns, people: int) -> Ints:
    """Each donor's class: a band of age, and the manner of death."""
    band = np.digitize(_numbers(donors.get("age", 0), people), DONOR_AGES)
    return 2 * band + (_numbers(donors.get("dcd", 0), people) > 0)


class Support(Record):
    """Each flag says that at least `suppress_below` patients were seen. No count is kept."""

    left_waiting: tuple[bool, ...]  # by class: still waiting 30 days after a cross-section
    transplanted: tuple[tuple[bool, ...], ...]  # by the candidate's class, then the donor's
    waiting_ranges: Ranges
    recipient_ranges: Ranges
    donor_ranges: Ranges

    @model_validator(mode="after")
    def _complete(self) -> Self:
        sizes = [len(self.left_waiting), *map(len, self.transplanted)]
        if sizes != [CLASSES, *[DONOR_CLASSES] * CLASSES]:
            raise ValueError("a class of candidates or donors is missing.")
        return self

    @property
    def unseen_pairs(self) -> Bools:
        """By `recipient_class` and `donor_class`. The last of each is for values out of range."""
        return np.pad(~np.array(self.transplanted), (0, 1), constant_values=True)

    def unseen_waiting(self, candidates: Columns, people: int) -> Bools:
        """Those whose like were seldom left waiting."""
        seen = np.array(self.left_waiting)[_severity(candidates, self.waiting_ranges, people)]
        return ~seen | _outside(candidates, self.waiting_ranges, people)

    def recipient_class(self, candidates: Columns, people: int) -> Ints:
        outside = _outside(candidates, self.recipient_ranges, people)
        return np.where(outside, CLASSES, _severity(candidates, self.recipient_ranges, people))

    def donor_class(self, donors: Columns, people: int) -> Ints:
        known = {name: donors[name] for name in self.donor_ranges if name in donors}
        outside = _outside(donors, self.donor_ranges, people)
        return np.where(outside, DONOR_CLASSES, liver_class(known, people))


def _severity(candidates: Columns, ranges: Ranges, people: int) -> Ints:
    """From the columns that the history had, whatever else is given."""
    return severity({name: candidates[name] for name in ranges if name in candidates}, people)


def _outside(columns: Columns, ranges: Ranges, people: int) -> Bools:
    outside = np.zeros(people, bool)
    for name, (low, high) in ranges.items():
        values = np.asarray(columns.get(name, np.nan), float)
        outside |= (values < low) | (values > high)
    return outside


def _numbers(values: Any, people: int) -> Any:
    return np.broadcast_to(np.nan_to_num(np.asarray(values, float)), people)
