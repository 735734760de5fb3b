"""Who was listed, transplanted and lost, and when. What cannot have happened is refused.

Every array is in the order of its file, and days count from 1970.
"""

from collections.abc import Callable
from datetime import date

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import name_key
from graftwise.errors import Message, Setting, listing
from graftwise.matching.history import records as r
from graftwise.matching.history.file import HistoryFile, day_words, words
from graftwise.matching.history.identifiers import folded, identifiers, positions
from graftwise.matching.history.settings import HistoryWords
from graftwise.scores.inputs import flag
from graftwise.tables import level_key

NEAR = 3  # days by which a donor's date may differ from that of the transplant
LONGEST_WAIT = 50 * r.YEAR
_KEYS = ("listing_id", "patient_id", "id")
_CORRECT = "Correct one of the dates."


def reason_meanings(own: HistoryWords) -> Callable[[str], int | None]:
    """A cell's place among the reasons for an exit, if it is understood."""
    usual = {name_key(w): r.REASONS.index(k) for k, ws in words("reasons").items() for w in ws}
    codes = {level_key(w): n for n, key in enumerate(r.REASONS) for w in getattr(own, key)}
    return lambda cell: codes.get(
        level_key(cell), None if "?" in cell else usual.get(name_key(cell))
    )


class Events:
    """The listings and their ends, the donors, and the transplants that join them."""

    def __init__(self, listings: HistoryFile, donors: HistoryFile, grafts: HistoryFile) -> None:
        self.listings, self.donors, self.grafts = listings, donors, grafts
        self.ids = identifiers(
            listings, listings.require("listing_id", "id", "patient_id"), "listing"
        )
        self.patient_ids = (
            identifiers(listings, "patient_id") if "patient_id" in listings else self.ids
        )
        self.patient = pd.factorize(folded(self.patient_ids), sort=True)[0]
        self.donor_ids = identifiers(donors, donors.require("donor_id", "id"), "donor")
        self.offered = donors.days("donor_date", needed=True)
        self.listed = self.days(listings, "listed", needed=True)
        listings.require("exit_date")
        self.exit, self.reason = self.days(listings, "exit_date"), self._reasons()
        self.listing = self.listing_of(grafts)
        self.donor = positions(grafts, grafts.require("donor_id"), donors, self.donor_ids)
        self.split = grafts.read("split", flag("split")) == 1
        self.split |= donors.read("split", flag("split"))[self.donor] == 1
        self._check_pairs()
        self._join_transplants()
        self._complete_exits()
        self.order = np.lexsort((self.ids.astype(str), self._ends, self.listed, self.patient))
        self.previous = np.full(len(listings), -1)
        again = np.diff(self.patient[self.order]) == 0
        self.previous[self.order[1:][again]] = self.order[:-1][again]
        self.death = self._deaths()  # of each listing's patient
        self._check_overlaps()

    @property
    def _ends(self) -> Floats:
        return np.where(np.isnan(self.exit), np.inf, self.exit)

    def days(self, file: HistoryFile, role: str, needed: bool = False) -> Floats:
        """Dates, of which none may be yet to come unless the history is plainly invented."""
        days, tomorrow = file.days(role, needed), (date.today() - date(1970, 1, 1)).days + 1
        if not file.settings.simulated and np.median(self.offered) <= tomorrow:
            file.refuse(
                (days > tomorrow + r.YEAR) & (days > self.offered.max() + 10 * r.YEAR),
                role,
                lambda i: f"{file.columns[role]} is {day_words(days[i])}, which is yet to come.",
                "Correct it, or leave it blank if it stands for no date.",
            )
        return days

    def listing_of(self, file: HistoryFile) -> Ints:
        """The listing that each row of another file is about."""
        role = file.require(*_KEYS)
        known = self.listings.cells(role) if role in self.listings else self.ids
        if folded(known).has_duplicates:
            file.require("listing_id")  # a patient has several, so theirs does not say which
        return positions(file, role, self.listings, known)

    def _reasons(self) -> Ints:
        file = self.listings
        choices = Message(
            f"Write one of {listing(key.replace('_', ' ') for key in r.REASONS)}, or say what it ",
            "means with ",
            Setting(("words",), words='a line such as too_sick = ["..."] under [words]'),
            ".",
        )
        return file.coded(
            file.require("exit_reason"), reason_meanings(file.settings.words), choices
        )

    def _check_pairs(self) -> None:
        file, ids = self.grafts, self.donor_ids[self.donor]
        file.refuse(
            pd.Index(self.listing).duplicated(),
            file.require(*_KEYS),
            lambda i: f'listing "{self.ids[self.listing[i]]}" has a transplant in an earlier row.',
            "Remove a repeated row. A second transplant needs a listing of its own.",
        )
        uses = pd.Series(self.split).groupby(self.donor)
        earlier, shared = uses.cumcount().to_numpy(), uses.transform("all").to_numpy()
        file.refuse(
            (earlier > 1) | ((earlier == 1) & ~shared),
            "donor_id",
            lambda i: (
                f'the liver of donor "{ids[i]}" is used {"twice" if earlier[i] == 1 else "again"}, '
                f"first in row {file.table.rows[(ids == ids[i]).argmax()]}."
            ),
            'Correct the donor. If it was split, write yes in a column "split" of both rows.',
        )

    def _join_transplants(self) -> None:
        """Settle each transplant's one day, which is its listing's exit and its donor's day."""
        file, own, listings = self.grafts, self.listing, self.listings
        stated, offered = self.days(file, "transplant_date"), self.offered[self.donor]
        day = np.where(np.isnan(stated), self.exit[own], stated)
        day = np.where(np.isnan(day), offered, day)
        dead = np.where(self.reason == r.DIED, self.exit, np.nan)
        dead = np.fmin(dead, self.days(listings, "death_date"))[own]
        dead = np.fmin(dead, self.days(file, "death_date"))
        # The exit of one who died is no date of a transplant.
        moment = np.where(self.reason[own] == r.DIED, np.fmax(stated, offered), day)

        def said(i: int, fault: str, when: float | None = None) -> str:
            on = day_words(moment[i] if when is None else when)
            where = f"{listings.title}, row {listings.table.rows[own[i]]}"
            return f'the transplant of "{self.ids[own[i]]}" ({where}) on {on} {fault}.'

        file.refuse(
            dead < moment,
            "death_date",
            lambda i: said(i, f"is after the patient's death on {day_words(dead[i])}"),
            _CORRECT,
        )
        file.refuse(
            ~np.isin(self.reason[own], (r.TRANSPLANTED, -1)),
            "listing_id",
            lambda i: said(
                i, f'contradicts its exit reason, "{listings.cells("exit_reason")[own[i]]}"'
            ),
            "The exit reason says how the wait ended, so correct it or remove this row. Leave out "
            "living donors and their transplants.",
        )
        for what, other in (("donor's date", offered), ("exit date", self.exit[own])):
            file.refuse(
                abs(other - day) > NEAR,
                "donor_id",
                lambda i, what=what, other=other: said(  # type: ignore[misc]
                    i, f"is more than {NEAR} days from its {what}, {day_words(other[i])}"
                ),
                "Correct the date, or the identifier.",
            )
        day = pd.Series(day).groupby(self.donor).transform("min").to_numpy()
        file.refuse(
            day < self.listed[own],
            "listing_id",
            lambda i: said(i, f"is before its listing on {day_words(self.listed[own[i]])}", day[i]),
            _CORRECT,
        )
        file.note(day != offered, "the donor's date was moved to that of the transplant")
        self.stated_exit = self.exit.copy()
        self.reason[own], self.exit[own], self.offered[self.donor] = r.TRANSPLANTED, day, day

    def _complete_exits(self) -> None:
        file, reason, death = self.listings, self.reason, self.days(self.listings, "death_date")
        start = file.settings.start
        first = min(self.offered.min(), (start - date(1970, 1, 1)).days if start else np.inf)
        alone = (reason == r.TRANSPLANTED) & ~np.isin(np.arange(len(file)), self.listing)
        self.grafted = np.isin(reason, (r.TRANSPLANTED, r.LIVING_DONOR))
        file.refuse(
            alone & ~(self.exit < first - NEAR),
            "exit_reason",
            lambda i: f'"{self.ids[i]}" was transplanted, but has no row in {self.grafts.title}.',
            'Add the transplant, or correct the reason: "living donor", or "other" if elsewhere.',
        )
        file.note(alone, "a transplant before the first donor has no record, and is just an exit")
        reason[alone] = r.OTHER
        blank = (reason < 0) & ~(np.isnan(self.exit) & np.isnan(death))
        mend = 'Give the reason, or "still waiting".'
        file.refuse(blank, "exit_reason", "the listing has ended, but its reason is blank.", mend)
        reason[reason < 0] = r.WAITING
        died = reason == r.DIED
        file.note(died & (death < self.exit), "death came before the exit date, and ends the wait")
        reason[died & (death > self.exit)] = r.TOO_SICK  # removed, and then died
        self.exit[died] = np.fmin(self.exit, death)[died]
        undated = np.isnan(self.exit) & (reason != r.WAITING)
        file.refuse(
            undated, "exit_date", "the listing has ended, but has no date.", "Give the date."
        )
        for wrong, fault in (
            (self.exit < self.listed, "before"),
            (np.fmin(self.exit, self.offered.max()) > self.listed + LONGEST_WAIT, "decades after"),
        ):
            file.refuse(
                wrong,
                "exit_date",
                lambda i, fault=fault: (  # type: ignore[misc]
                    f'the wait of "{self.ids[i]}" ends {fault} its listing on '
                    f"{day_words(float(self.listed[i]))}."
                ),
                _CORRECT,
            )

    def _deaths(self) -> Floats:
        file = self.listings
        own = np.where(self.reason == r.DIED, self.exit, self.days(file, "death_date"))
        after = np.full(len(file), np.nan)
        after[self.listing] = self.days(self.grafts, "death_date")
        death = pd.Series(np.fmin(own, after)).groupby(self.patient).transform("min").to_numpy()
        latest = np.fmax(own, after)

        def dead(i: int) -> str:
            return f'patient "{self.patient_ids[i]}" died on {day_words(death[i])}'

        file.refuse(
            np.fmax(self.listed, self.exit) > death,
            "exit_date",
            lambda i: (
                f"{dead(i)}, but is {'transplanted' if self.grafted[i] else 'on the list'} after "
                f"death, on {day_words(np.fmax(self.listed, self.exit)[i])}."
            ),
            _CORRECT,
        )
        file.refuse(
            latest > death + NEAR,
            "death_date",
            lambda i: f"{dead(i)}, and again on {day_words(latest[i])}.",
            f"Give one date of death, here and in {self.grafts.title}.",
        )
        return np.where(np.isnan(death), np.inf, death)

    def _check_overlaps(self) -> None:
        file, before = self.listings, self.previous
        file.refuse(
            (before >= 0) & (self.listed < self._ends[before]),
            "listed",
            lambda i: (
                f'patient "{self.patient_ids[i]}" is listed on {day_words(self.listed[i])}, which '
                f"overlaps their listing in row {file.table.rows[before[i]]}."
            ),
            "Correct the dates, or join listings at two centres into one.",
        )

    def close(self, day: float) -> None:
        """Those with no exit date were waiting until the list's last day."""
        open_ = np.isnan(self.exit)
        self.listings.refuse(
            open_ & (self.death <= day),
            "exit_reason",
            lambda i: f'"{self.ids[i]}" died on {day_words(self.death[i])}, but is still waiting.',
            "Give the listing its exit date and reason.",
        )
        self.exit[open_] = np.maximum(day, self.listed[open_])

    def follow_up(self) -> tuple[Floats, Floats]:
        """For each transplant, when the patient was last seen and when the graft was lost."""
        file, own = self.grafts, self.listing
        file.require("last_seen")
        file.require("death_date")
        day, death = self.exit[own], self.death[own]
        seen, lost = self.days(file, "last_seen"), self.days(file, "graft_loss_date")
        for role, days in (("last_seen", seen), ("graft_loss_date", lost)):
            cause = f"{file.columns.get(role)} is before the transplant."
            file.refuse(days < day, role, cause, _CORRECT)
        file.refuse(lost > death, "graft_loss_date", "the graft is lost after death.", _CORRECT)
        file.note(seen > death, "the patient was last seen after death, which ends follow-up")
        unseen = np.isnan(seen) & np.isinf(death)
        file.note(unseen, "last seen is blank, so follow-up ends at the last date that is known")
        relisted, known = np.full(len(self.ids), np.inf), np.fmax(self.listed, self.exit)
        relisted[self.previous[self.previous >= 0]] = self.listed[self.previous >= 0]
        known[own] = np.fmax(known[own], np.fmax(seen, lost))
        seen = pd.Series(known).groupby(self.patient).transform("max").to_numpy()[own]
        lost = np.where(lost < death, lost, relisted[own])
        return np.where(np.isinf(death), seen, death), lost
