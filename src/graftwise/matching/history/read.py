"""The four files to a checked `History`.

Include everyone who was waiting on the first day. Rows may be in any order. Someone who is listed
again has a new `listing_id` and the same `patient_id`. Policies may use any further column, so
leave out of the listings whatever was not known at listing.

| Table | Needed columns |
| --- | --- |
| `listings` | `listing_id`, `listed`, `exit_date`, `exit_reason` |
| `updates` | `listing_id`, `date` |
| `donors` | `donor_id`, `date` |
| `transplants` | `listing_id`, `donor_id`, `last_seen`, `death_date` |

A candidate's `age` is that at listing, and a `death_date` in the listings is for a death after
removal. Columns of the listings such as `max_donor_age`, `min_donor_weight_kg` and `accepts_dcd`
are limits on donors. A limit on something that the donors' table lacks is not applied.

What cannot have happened is refused, with its file and row. The reader decides the following by
itself, and counts each case in its notes.

- Time is in whole days. A day's last update stands, or the graver of two at the same time.
- A value holds until the next is recorded, and is never used before its date. An exception ends
  with a score of 0.
- MELD, MELD-Na and MELD 3.0 are computed where they are not given. MELD needs `bilirubin`,
  `creatinine`, `inr` and `dialysis`. Children get MELD too, so give PELD as an exception.
- Until a listing's first value, one that adds no points stands in. A column is not used if over
  10% of listings have no value within 30 days of entering the replay.
- Up to 10% of blank ages, sexes or sizes take the file's median. A blank blood group is taken as
  the real partner's, or else as O. With no blood groups at all, any liver suits any candidate.
- Up to 1% of a column's numbers may be unreadable or impossible, and become blanks.
- A donor's date may be 3 days from the transplant's. An inactive recipient is active that day.
- A graft with no date of loss is lost when its bearer is listed again.
- A blank exit date means waiting until the last date recorded. A few stray dates that lie over a
  year after the rest do not count for this.
"""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise._types import Floats, Ints
from graftwise.errors import InputError, NoRows, Setting
from graftwise.matching.history import people
from graftwise.matching.history import records as r
from graftwise.matching.history.events import Events
from graftwise.matching.history.file import HistoryFile, day_words
from graftwise.matching.history.settings import TABLES, SimulationSettings
from graftwise.matching.history.updates import VALUES, recorded, unbroken
from graftwise.matching.history.values import check_units, cold_hours

_EPOCH = date(1970, 1, 1)
QUIET = 92  # days that a replay may run on past the last thing recorded
STRAYS = 0.01  # the share of all dates that may lie far after the rest
# The roles whose columns a formula may also use as they are written, and the history's own names.
_AS_WRITTEN = {name: name for name in ("age", "height", "weight", "cancer", "dcd", *VALUES)}
_AS_WRITTEN |= {"sex": "female", "diagnosis": "", "donor_type": ""}


def read_history(
    settings: SimulationSettings,
    folder: Path = Path(),
    frames: Mapping[str, pd.DataFrame] | None = None,
) -> r.History:
    """The files are relative to `folder`. `frames` stand in for files, by key."""
    notes: list[str] = []
    files = {}
    for kind in TABLES:
        data, name = (frames or {}).get(kind), getattr(settings, kind)
        if data is not None or name is not None:
            source = folder / user_path(name) if data is None else data
            with suppress(NoRows) if kind == "updates" else nullcontext():
                files[kind] = HistoryFile(kind, source, settings, notes)
    check_units(list(files.values()))
    for kind in ("listings", "donors"):
        if not len(files[kind]):
            raise files[kind].error("", "there are no rows.", f"Give the {kind}.")
    events = Events(files["listings"], files["donors"], files["transplants"])
    absent: dict[str, str] = {}
    if file := files.get("updates"):
        rows, further = recorded(file, events)
    else:
        file, further = events.listings, pd.DataFrame()
        rows = pd.DataFrame(columns=[*VALUES, "status", "listing", "time", "moment"], dtype=float)
        file.say("nobody has an update, so everyone is taken as active and nobody as urgent")
    start, end, closed = _period(events, rows["time"].to_numpy(), settings)
    values = people.candidate_values(events, absent)
    updates = unbroken(events, rows, further, file, values, start, absent)
    groups = people.blood_groups(events)
    if groups is None:
        absent["blood_group"] = absent["donor_blood_group"] = "The files have no blood groups."
    own, given = groups or (np.zeros(len(ids), np.int64) for ids in (events.ids, events.donor_ids))
    events.close(closed)
    (seen, lost), grafts = events.follow_up(), events.grafts
    removed = ~np.isin(events.reason, (r.WAITING, r.TRANSPLANTED))
    listings = r.Listings(
        events.listings.further(_AS_WRITTEN),
        id=events.ids,
        patient=events.patient,
        origin=_places(events.order),
        listed=events.listed - start,
        exit=events.exit - start,
        reason=events.reason,
        death=np.where(removed, events.death - start, np.inf),
        retransplant=people.retransplants(events),
        blood_group=own,
        **values,
    )
    donors = r.Donors(
        events.donors.further(_AS_WRITTEN),
        id=events.donor_ids,
        time=events.offered - start,
        blood_group=given,
        grafts=np.bincount(events.donor, minlength=len(given)).clip(1),
        **people.donor_values(events.donors, absent),
    )
    transplants = r.Transplants(
        grafts.further({}),
        listing=events.listing,
        donor=events.donor,
        time=listings.exit[events.listing],
        last_seen=seen - start,
        death=events.death[events.listing] - start,
        graft_loss=lost - start,
        cold_hours=people.completed(grafts, "cold_hours", cold_hours(grafts), absent),
        split=events.split,
    )
    return r.History(
        *_in_order(listings, replace(updates, time=updates.time - start), donors, transplants),
        first_day=_EPOCH + timedelta(start),
        end=end - start,
        closed=closed - start,
        has_blood_groups=groups is not None,
        simulated=settings.simulated,
        notes=tuple(notes),
        absent=absent,
    )


def _period(
    events: Events, updated: Floats, settings: SimulationSettings
) -> tuple[float, float, float]:
    """The replay's first and last days, and the last on which the list was observed."""
    closed = _last_day(events, updated)
    first, last = events.offered.min(), min(events.offered.max(), closed)
    start = (settings.start - _EPOCH).days if settings.start else first
    end = (settings.end - _EPOCH).days if settings.end else last
    period = f"from {day_words(start)} to {day_words(end)}"
    span = f"The donors run from {day_words(first)} to {day_words(last)}"
    if not ((events.offered >= start) & (events.offered <= end)).any():
        mend = f"{span}, so choose a start and an end within that."
        raise InputError(f"There is no donor {period}.", mend, setting=Setting(("start",)))
    if end > closed + QUIET:
        cause = f"The replay runs {period}, but the records stop on {day_words(closed)}."
        raise InputError(cause, "Choose an earlier end.", setting=Setting(("end",)))
    if not ((events.listed <= end) & ~(events.exit < start)).any():
        raise events.listings.error("listed", f"nobody is waiting {period}.", "Check the dates.")
    if not (events.listed < start).any():
        events.listings.say("nobody was listed before the first day, so the list starts empty")
    for outside, when in (
        (events.exit < start, "ended before the replay starts, and is left out"),
        (events.listed > end, "began after the replay ends, and is left out"),
        (
            (events.listed <= end) & (events.exit > end) & (events.reason != r.WAITING),
            "ended after the replay does, so its exit is not counted",
        ),
    ):
        events.listings.note(outside, f"the wait {when} (the replay runs {period})")
    return float(start), float(end), float(max(closed, end))


def _last_day(events: Events, updated: Floats) -> float:
    """The last date, but for strays: a mistyped year must not keep everyone waiting for years."""
    days = np.concatenate([events.listed, events.exit, events.offered, updated])
    days = np.sort(days[~np.isnan(days)])
    last = days[-int(STRAYS * len(days)) - 2 :]
    if len(gaps := np.flatnonzero(np.diff(last) > r.YEAR)) and len(days) > 1 / STRAYS:
        events.listings.say(
            f"the list is taken to close on {day_words(last[gaps[0]])}, since nothing more is "
            f"recorded until {day_words(last[gaps[0] + 1])}"
        )
        return float(last[gaps[0]])
    return float(days[-1])


def _places(order: Ints) -> Ints:
    """Where each row goes, if the rows are taken in this order."""
    return np.argsort(order)


def _in_order(
    listings: r.Listings, updates: r.Updates, donors: r.Donors, transplants: r.Transplants
) -> tuple[r.Listings, r.Updates, r.Donors, r.Transplants]:
    place, by_time = listings.origin, np.lexsort((donors.id.astype(str), donors.time))
    rows = np.argsort(place[updates.listing], kind="stable")
    grafts = np.argsort(place[transplants.listing])
    return (
        listings.take(_places(place)),
        updates.take(rows, listing=place[updates.listing[rows]]),
        donors.take(by_time),
        transplants.take(
            grafts,
            listing=place[transplants.listing[grafts]],
            donor=_places(by_time)[transplants.donor[grafts]],
        ),
    )
