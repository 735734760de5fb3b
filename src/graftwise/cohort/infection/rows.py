"""Infection as the rows of a study table, or as the outcome of other index events.

| `rows` | Column | Meaning |
| --- | --- | --- |
| `episodes` | `candidemia` | The outcome. It is yes for a mixed episode too. |
| `draws` | `positive` | The outcome: any growth. It is blank if the result is not known. |
| `draws` | `result` | It tells infections from contaminants. |
| `index` | `infection` | The outcome, under this name in `status` too. |
| `index` | `present_before` | The same organism grew in blood in the 30 days before the moment. |

`kind` and `organisms` describe the infection. `infection` is blank, in place of no, if a culture in
that time has a result that is not understood or is too vague to class. Columns that give the
outcome away are never predictors, with or without the study file.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.cohort.follow_up import first_times
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.infection.episodes import (
    Episode,
    as_events,
    find_episodes,
    first_infection,
    narrowest_names,
)
from graftwise.cohort.infection.isolates import (
    CONTAMINANT,
    NEGATIVE,
    POSITIVE,
    UNRESOLVED,
    BloodCultures,
    Isolate,
)
from graftwise.cohort.labs import TimedRows
from graftwise.cohort.log import CohortLog
from graftwise.cohort.patients import Demographics
from graftwise.cohort.times import Timestamps
from graftwise.tables.zones import DAY, NEVER, NO_TIME

BEFORE = 30 * DAY  # an organism in the blood this long before the index event is flagged


@dataclass(frozen=True)
class InfectionRows:
    """`outcome` has the columns that say what each row was. `episodes` are those it counts."""

    index: IndexTimes
    outcome: pd.DataFrame
    episodes: list[Episode]


def episode_rows(blood: BloodCultures, demographics: Demographics, log: CohortLog) -> InfectionRows:
    """A row for each episode."""
    rules = blood.rules
    episodes = [one for own in blood.by_patient.values() for one in find_episodes(own, rules)]
    events = as_events(episodes)
    if "age" in blood.specimens:
        ages = blood.specimens["age"].to_numpy()
        events["age"] = ages[[one.isolates[0].culture for one in episodes]]
    index = IndexTimes.from_events(events, "Episodes", demographics, log, blood.clock)
    index = index.aged_at_least(rules.min_age)
    why = f"But the patient was under {rules.min_age:g} at the origin."
    for too_young in events.index.difference(index.events.index):
        for isolate in episodes[too_young].isolates:
            isolate.decide("under age", why)
    outcome = index.events[["kind", "organisms"]]
    candida = outcome["kind"].isin(["candidemia", "mixed"])
    outcome.insert(0, "candidemia", np.where(candida, "yes", "no"))
    return InfectionRows(index, outcome, [episodes[place] for place in outcome.index])


def draw_rows(blood: BloodCultures, demographics: Demographics, log: CohortLog) -> InfectionRows:
    """A row for each blood culture, whatever grew."""
    episodes = episode_rows(blood, demographics, CohortLog()).episodes
    grown: dict[int, list[Isolate]] = {}
    for isolate in blood.isolates:
        grown.setdefault(isolate.culture, []).append(isolate)
    draws = blood.specimens
    result = np.where(draws["finding"] == NEGATIVE, "no growth", "no result").astype(object)
    organisms = np.full(len(draws), None, object)
    for culture, own in grown.items():
        names = narrowest_names(one.organism for one in own if one.organism.grew)
        result[culture] = _result(own) if names else "not understood"
        organisms[culture] = "; ".join(names) or None
    positive = draws["finding"].map({POSITIVE: "yes", NEGATIVE: "no"})
    outcome = draws[["specimen"]].astype(str)
    outcome = outcome.assign(positive=positive, result=result, organisms=organisms)
    events = draws.filter(["patient", "time", "age"])
    index = IndexTimes.from_events(events, "Draws", demographics, log, blood.clock)
    index = index.aged_at_least(blood.rules.min_age)
    return InfectionRows(index, outcome.loc[index.events.index], episodes)


def _result(isolates: list[Isolate]) -> str:
    if any(one.counts or one.episode_time != NO_TIME for one in isolates):
        return "infection"
    verdicts = {one.verdict for one in isolates}
    if verdicts == {CONTAMINANT}:
        return CONTAMINANT
    return UNRESOLVED if UNRESOLVED in verdicts else "other organism"


def infection_times(blood: BloodCultures) -> TimedRows:
    """The cultures that count as an infection, each at its collection."""
    counted = _as_events([one for one in blood.isolates if one.counts])
    time, no = counted["time"].to_numpy(), np.zeros(len(counted), bool)
    return TimedRows(counted["patient"].to_numpy(), Timestamps(time, time, no, no), time)


def infection_after(
    blood: BloodCultures, index: IndexTimes, outcome: pd.DataFrame, horizon: float | None
) -> InfectionRows:
    """`outcome`, whose first column says yes or no, with each row's first infection described."""
    counted = _as_events([one for one in blood.isolates if one.counts])
    first = first_times(index, counted)
    outcome = _blank_where_unread(outcome, blood, index, horizon)
    answers = outcome.iloc[:, 0]
    later = (answers.name != "infection") & (  # than another of the outcome's events
        index.clock.since(index.start, first) / DAY > outcome["days"].to_numpy() + 1e-9
    )
    first = np.where(later, NEVER, first)
    episodes, details = {}, {}
    for row in index.events.assign(first=first)[first != NEVER].itertuples():
        own = blood.by_patient[row.patient]
        during = [one for one in own if one.counts and row.first <= one.time <= row.until]
        episode = first_infection(during, blood.rules)
        if answers[row.Index] == "yes":
            episodes[episode.patient, episode.time] = episode  # once, for all its moments
        earlier = (one.organism for one in own if row.time - BEFORE <= one.time <= row.after)
        present = any(a.matches(b) for a in earlier for b in episode.organisms)
        organisms = "; ".join(narrowest_names(episode.organisms))
        details[row.Index] = (episode.kind, organisms, "yes" if present else "no")
    followed = set(index.patient)
    for isolate in blood.isolates:
        if not isolate.verdict:
            why = "It is before the index event, or after follow-up ended."
            if isolate.patient not in followed:
                why = "The patient has no row."
            isolate.decide("outside follow-up", why)
    _warn_of_doubts(blood, index, counted, first)
    described = [details.get(label, (None, None, None)) for label in outcome.index]
    columns = ["kind", "organisms", "present_before"]
    outcome = outcome.join(pd.DataFrame(described, outcome.index, columns))
    return InfectionRows(index, outcome, list(episodes.values()))


def _blank_where_unread(
    outcome: pd.DataFrame, blood: BloodCultures, index: IndexTimes, horizon: float | None
) -> pd.DataFrame:
    """A patient with an unknown phrase, or growth too vague to class, may have been infected."""
    named = {one.culture for one in blood.isolates if one.verdict != UNRESOLVED}
    unread = _as_events(
        [one for one in blood.isolates if not one.organism.understood or one.culture not in named]
    )
    first = first_times(index, unread)
    in_time = (first != NEVER) & (index.clock.since(index.time, first) <= (horizon or np.inf) * DAY)
    in_doubt = (outcome.iloc[:, 0] != "yes") & in_time
    index.log.warn(
        in_doubt.sum(),
        "Index events with no infection, but a culture whose result is unknown or vague",
        "Their outcome is blank.",
    )
    return outcome.mask(in_doubt, axis=0)


def _as_events(isolates: list[Isolate]) -> pd.DataFrame:
    rows = [(one.patient, one.time, one.culture) for one in isolates]
    return pd.DataFrame(rows, columns=["patient", "time", "culture"], dtype=np.int64)


def _warn_of_doubts(
    blood: BloodCultures, index: IndexTimes, counted: pd.DataFrame, first: Ints
) -> None:
    unresolved = _as_events([one for one in blood.isolates if one.verdict == UNRESOLVED])
    index.log.warn(
        (first_times(index, unresolved) < first).sum(),
        "Index events with an unresolved isolate before any infection",
        "Their outcome may change when its name is settled.",
    )
    date_only = blood.specimens["date_only"].to_numpy()[counted["culture"]]
    drawn, began = (index.clock.local(own["time"].to_numpy()) for own in (counted, index.events))
    cultures = counted[["patient"]].assign(day=drawn // DAY, date_only=date_only)
    that_day = index.events.assign(day=began // DAY).merge(cultures, on=["patient", "day"])
    unordered = that_day[that_day["date_only"] | (that_day["after"] > that_day["time"])]
    index.log.warn(
        len(unordered.drop_duplicates(["patient", "time"])),
        "Index events with a positive culture that day, and no time to show which was first",
        "Such a culture counts as before the event. Give both times to settle it.",
    )
