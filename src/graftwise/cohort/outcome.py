"""The outcome as the first of some events, and the events that compete with it.

An event that may lie between the index event and the moment, or at either, takes the row out, since
the patient was no longer at risk. Where the order of two later events is not known, the outcome
comes first.

| Case | Result |
| --- | --- |
| An event, death or discharge is at a later moment, or is dated on its day. | No row. |
| An event in another table is at the index event, or is dated on its day. | No row. |
| There is no `moment`, and a death or a `column` event is on the index day. | It counts. |
| A culture is on the index day, and one of the two has no time. | It is taken to come before. |
| A result past the limit was collected by the moment, and reported later. | No row. |
| The outcome ties with a competing event, a death or the last contact. | The outcome counts. |
| A competing event ties with the last contact. | The competing event counts. |
| The outcome is exactly at the horizon. | It counts. |

A culture that is taken to come before a retransplant belongs to the earlier graft.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graftwise._types import Bools, Ints
from graftwise.cohort.follow_up import DEATH, soonest, time_to_event
from graftwise.cohort.histories import Histories
from graftwise.cohort.index_file import IndexFile
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.labs import TimedRows
from graftwise.cohort.sections.outcome import OutcomeEvent, OutcomeSection
from graftwise.cohort.times import Timestamps
from graftwise.tables.zones import NEVER, NO_TIME

OUTCOME, COMPETING = "outcome", "competing event"
_EVER = NO_TIME + 1


class OutcomeEvents:
    """Finds the events that `section` lists. `infections` has the cultures that count as one."""

    def __init__(
        self,
        section: OutcomeSection,
        file: IndexFile,
        histories: Histories,
        infections: TimedRows | None,
    ) -> None:
        self._section, self._file = section, file
        self._tables: dict[OutcomeEvent, TimedRows] = {}
        for event in (*section.events, *section.competing):
            if query := event.query:
                self._tables[event] = histories.events(query)
            elif event.test:
                self._tables[event] = histories.crossings(event.test, event.above, event.below)
            elif event.infection and infections:
                self._tables[event] = infections
        # These two already end follow-up, each under its own name.
        self._competing = [e for e in section.competing if not (self._is_death(e) or e.next)]

    def not_yet_had(self, index: IndexTimes, follow: bool) -> IndexTimes:
        """The rows that are still at risk. Without `follow`, only what was known by then counts."""
        events, ever = self._section.events, self._section.first_ever
        had = self._had(index, events, ever, known=True)
        index = index.without(had, "Had the outcome by the moment")
        if follow:
            had = self._had(index, events, ever, known=False)
            index = index.without(had, "Had the outcome by the moment, but it was not yet known")
        had = self._had(index, self._competing, ever=False, known=not follow)
        return index.without(had, "Had a competing event by the moment")

    def follow(
        self, index: IndexTimes, name: str, horizon: float | None
    ) -> tuple[IndexTimes, pd.DataFrame]:
        """The rows, whose follow-up now stops at a competing event; and their outcome."""
        first, _ = self._first(index, self._section.events)
        rival, rival_by = self._first(index, self._competing)
        events = index.events
        wins = (rival != NEVER) & (rival <= events["until"].to_numpy())
        index = index.assign(
            until=np.where(wins, np.minimum(rival_by, events["until"]), events["until"]),
            end=np.where(wins, rival, events["end"]),
            status=np.where(wins, COMPETING, events["status"]),
        )
        first = np.where(first <= index.events["until"], first, NEVER)
        return index, time_to_event(index, name, first, horizon)

    def _is_death(self, event: OutcomeEvent) -> bool:
        return event.death or bool(event.column and event.column == self._file.source.section.death)

    def _own(self, index: IndexTimes, event: OutcomeEvent) -> tuple[Ints, Ints]:
        """The time of an event that belongs to the row, and the latest that it may mean."""
        events = index.events
        if self._is_death(event):
            time = latest = np.where(events["status"] == DEATH, events["end"], NEVER)
        elif own := self._file.times(f"column {event.column}", index):
            time, latest = _or_never(own)
            if (event.column or "").casefold() == (self._file.source.section.left or "").casefold():
                # Hospitals enter a discharge for the dead too, but they did not go home.
                time, latest = np.where(events["died_there"], NEVER, (time, latest))
        else:
            time, latest = events["next"].to_numpy(), events["next_after"].to_numpy()
        return time, latest

    def _had(
        self, index: IndexTimes, events: Sequence[OutcomeEvent], ever: bool, known: bool
    ) -> Bools:
        began, after = (index.events[key].to_numpy() for key in ("index_time", "after"))
        had = np.zeros(len(index), bool)
        for event in events:
            if event not in self._tables:
                # A row's own event, on the day of its index, cannot have come first.
                time, latest = self._own(index, event)
                had |= np.where(index.time > began, time <= index.time, latest < began)
                continue
            table = self._tables[event]
            since = index.events["index_after"].to_numpy() + 1 if event.infection else began
            asked = pd.DataFrame({"patient": index.patient, "since": _EVER if ever else since})
            found = {"patient": table.patient, "at": table.times.latest}
            found["seen"] = table.known if known else table.times.time
            had |= soonest(asked, pd.DataFrame(found, dtype=np.int64)) <= (
                index.time if known else after
            )
        return had

    def _first(self, index: IndexTimes, events: Sequence[OutcomeEvent]) -> tuple[Ints, Ints]:
        """When the first of these came after the moment, and the latest that that may mean."""
        first, by = np.full(len(index), NEVER), np.full(len(index), NEVER)
        asked = pd.DataFrame({"patient": index.patient, "since": index.events["after"].array + 1})
        for event in events:
            if table := self._tables.get(event):
                found = pd.DataFrame({"patient": table.patient, "at": table.times.latest})
                time = soonest(asked, found.assign(seen=table.times.time))
                latest = soonest(asked, found.assign(seen=table.times.latest))
            else:
                time, latest = self._own(index, event)
            first, by = np.minimum(first, time), np.minimum(by, latest)
        return np.maximum(first, index.start), by


def _or_never(times: Timestamps) -> tuple[Ints, Ints]:
    blank = times.time == NO_TIME
    return np.where(blank, NEVER, times.time), np.where(blank, NEVER, times.latest)
