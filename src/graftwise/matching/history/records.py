"""A checked history, as plain arrays.

Times are days from the start of the replay, so those who were already waiting have a negative time
of listing. An event that did not happen is at infinity. Things that share a time happen in this
order: listing, update, offer, and then any other exit, such as death.

A column of values is either complete or absent, and an absent one is all NaN: see `History.has`.
The order of rows does not depend on that of the files.
"""

from dataclasses import dataclass, field, fields, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints, Texts

YEAR = 365.25
MELDS = ("meld", "meld_na", "meld_3")  # the first that a history has measures how ill each is
# A code is a position in one of these. A blood group's two bits are its antigens, so a donor suits
# a candidate where `donor & ~candidate == 0`.
BLOOD_GROUPS = ("O", "A", "B", "AB")
STATUSES = ("active", "inactive", "urgent")
ACTIVE, INACTIVE, URGENT = range(3)
REASONS = ("waiting", "transplanted", "living_donor", "died", "too_sick", "recovered", "other")
WAITING, TRANSPLANTED, LIVING_DONOR, DIED, TOO_SICK, RECOVERED, OTHER = range(7)


@dataclass(frozen=True, eq=False)
class _Rows:
    extra: pd.DataFrame  # the file's further columns, typed, a row for each of these

    def __len__(self) -> int:
        return len(self.extra)

    def take(self, rows: Ints, **changed: Ints) -> Self:
        """These rows, with `changed` in place of the columns that point to other tables."""
        own = {f.name: getattr(self, f.name)[rows] for f in fields(self) if f.name != "extra"}
        return replace(self, extra=self.extra.iloc[rows].reset_index(drop=True), **own | changed)


@dataclass(frozen=True, eq=False)
class Listings(_Rows):
    """In order of patient, and then of time. A patient's listings never overlap."""

    id: Texts
    patient: Ints  # from 0, with no gaps
    origin: Ints  # its row in the history as it was read, which the copies in a resample share
    listed: Floats
    exit: Floats  # for those still WAITING, the last day on which they were known to be
    reason: Ints  # one of REASONS
    death: Floats  # of one who DIED, or is known to have died after removal; else infinity
    retransplant: Bools  # the patient has had a graft before this listing
    blood_group: Ints  # one of BLOOD_GROUPS; O for everyone, and every donor, where it is absent
    age: Floats  # in years, at listing
    female: Floats  # 1 or 0
    height: Floats  # cm
    weight: Floats  # kg
    cancer: Floats  # 1 or 0


@dataclass(frozen=True, eq=False)
class Updates(_Rows):
    """In order of listing, and then of time. Each row holds all that is known until the next.

    Every listing has a first row at the time of listing, and none after its exit.
    """

    listing: Ints
    time: Floats
    status: Ints  # one of STATUSES
    measured: Bools  # False until the listing's first `History.score`, where 6 stands in for it
    meld: Floats  # the laboratory's, a whole number from 6 to 40, as are the next two
    meld_na: Floats
    meld_3: Floats
    exception: Floats  # a score on MELD's scale, or 0 for none. It is never NaN.
    bilirubin: Floats  # mg/dL
    creatinine: Floats  # mg/dL
    inr: Floats
    sodium: Floats  # mmol/L
    albumin: Floats  # g/dL
    dialysis: Floats  # 1 or 0


@dataclass(frozen=True, eq=False)
class Donors(_Rows):
    """In order of time. Some may lie outside the replay: see `History.offered`."""

    id: Texts
    time: Floats
    blood_group: Ints
    grafts: Ints  # 2 for a liver that was split between two recipients, or else 1
    age: Floats
    height: Floats
    weight: Floats
    dcd: Floats  # 1 after circulatory death, or 0


@dataclass(frozen=True, eq=False)
class Transplants(_Rows):
    """One for each listing that ended as TRANSPLANTED, in the order of the listings."""

    listing: Ints
    donor: Ints
    time: Floats  # the listing's exit and the donor's time, which are the same
    last_seen: Floats  # the end of the patient's follow-up, which is their death if they died
    death: Floats  # the patient's, even if it came after a later graft
    graft_loss: Floats  # while alive: as recorded, or else the patient's next listing
    cold_hours: Floats  # known only afterwards, so no policy may use it, nor `extra`
    split: Bools

    @property
    def ended(self) -> Floats:
        """When each graft was lost or its bearer died."""
        return np.minimum(self.death, self.graft_loss)

    @property
    def followed(self) -> Floats:
        """The days for which each graft was seen to work."""
        return np.minimum(self.last_seen, self.ended) - self.time


@dataclass(frozen=True, eq=False)
class History:
    listings: Listings
    updates: Updates
    donors: Donors
    transplants: Transplants
    first_day: date  # day 0
    end: float  # the last time of the replay
    closed: float  # the last time at which the list itself was observed; at least `end`
    has_blood_groups: bool = True
    simulated: bool = False
    notes: tuple[str, ...] = ()  # what the reader decided. They may count a few patients.
    absent: dict[str, str] = field(default_factory=dict)  # why, for a column that `has` denies

    @property
    def patients(self) -> int:
        return int(self.listings.patient.max(initial=-1)) + 1

    @property
    def offered(self) -> Ints:
        """The donors of the replay."""
        return np.flatnonzero((self.donors.time >= 0) & (self.donors.time <= self.end))

    @cached_property
    def first_update(self) -> Ints:
        """Listing i has the rows `first_update[i] : first_update[i + 1]` of the updates."""
        return np.searchsorted(self.updates.listing, np.arange(len(self.listings) + 1))

    @cached_property
    def update_ends(self) -> Floats:
        """When each update stops holding: at the next, or at the listing's exit."""
        ends = np.roll(self.updates.time, -1)
        ends[self.first_update[1:] - 1] = self.listings.exit
        return ends

    @cached_property
    def transplant_of(self) -> Ints:
        """Each listing's row among the transplants, or -1."""
        rows = np.full(len(self.listings), -1)
        rows[self.transplants.listing] = np.arange(len(self.transplants))
        return rows

    @cached_property
    def previous(self) -> Ints:
        """The same patient's listing before each one, or -1."""
        patient = self.listings.patient
        return np.where(np.diff(patient, prepend=-1) == 0, np.arange(len(patient)) - 1, -1)

    def has(self, name: str) -> bool:
        """Whether a column is there: "meld_na", "female", "blood_group" or "donor_age", say."""
        if name.removeprefix("donor_") == "blood_group":
            return self.has_blood_groups
        own = [self.donors] if name.startswith("donor_") else [self.listings, self.updates]
        name = name.removeprefix("donor_")
        values = next(getattr(t, name) for t in (*own, self.transplants) if hasattr(t, name))
        return not np.isnan(values[:1]).all()

    @property
    def score(self) -> str | None:
        """Which MELD measures severity here. A registry may hold only MELD-Na, or only MELD 3.0."""
        return next(filter(self.has, MELDS), None)

    @property
    def severity(self) -> Floats:
        """Each update's `score`; or 6 for all, where there is none."""
        return getattr(self.updates, self.score) if self.score else np.full(len(self.updates), 6.0)

    def update_at(self, listings: Ints, times: Floats) -> Ints:
        """The update that holds for each of these listings at its time, or else its first."""
        low, high = self.first_update[listings], self.first_update[listings + 1]
        while (high - low > 1).any():
            middle = (low + high) // 2
            known = self.updates.time[middle] <= times
            low, high = np.where(known, middle, low), np.where(known, high, middle)
        return low

    def take(self, patients: Ints) -> "History":
        """These patients, numbered in the order given, and all the donors.

        One who is given twice becomes two patients, whose transplants share their donors.
        """
        starts = np.searchsorted(self.listings.patient, np.arange(self.patients + 1))
        rows, patient = _runs(starts, np.asarray(patients, np.int64))
        updates, listing = _runs(self.first_update, rows)
        grafted = np.flatnonzero(self.transplant_of[rows] >= 0)
        return replace(
            self,
            listings=self.listings.take(rows, patient=patient),
            updates=self.updates.take(updates, listing=listing),
            transplants=self.transplants.take(self.transplant_of[rows[grafted]], listing=grafted),
        )


def _runs(starts: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The rows of the chosen runs, and the position among the chosen of each row's run."""
    sizes = starts[chosen + 1] - starts[chosen]
    owner = np.repeat(np.arange(len(chosen)), sizes)
    return starts[chosen][owner] + np.arange(len(owner)) - (sizes.cumsum() - sizes)[owner], owner
