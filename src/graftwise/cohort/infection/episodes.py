"""Group the isolates that count into episodes of infection, as each rule set does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise.clinical.organisms import Organism
from graftwise.cohort.infection.isolates import CONTAMINANT, Isolate
from graftwise.cohort.infection.rules import RuleSet
from graftwise.tables.zones import DAY, HOUR

OPENS, JOINS, REPEAT = "opens an episode", "joins an episode", "repeat"


@dataclass(eq=False)
class Episode:
    """It begins with the first of its `isolates`. `organisms` leaves out mere repeats."""

    patient: int
    time: int
    isolates: list[Isolate]
    organisms: list[Organism]

    @property
    def kind(self) -> str:
        kinds = {organism.kind for organism in self.organisms}
        if "candida" in kinds:
            return "mixed" if "bacterium" in kinds else "candidemia"
        return "bacteremia" if "bacterium" in kinds else "fungemia"

    def take(self, isolate: Isolate, verdict: str, reason: str) -> None:
        self.isolates.append(isolate)
        isolate.decide(verdict, reason, self.time)


def narrowest_names(organisms: Iterable[Organism]) -> list[str]:
    """Without any name that another makes more exact, and with pathogens before commensals."""
    found = set(organisms)
    kept = (a for a in found if not any(a.name != b.name and a.contains(b) for b in found))
    return [organism.name for organism in sorted(kept, key=lambda one: (one.skin, one.name))]


def as_events(episodes: Sequence[Episode]) -> pd.DataFrame:
    """The episodes as the rest of the package takes events."""
    organisms = ["; ".join(narrowest_names(one.organisms)) for one in episodes]
    return pd.DataFrame(
        {
            "patient": np.array([one.patient for one in episodes], np.int64),
            "time": np.array([one.time for one in episodes], np.int64),
            "kind": pd.Series([one.kind for one in episodes], dtype=str),
            "organisms": pd.Series(organisms, dtype=str),
        }
    )


def find_episodes(isolates: Sequence[Isolate], rules: RuleSet) -> list[Episode]:
    """The episodes among one patient's isolates. Each isolate gets its verdict."""
    if rules.name == "auto-cand":
        return _by_clocks(isolates, rules)
    counted = [isolate for isolate in isolates if isolate.counts]
    if rules.name == "nhsn":
        return _by_timeframe(counted, rules)
    return [first_infection(counted, rules)] if counted else []


def _opened(isolate: Isolate, why: str) -> Episode:
    episode = Episode(isolate.patient, isolate.time, [], [isolate.organism])
    episode.take(isolate, OPENS, why)
    return episode


def _add(isolate: Isolate, episode: Episode, why: str) -> None:
    known = any(isolate.organism.matches(organism) for organism in episode.organisms)
    episode.organisms.append(isolate.organism)
    episode.take(isolate, REPEAT if known else JOINS, why)


def first_infection(counted: Sequence[Isolate], rules: RuleSet) -> Episode:
    episode = _opened(counted[0], "It is the first infection.")
    for isolate in counted[1:]:
        if isolate.since(counted[0]) <= round(rules.merge_hours * HOUR):
            _add(isolate, episode, "It belongs to the first infection.")
        else:
            isolate.decide("after the first infection", f"That began on {counted[0].when}.")
    return episode


def _by_timeframe(counted: Sequence[Isolate], rules: RuleSet) -> list[Episode]:
    """NHSN: all that grows within so many calendar days, in one admission, is one episode."""
    episodes: list[Episode] = []
    days, admission = rules.repeat_days or 0, ""
    for isolate in counted:
        moved = admission and isolate.admission and admission != isolate.admission
        day = isolate.day_from(episodes[-1].isolates[0]) if episodes else np.inf
        if day <= days and not moved:
            _add(isolate, episodes[-1], f"It falls on day {day} of a {days:g}-day timeframe.")
            admission = admission or isolate.admission
        else:
            episodes.append(_opened(isolate, "It meets the NHSN culture criteria."))
            admission = isolate.admission
    return episodes


@dataclass
class _Clock:
    organism: Organism  # the narrowest name so far
    last: Isolate
    episode: Episode


def _by_clocks(isolates: Sequence[Isolate], rules: RuleSet) -> list[Episode]:
    """AUTO-CAND: each organism has a clock, and opens no episode until that has run out."""
    episodes: list[Episode] = []
    clocks: list[_Clock] = []
    span, merge = round((rules.repeat_days or 0) * DAY), round(rules.merge_hours * HOUR)
    for isolate in isolates:
        if not isolate.counts and isolate.verdict != CONTAMINANT:
            continue
        organism = isolate.organism
        clocks = [clock for clock in clocks if isolate.since(clock.last) < span]
        if running := [clock for clock in clocks if clock.organism.matches(organism)]:
            why = (
                f"The same organism grew on {running[0].last.when}, under "
                f"{rules.repeat_days:g} days before. Its clock restarts."
            )
            running[0].episode.take(isolate, REPEAT, why)
            for clock in running:
                clock.last = isolate
                if isolate.counts and clock.organism.contains(organism):
                    clock.organism = organism
                    clock.episode.organisms.append(organism)
        elif isolate.counts:
            if episodes and isolate.since(episodes[-1].isolates[0]) <= merge:
                _add(isolate, episodes[-1], f"It is within {rules.merge_hours:g} h of the origin.")
            else:
                episodes.append(_opened(isolate, "No episode of it is open."))
            clocks.append(_Clock(organism, isolate, episodes[-1]))
    return episodes
