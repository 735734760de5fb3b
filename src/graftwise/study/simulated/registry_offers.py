"""The invented registry's own allocation. It shares no code with the simulator that it tests."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.study.simulated.registry_courses import Courses, draw_courses
from graftwise.study.simulated.registry_grafts import acceptance, graft_end, graft_hazards
from graftwise.study.simulated.registry_people import GROUPS, YEAR, Columns, with_relistings

_SUITS = np.array([[set(d) - {"O"} <= set(c) for c in GROUPS] for d in GROUPS])
_OF_PERSON = ("female", "height", "weight", "cancer", "retransplant")
_OF_DONOR = ("age", "female", "height", "weight", "dcd")
_HIDDEN = ("key", "listing", "day", "severity")


class World:
    """Some candidates, each with a whole course and all the luck that they will have."""

    def __init__(self, entrants: Columns, days: float, random: np.random.Generator) -> None:
        self.entrants = len(entrants["listed"])
        self.people = with_relistings(entrants, random)
        self.courses: Courses = draw_courses(self.people, days, random)
        n = 3 * self.entrants
        self.spent, self.chance = random.exponential(size=n), random.random(n)
        self.keys = random.integers(2**64, size=n, dtype=np.uint64)

    def luck(self, listings: Ints, donor: int, stream: int) -> Floats:
        """A uniform number for each pair, which is the same under every rule."""
        mixed = self.keys[listings] + np.uint64((2 * donor + stream) * 0x9E3779B97F4A7C15 % 2**64)
        for _ in range(2):
            mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        return np.asarray(mixed / 2.0**64)


@dataclass(frozen=True, eq=False)
class Known:
    """What is known at an offer, with an entry for each active candidate whom the liver suits.

    `known["meld"]`, and likewise meld_na, meld_3, exception, urgent, bilirubin, creatinine, inr,
    dialysis, sodium, albumin, age, age_at_listing, female, height, weight, cancer, retransplant,
    blood_group, waiting_days and lottery. One value each: donor_age, donor_female, donor_height,
    donor_weight, donor_dcd and donor_blood_group.
    """

    world: World
    listings: Ints
    listed: Floats
    visits: Ints
    donor: Columns
    day: float

    def __getitem__(self, name: str) -> Any:
        people, visits, own = self.world.people, self.world.courses.visits, self.listings
        if name in _OF_PERSON:
            return people[name][own]
        if name in visits and name not in _HIDDEN:
            return visits[name][self.visits]
        if name.removeprefix("donor_") in _OF_DONOR and name.startswith("donor_"):
            return self.donor[name.removeprefix("donor_")]
        derived: dict[str, Callable[[], Any]] = {
            "age": lambda: (self.day - people["born"][own]) / YEAR,
            "age_at_listing": lambda: (self.listed - people["born"][own]) / YEAR,
            "waiting_days": lambda: self.day - self.listed,
            "blood_group": lambda: GROUPS[people["group"][own]],
            "donor_blood_group": lambda: GROUPS[self.donor["group"]],
            "lottery": lambda: self.world.luck(own, int(self.donor["number"]), 1),
        }
        return derived[name]()

    def recipients(self) -> Columns:
        """All that survival with a graft depends on."""
        return {name: self[name] for name in ("meld", "age", "cancer", "retransplant", "weight")}


Rule = Callable[[Known], Floats]  # higher first; the urgent go before all, and ties by waiting time
RULES: dict[str, Rule] = {
    "waiting_time": lambda known: known["waiting_days"],
    "meld": lambda known: np.maximum(known["meld"], known["exception"]),
    "meld_na": lambda known: np.maximum(known["meld_na"], known["exception"]),
    "meld_3": lambda known: np.maximum(known["meld_3"], known["exception"]),
    "lottery": lambda known: known["lottery"],
}


@dataclass(frozen=True, eq=False)
class Allocation:
    """For each of a world's listings. Days count from the registry's first."""

    listed: Floats  # infinite for a relisting that was never needed
    left: Floats
    donor: Ints  # or -1
    graft_ends: Floats
    follows: Ints  # the relisting that its graft's loss led to, or -1


def allocate(world: World, donors: Columns, rule: Rule, abo: str = "compatible") -> Allocation:
    """Offer each liver in turn. On one day, listings and visits come first, and exits last."""
    people, courses = world.people, world.courses
    listed, n = people["listed"].copy(), len(people["listed"])
    left = listed + courses.leaves
    done = Allocation(listed, left, np.full(n, -1), np.full(n, np.inf), np.full(n, -1))
    suits = (_SUITS if abo == "compatible" else np.eye(len(GROUPS), dtype=bool))[:, people["group"]]
    for number in np.flatnonzero(donors["usable"]).tolist():
        donor = {name: values[number] for name, values in donors.items()}
        donor["number"] = number
        day = donor["day"]
        on = np.flatnonzero((listed <= day) & (left >= day) & suits[donor["group"]])
        visits = courses.visit_at(on, day - listed[on])
        active = ~courses.visits["inactive"][visits]
        on, visits = on[active], visits[active]
        known = Known(world, on, listed[on], visits, donor, day)
        urgent = known["urgent"]
        chance = acceptance(donor, known["weight"], known["meld"], urgent)
        if not len(willing := np.flatnonzero(world.luck(on, number, 0) < chance)):
            continue
        keys = (-known.listed, np.asarray(rule(known), float), urgent)
        best = willing[np.lexsort([key[willing] for key in keys])[-1]]
        chosen, recipient = on[best], {name: own[best] for name, own in known.recipients().items()}
        hazards = graft_hazards(donor, recipient)
        days, end = graft_end(*hazards, world.spent[chosen], world.chance[chosen])
        days = max(days, 1) if end else days
        left[chosen], done.donor[chosen], done.graft_ends[chosen] = day, number, day + days
        suits[:, chosen] = False
        if end:
            done.follows[chosen] = again = chosen + end * world.entrants
            listed[again], left[again] = day + days, day + days + courses.leaves[again]
    return done


def last_days(world: World, done: Allocation, untreated: Floats) -> Floats:
    """When the patient of each listing dies, given the days that each would last untreated."""
    own = np.where(done.donor >= 0, done.graft_ends, done.listed + untreated)
    return np.where(done.follows >= 0, own[done.follows], own)
