"""The moments of use, and who is still at risk at each.

Each index event becomes a row for each moment. A row's `time` is then the last instant whose
knowledge it may use, and its `start` is where its follow-up starts. They differ only for a visit
that has a date but no time. The index event's own times become `index_time` and `index_after`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise.cohort.follow_up import CENSORED, DEATH, LEFT, NEXT_EVENT
from graftwise.cohort.histories import Histories
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.labs import TimedRows
from graftwise.cohort.sections.index import Moments
from graftwise.tables.zones import DAY

ENTRY = "entry"  # in the log, the flow of index events, where that of "rows" counts moments


def at_moments(index: IndexTimes, moments: Moments | None, histories: Histories) -> IndexTimes:
    events = index.events.assign(row=index.rows, index_time=index.time)
    events["index_after"] = events["after"]
    if moments and (query := moments.query):
        events = _at_visits(events, histories.events(query, "the moment"))
    else:
        spans = [round(days * DAY) for days in (moments.days if moments else [0])]
        times = [index.clock.before(index.time, -span) if span else index.time for span in spans]
        events = pd.concat([events.assign(time=time, start=time) for time in times])
    events["after"] = np.maximum(events["after"], events["time"])
    log = index.log
    if moments and moments.several:
        log.count("rows", "Index events that stay", len(index), always=True)
        log.counts[:] = [c._replace(table=ENTRY) if c.table == "rows" else c for c in log.counts]
        log.count("rows", "Moments", len(events), always=True)
        unseen = len(index) - events["row"].nunique()
        log.warn(unseen, "Index events with no visit after them", "They have no row.")
    events = events.sort_values(["patient", "index_time", "time"], ignore_index=True)
    return replace(index, events=events)


def _at_visits(events: pd.DataFrame, visits: TimedRows) -> pd.DataFrame:
    """A visit belongs to the latest index event that is not after it."""
    times = {"start": visits.times.time, "time": visits.times.latest}
    found = pd.DataFrame({"patient": visits.patient} | times, dtype=np.int64).drop_duplicates()
    found = events.drop(columns="time").merge(found, on="patient")
    own = (found["time"] >= found["index_time"]) & (found["time"] < found["following"])
    found["start"] = np.maximum(found["start"], found["index_time"])
    return found[own].sort_values("time").drop_duplicates(["row", "start"], keep="last")


def still_at_risk(index: IndexTimes, follow: bool) -> IndexTimes:
    """Without those who may have died or gone by the moment. At the index itself, nobody has.

    A row with no follow-up left says nothing of the outcome, but its risk can still be asked for.
    """

    def without(index: IndexTimes, column: str, reason: str, status: str = "") -> IndexTimes:
        events = index.events
        gone = (events[column] <= events["time"]) & (events["time"] > events["index_time"])
        if status:
            gone &= events["status"] == status
        if status == CENSORED and not follow:
            gone &= events["until"] < events["start"]
        return index.without(gone.to_numpy(), reason)

    index = without(index, "end", "Died by the moment", DEATH)
    index = without(index, LEFT, "Left by the moment")
    index = without(index, "end", "Had the next index event by the moment", NEXT_EVENT)
    return without(index, "end", "No longer followed at the moment", CENSORED)


def days_since_index(index: IndexTimes) -> np.ndarray:
    since = index.clock.since(index.events["index_time"].to_numpy(), index.start)
    return (since / DAY).round(6)
