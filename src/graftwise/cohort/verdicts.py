"""One patient's isolates to episodes: the skin rule, then repeats, then merging."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from graftwise.clinical.organisms import Organism
from graftwise.cohort.rules import DAY, HOUR, Rules

OPENS, JOINS, REPEAT = "opens an episode", "joins an episode", "repeat"
CONTAMINANT, UNRESOLVED, NOT_COUNTED = "likely contaminant", "unresolved", "not counted"


@dataclass(eq=False)
class Episode:
    patient: int
    origin: int
    first: "Isolate"
    organisms: list[Organism] = field(default_factory=list)

    @property
    def kind(self) -> str:
        kinds = {organism.kind for organism in self.organisms}
        if "candida" in kinds:
            return "mixed" if "bacterium" in kinds else "candidemia"
        return "bacteremia" if "bacterium" in kinds else "fungemia"


@dataclass(eq=False, slots=True)
class Isolate:
    """One organism in one culture. `culture` numbers the specimens."""

    patient: int
    culture: int
    time: int
    organism: Organism
    skin: bool
    admission: str = ""
    counts: bool = False  # it is evidence of infection, alone or by a second culture
    verdict: str = ""
    reason: str = ""
    episode: Episode | None = None

    def decide(self, verdict: str, reason: str, episode: Episode | None = None) -> None:
        """Add to what the skin rule found."""
        self.verdict, self.reason = verdict, f"{self.reason} {reason}".strip()
        self.episode = episode


def names(organisms: Iterable[Organism]) -> list[str]:
    """The narrowest names, with pathogens before commensals."""
    found = set(organisms)
    kept = (a for a in found if not any(a.name != b.name and a.contains(b) for b in found))
    return [organism.name for organism in sorted(kept, key=lambda one: (one.skin, one.name))]


def stamp(time: int) -> str:
    return str(np.datetime64(time, "us").astype("datetime64[m]")).replace("T", " ")


def qualify(isolates: Sequence[Isolate], rules: Rules) -> None:
    """Mark the isolates that count, and give the others their verdict. They are in time order."""
    for place, isolate in enumerate(isolates):
        organism = isolate.organism
        if not organism.resolved and not isolate.skin:
            why = "too vague to class" if organism.vague else "not known"
            isolate.decide(UNRESOLVED, f"The name is {why}. Settle it in a file of organisms.")
        elif organism.kind == "other" or (rules.name == "nhsn" and not organism.nhsn):
            isolate.decide(NOT_COUNTED, "These rules leave this organism out.")
        elif rules.name == "auto-cand" and organism.kind == "fungus":
            isolate.decide(NOT_COUNTED, "A fungus other than Candida is in neither class.")
        elif not isolate.skin:
            isolate.counts, isolate.reason = True, "One culture is enough for this organism."
        elif partner := _partner(isolates, place, rules):
            isolate.counts = True
            isolate.reason = f"A skin organism, confirmed by the culture of {stamp(partner.time)}."
        else:
            review = " Review it: even one bottle of this may matter." if organism.review else ""
            lone = f"A skin organism, with no second culture {rules.skin_window}.{review}"
            isolate.decide(CONTAMINANT, lone)


def _partner(isolates: Sequence[Isolate], place: int, rules: Rules) -> Isolate | None:
    one = isolates[place]
    for places in (range(place - 1, -1, -1), range(place + 1, len(isolates))):
        for other in map(isolates.__getitem__, places):
            if not rules.are_paired(min(one.time, other.time), max(one.time, other.time)):
                break
            if other.culture != one.culture and one.organism.matches(other.organism):
                return other
    return None


def find_episodes(isolates: Sequence[Isolate], rules: Rules) -> list[Episode]:
    """The episodes among one patient's qualified isolates. Each isolate gets its verdict."""
    if rules.name == "auto-cand":
        return _by_clocks(isolates, rules)
    counted = [isolate for isolate in isolates if isolate.counts]
    if rules.name == "nhsn":
        return _by_timeframe(counted, rules)
    return [first_infection(counted, rules)] if counted else []


def _opened(isolate: Isolate, why: str) -> Episode:
    episode = Episode(isolate.patient, isolate.time, isolate, [isolate.organism])
    isolate.decide(OPENS, why, episode)
    return episode


def _add(isolate: Isolate, episode: Episode, why: str) -> None:
    known = any(isolate.organism.matches(organism) for organism in episode.organisms)
    episode.organisms.append(isolate.organism)
    isolate.decide(REPEAT if known else JOINS, why, episode)


def first_infection(counted: Sequence[Isolate], rules: Rules) -> Episode:
    episode = _opened(counted[0], "It is the first infection.")
    for isolate in counted[1:]:
        if isolate.time - episode.origin <= round(rules.merge_hours * HOUR):
            _add(isolate, episode, "It belongs to the first infection.")
        else:
            isolate.decide("after the first infection", f"That began on {stamp(episode.origin)}.")
    return episode


def _by_timeframe(counted: Sequence[Isolate], rules: Rules) -> list[Episode]:
    episodes: list[Episode] = []
    days, admission = rules.repeat_days or 0, ""
    for isolate in counted:
        moved = admission and isolate.admission and admission != isolate.admission
        day = isolate.time // DAY - episodes[-1].origin // DAY + 1 if episodes else np.inf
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
    last: int
    episode: Episode


def _by_clocks(isolates: Sequence[Isolate], rules: Rules) -> list[Episode]:
    episodes: list[Episode] = []
    clocks: list[_Clock] = []
    span, merge = round((rules.repeat_days or 0) * DAY), round(rules.merge_hours * HOUR)
    for isolate in isolates:
        if not isolate.counts and isolate.verdict != CONTAMINANT:
            continue
        organism = isolate.organism
        clocks = [clock for clock in clocks if isolate.time - clock.last < span]
        if running := [clock for clock in clocks if clock.organism.matches(organism)]:
            why = (
                f"The same organism grew on {stamp(running[0].last)}, under "
                f"{rules.repeat_days:g} days before. Its clock restarts."
            )
            isolate.decide(REPEAT, why, running[0].episode)
            for clock in running:
                clock.last = isolate.time
                if isolate.counts and clock.organism.contains(organism):
                    clock.organism = organism
                    clock.episode.organisms.append(organism)
        elif isolate.counts:
            if episodes and isolate.time - episodes[-1].origin <= merge:
                _add(isolate, episodes[-1], f"It is within {rules.merge_hours:g} h of the origin.")
            else:
                episodes.append(_opened(isolate, "No episode of it is open."))
            clocks.append(_Clock(organism, isolate.time, episodes[-1]))
    return episodes
