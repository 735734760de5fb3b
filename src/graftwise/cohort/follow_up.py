"""How long each index event is followed, and whether an outcome comes in that time.

Follow-up ends at death or at censoring, and can end on leaving or at the patient's next index
event. An outcome counts if it is later than `after` and no later than `until`. Time at risk runs to
`end`, whose cause is `status`. `after` and `until` differ from the row's time and `end` where a
date has no time of day.
"""

import numpy as np
import pandas as pd

from graftwise._types import Bools, Ints
from graftwise.cohort.index_file import IndexFile
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.patients import Demographics
from graftwise.tables.zones import DAY, HOUR, NEVER, NO_TIME

DEATH, NEXT_EVENT, LEFT, CENSORED = "death", "next index event", "left", "censored"
MONTH = 30 * DAY


def with_ends(
    index: IndexTimes, file: IndexFile, demographics: Demographics, at_next: bool, at_leaving: bool
) -> IndexTimes:
    """Add `until`, `end` and `status`; and `left` and `died_there`, even if follow-up goes on."""
    death, dead_by, in_row = _ending("death", index, file, demographics)
    seen, seen_by, own_seen = _ending("last_seen", index, file, demographics)
    left, left_by, _ = _ending("left", index, file, Demographics())
    following, next_after = (index.events[key].to_numpy() for key in ("next", "next_after"))

    def own_death_past(end: Ints) -> Bools:
        """A death that is copied onto a patient's earlier stays is not the row's own."""
        return in_row & ~(in_row & (end < following) & (following <= dead_by)).any()

    # Someone who left on the day of death, or was last seen on it, was alive until then.
    for alive in (left, seen) if file.source.section.moment else (left,):
        death = np.where((death < alive) & (alive <= dead_by), alive, death)
    # A discharge may be entered some hours before the death that it stands for.
    died_there = (death != NEVER) & (death - own_death_past(left_by) * DAY <= left_by)

    # A row's own last_seen is passed only by a death in that same row. A patient's last_seen is
    # passed by any death or later event, which shows that the patient was followed until then.
    own_death = own_death_past(seen_by)
    died_seen = (death != NEVER) & (own_death | ~own_seen | (death <= seen_by))
    lost = ~died_seen & (own_seen | (following == NEVER) | (not at_next))
    index.log.warn(
        (own_seen & own_death & (death - DAY > seen_by)).sum(),
        "Deaths over a day after the last_seen in their own row",
        "They count. If last_seen is a discharge, after which deaths do not, name it as left.",
    )
    never = np.full(len(index), NEVER)
    observed = [index.events.get(key, never) for key in ("observed", "observed_by")]
    close = np.minimum(observed, file.study_end())
    index.log.warn(
        ((death != NEVER) & (death > observed[1]) & (death - MONTH <= observed[1])).sum(),
        "Index events whose patient died within 30 days after the period of observation ended",
        "They are censored at its end, as the living are.",
    )
    gone = at_leaving & ~died_there
    ends = {  # the time as written, and the latest that it may mean; the first listed wins a tie
        DEATH: np.where(died_seen & ~gone, (death, dead_by), NEVER),
        NEXT_EVENT: (following, following) if at_next else (never, never),
        LEFT: np.where(gone, (left, left_by), NEVER),
        CENSORED: np.minimum(np.where(lost, (seen, seen_by), NEVER), close),
    }
    until = np.min([latest for _, latest in ends.values()], axis=0)
    first = [(latest == until) & (until != NEVER) for _, latest in ends.values()]
    status = np.select(first, list(ends), CENSORED)
    end = np.select(first, [time for time, _ in ends.values()], NEVER)
    # What counts as before the next event belongs to this one.
    until = np.where(status == NEXT_EVENT, next_after, until)
    return index.assign(until=until, end=end, status=status, left=left, died_there=died_there)


def _ending(
    key: str, index: IndexTimes, file: IndexFile, demographics: Demographics
) -> tuple[Ints, Ints, Bools]:
    """A time as written, the latest that it may mean, and whether it is the row's own."""
    time = latest = np.full(len(index), NEVER)
    in_row = file.times(key, index)
    for given in filter(None, (demographics.times(key, index.patient), in_row)):
        time = np.where(given.time == NO_TIME, time, given.time)
        latest = np.where(given.time == NO_TIME, latest, given.latest)
    cause = f"{key} is before the index event."
    mend = "Correct one of the dates, or leave such rows out under [index.filters]."
    file.refuse(index, latest < index.time, key, cause, mend)
    own = in_row.time != NO_TIME if in_row else np.zeros(len(index), bool)
    return np.maximum(time, index.time), latest, own


def without_early_deaths(index: IndexTimes, hours: float) -> IndexTimes:
    """Leave out those who died within `hours` of the index event, unless that is 0."""
    died = (index.events["status"] == DEATH).to_numpy()
    early = index.clock.since(index.time, index.events["end"].to_numpy()) <= hours * HOUR
    return index.without(died & early & (hours > 0), f"Died within {hours:g} h")


def soonest(asked: pd.DataFrame, events: pd.DataFrame) -> Ints:
    """For each row asked, the least `seen` of the patient's events `at` or after its `since`."""
    events = events.astype(np.int64).sort_values("at", ascending=False)
    events["seen"] = events.groupby("patient")["seen"].cummin().astype("Int64")
    events = events.drop_duplicates(["patient", "at"], keep="last").iloc[::-1]
    asked = asked.astype(np.int64).sort_values("since")
    found = pd.merge_asof(
        asked, events, left_on="since", right_on="at", by="patient", direction="forward"
    )
    return found["seen"].set_axis(asked.index).sort_index().to_numpy(np.int64, na_value=NEVER)


def first_times(index: IndexTimes, events: pd.DataFrame) -> Ints:
    """For each row, when the first of `events` came during its follow-up, or else NEVER.

    `events` has `patient` and `time`, in any order.
    """
    asked = pd.DataFrame({"patient": index.patient, "since": index.events["after"].array + 1})
    first = soonest(asked, events[["patient"]].assign(at=events["time"], seen=events["time"]))
    return np.where(first <= index.events["until"], first, NEVER)


def time_to_event(index: IndexTimes, name: str, first: Ints, horizon: float | None) -> pd.DataFrame:
    """The outcome of each row, given its `first_times`.

    `status` and `days` say what came first, and when. The column `name` says whether the outcome
    came within any `horizon` in days, and is blank for a patient who was censored sooner.
    """
    happened = first != NEVER
    end = index.events["end"].mask(happened, first)
    days = pd.Series(index.clock.since(index.start, end.to_numpy()) / DAY, end.index)
    days = days.where(end != NEVER)
    status = index.events["status"].mask(happened, name).where(days.notna())
    unknown = days.isna()
    index.log.warn(
        unknown.sum(), "Index events with no end of follow-up", "Their outcome is blank."
    )
    if horizon:
        unknown |= (status == CENSORED) & (days < horizon)
        happened = happened & (days <= horizon)
    answer = pd.Series(np.where(happened, "yes", "no"), days.index).mask(unknown)
    days = np.ceil(days * 1e4 - 1e-7) / 1e4 + 0.0  # up, so as not to cross a horizon
    return pd.DataFrame({name: answer, "status": status, "days": days})
