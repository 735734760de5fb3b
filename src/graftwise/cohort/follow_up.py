"""Index events, such as transplants: the first infection after each, or the end of follow-up."""

from collections import Counter

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.cohort.blood import Blood
from graftwise.cohort.coding import NEVER
from graftwise.cohort.people import People, Register, refuse_unreadable
from graftwise.cohort.rules import DAY, HOUR
from graftwise.cohort.settings import Index
from graftwise.cohort.sources import Rows, Source
from graftwise.cohort.verdicts import UNRESOLVED, Episode, first_infection, names
from graftwise.errors import InputError
from graftwise.tables import ColumnOptions, read_column

OPEN = np.iinfo(np.int64).max
BEFORE = 30 * DAY  # an organism in the blood this long before the index event is flagged


def read_index(source: Source, own: Index) -> Rows:
    return source.load(
        {"patient": own.patient} | {f"keep {name}": name for name in own.keep},
        {"time": own.time, "death": own.death, "last_seen": own.last_seen},
        {"age": own.age},
        own.date,
    )


def follow(
    source: Source, own: Index, rows: Rows, register: Register, people: People, blood: Blood
) -> tuple[pd.DataFrame, list[Episode], Floats | None]:
    """A row for each index event, the first infections by any horizon, and the ages."""
    events = _events(source, own, rows, register, people)
    ledger, rules = source.ledger, blood.rules
    patient, origin = events["patient"].to_numpy(), events["origin"].to_numpy()
    stated = rows.values["age"][events.index] if own.age else None
    ages = people.ages(patient, origin, stated)
    died, lived = events["status"] == "death", events["end"] - events["origin"]
    keep = np.ones(len(events), bool)
    for what, out in {
        "After the study's end": origin > _study_end(own),
        f"Under {rules.min_age:g} years old": ages is not None and ages < rules.min_age,
        f"Died within {rules.early_death_hours:g} h": died
        & (lived <= rules.early_death_hours * HOUR)
        & (rules.early_death_hours > 0),
    }.items():
        ledger.count("rows", what, (keep & out).sum())
        keep &= np.logical_not(np.asarray(out))
    events = events[keep]

    isolates, found = dict(blood.by_patient()), []
    details: list[tuple[object, ...]] = []
    tally: Counter[str] = Counter()
    dated = blood.cultures["dated"].to_numpy()
    spans = events[["patient", "origin", "after", "until", "end", "status"]]
    for who, start, after, until, end, status in spans.itertuples(index=False):
        cultures = isolates.get(who, [])
        that_day = (one for one in cultures if one.counts and one.time // DAY == start // DAY)
        tally["unordered"] += any(after > start or dated[one.culture] for one in that_day)
        during = [one for one in cultures if after < one.time <= until]
        counted = [one for one in during if one.counts]
        first = counted[0].time if counted else OPEN
        tally["doubts"] += any(one.verdict == UNRESOLVED and one.time < first for one in during)
        if not counted:
            details.append(
                (status, np.nan if end == OPEN else (end - start) / DAY, None, None, None)
            )
            continue
        episode = first_infection(counted, rules)
        if not own.horizon or first - start <= own.horizon * DAY:
            found.append(episode)
        earlier = (one.organism for one in cultures if start - BEFORE <= one.time <= after)
        before = any(a.matches(b) for a in earlier for b in episode.organisms)
        listed = "; ".join(names(episode.organisms))
        details.append(("infection", (first - start) / DAY, episode.kind, listed, _word(before)))
    followed = set(events["patient"])
    for who, cultures in isolates.items():
        for one in cultures:
            if not one.verdict:
                why = "It is before the index event, or after follow-up ended."
                one.decide(
                    "outside follow-up", why if who in followed else "The patient has no row."
                )

    columns = ["status", "days", "kind", "organisms", "present_before"]
    table = pd.DataFrame(details, index=events.index, columns=columns).astype({"days": float})
    infected, days = table["status"] == "infection", table["days"]
    if own.horizon:
        unknown = ~infected & (table["status"] == "censored") & (days < own.horizon)
        infected &= days <= own.horizon
    else:
        unknown = days.isna()
    table.insert(0, "infection", infected.map(_word).where(~(unknown | days.isna())))
    table["days"] = np.ceil(days * 1e4 - 1e-7) / 1e4 + 0.0  # up, so as not to cross a horizon
    table["status"] = table["status"].where(days.notna())
    for name in own.keep:
        if name in table or name in ("patient", "origin"):
            raise InputError(f'[index] keeps "{name}", which the table has already. Rename it.')
        table[name] = np.asarray(rows.texts[f"keep {name}"])[events.index]
    ledger.warn(
        days.isna().sum(), "Index events with no end of follow-up", "Their outcome is blank."
    )
    ledger.warn(
        tally["doubts"],
        "Index events with an unresolved isolate before any infection",
        "Their outcome may change when its name is settled.",
    )
    ledger.warn(
        tally["unordered"],
        "Index events with a positive culture that day, and no time to show which was first",
        "Such a culture counts as before the event. Give both times to settle it.",
    )
    whole = pd.concat([events[["patient", "origin"]], table], axis=1).reset_index(drop=True)
    return whole, found, None if ages is None else ages[keep]


def _word(truth: bool) -> str:
    return "yes" if truth else "no"


def _study_end(own: Index) -> int:
    if not own.study_end:
        return OPEN
    options = ColumnOptions(type="date", date_order=own.date_order)
    end = read_column(pd.Series([own.study_end], name="study_end"), options)[0].iloc[0]
    if pd.isna(end):
        raise InputError(f'[index]: study_end = "{own.study_end}" is no date. Write "2024-12-31".')
    return int(end.normalize().to_datetime64().astype("datetime64[us]").view(np.int64)) + DAY - 1


def _events(
    source: Source, own: Index, rows: Rows, register: Register, people: People
) -> pd.DataFrame:
    """Each event, indexed by its place in `rows`.

    Cultures count from `after` to `until`, and time runs from `origin` to `end`. They differ where
    a date has no time.
    """
    patient, origin = register.of(rows.texts["patient"]), rows.times["time"].time
    for role, stamps in rows.times.items():
        refuse_unreadable(source, role, stamps, rows.numbers, patient >= 0)
    placed = (patient >= 0) & (origin != NEVER)
    source.ledger.count("rows", "Index events", len(origin), always=True)
    source.ledger.count("rows", "Without a patient or a time", (~placed).sum())
    source.ledger.warn(
        rows.times["time"].dated.sum(),
        "Index events with a date but no time",
        "They are placed at the start of that day, so its laboratory results are not used.",
    )
    order = np.flatnonzero(placed)[np.lexsort((origin[placed], patient[placed]))]
    patient, origin, numbers = patient[order], origin[order], rows.numbers[order]

    def refuse(wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            row = numbers[wrong.argmax()]
            raise InputError(f"{source.path.name}, row {row}: {fault} Such rows: {wrong.sum():,}.")

    def stamps_of(role: str) -> tuple[Ints, Ints]:
        """The time as written and the latest that it may mean, or OPEN."""
        time = latest = np.full(len(order), OPEN)
        given = rows.times[role].take(order) if role in rows.times else None
        for stamps in filter(None, (people.stamps(role, patient), given)):
            time = np.where(stamps.time == NEVER, time, stamps.time)
            latest = np.where(stamps.time == NEVER, latest, stamps.latest)
        refuse(latest < origin, f"{role} is before the index event. Correct one of the dates.")
        return np.maximum(time, origin), latest

    again = np.append(patient[1:] == patient[:-1], False)[: len(order)]
    following = np.where(again, np.roll(origin, -1), OPEN)
    refuse(following == origin, "the patient has this index event twice. Remove one.")
    (death, dead_by), (seen, seen_by) = stamps_of("death"), stamps_of("last_seen")
    # A death or a later event shows that the patient was followed until then.
    ends = {"death": (death, dead_by), "next index event": (following, following)}
    lost = (death == OPEN) & (following == OPEN)
    close = _study_end(own)
    seen, seen_by = (np.minimum(np.where(lost, t, OPEN), close) for t in (seen, seen_by))
    ends["censored"] = seen, seen_by
    times, untils = (np.array([end[side] for end in ends.values()]) for side in (0, 1))
    first, places = untils.argmin(axis=0), np.arange(len(order))
    status = np.where(untils.min(axis=0) == OPEN, "censored", np.array(list(ends))[first])
    after = rows.times["time"].latest[order]
    # What counts as before the next event belongs to this one.
    until = np.where(status == "next index event", np.roll(after, -1), untils[first, places])
    return pd.DataFrame(
        {
            "patient": patient,
            "origin": origin,
            "after": after,
            "until": until,
            "end": times[first, places],
            "status": status,
        },
        index=order,
    )
