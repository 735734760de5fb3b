"""The replay in plain Python, from the rules in docs/methods/simulation.md.

It shares no code with the compiled loop. It keeps one calendar of every event, and sorts the whole
list for each donor.
"""

import heapq
import math
from bisect import bisect_left
from dataclasses import dataclass
from itertools import count

LIST, UPDATE, OFFER, LEAVE, LIST_AGAIN = range(5)  # their order on one day
WAITING, TRANSPLANTED, DIED, TOO_SICK, ABSENT = 0, 1, 3, 4, 7
INACTIVE, URGENT = 1, 2
ACCEPT, DEATH, LOSS, RELIST, FOLLOW, LOT = range(1, 7)


def hashed(*numbers):
    z = 0
    for number in numbers:
        z = (z + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        z ^= z >> 31
    return (z % 2**52 + 0.5) / 2**52


@dataclass
class Spell:
    number: int
    listing: int
    listed: float
    course: int
    shift: float = 0.0
    grafts_before: int = 0
    row: int = -1
    exit: int = ABSENT
    left: float = math.nan
    died: float = math.inf
    donor: int = -1
    graft: int = 0
    graft_ended: float = math.inf
    next_spell: int = -1
    ended_as: int = -1

    @property
    def person(self):
        return self.listing + self.grafts_before * 2**32


def plain(record):
    """Lists in place of arrays, which plain Python reads faster."""
    if hasattr(record, "_fields"):
        return type(record)(*map(plain, record))
    return record.tolist() if hasattr(record, "tolist") else record


class Oracle:
    """`score(donor, listing, row, waited)` ranks; without it, lots are drawn from `stream`."""

    def __init__(self, world, courses, seed, replay, score, stream=0, shortlist=0, reorder=None):
        self.world, self.courses, self.key = plain(world), plain(courses), (seed, replay)
        self.score, self.stream, self.shortlist, self.reorder = score, stream, shortlist, reorder
        self.calendar, self.tickets, self.waiting = [], count(), {}
        self.spells = [Spell(i, i, day, i) for i, day in enumerate(self.world.records.listed)]
        self.recipients = [[] for _ in self.world.livers.time]
        self.refusals = [0 for _ in self.world.livers.time]

    def run(self):
        records = self.world.records
        for spell in self.spells:
            before = records.previous[spell.listing]
            same_day = before >= 0 and records.left[before] == spell.listed
            if records.left[spell.listing] >= 0:
                self.note(spell.listed, LIST_AGAIN if same_day else LIST, self.admit, spell)
        for donor, day in enumerate(self.world.livers.time):
            if day >= 0:
                self.note(day, OFFER, self.offer, donor)
        while self.calendar and self.calendar[0][0] <= self.world.end:
            self.now, _, _, happen, details = heapq.heappop(self.calendar)
            happen(*details)
        for spell in self.waiting.values():
            spell.left = self.world.end
        return self

    def note(self, day, turn, happen, *details):
        heapq.heappush(self.calendar, (day, turn, next(self.tickets), happen, details))

    def admit(self, spell):
        records, courses = self.world.records, self.courses
        before = records.previous[spell.listing] if spell.grafts_before == 0 else -1
        while before >= 0:
            redrawn = records.exit[before] in (WAITING, TRANSPLANTED) and records.left[before] >= 0
            if redrawn or self.spells[before].exit == TRANSPLANTED:
                return
            before = records.previous[before]
        first, stop = courses.first_step[spell.course : spell.course + 2]
        spell.exit, spell.row = WAITING, courses.row[first]
        self.waiting[spell.number] = spell
        for step in range(first + 1, stop):
            self.note(courses.time[step] + spell.shift, UPDATE, self.update, spell, step)
        self.note(courses.left[spell.course] + spell.shift, LEAVE, self.leave, spell)

    def update(self, spell, step):
        if spell.exit == WAITING:
            spell.row = self.courses.row[step]

    def leave(self, spell):
        if self.waiting.pop(spell.number, None):
            spell.exit, spell.left = self.courses.exit[spell.course], self.now
            spell.ended_as = self.courses.ended_as[spell.course]
            if spell.exit in (DIED, TOO_SICK):
                spell.died = self.now

    def tier(self, spell, donor):
        rules, livers = self.world.rules, self.world.livers
        if self.world.records.status[spell.row] == INACTIVE:
            return -1
        for k, value in enumerate(livers.measures[donor]):
            if value < rules.least[spell.listing][k] or value > rules.most[spell.listing][k]:
                return -1
        gives, takes = livers.group[donor], rules.group[spell.listing]
        if rules.crosses[spell.row] and rules.compatible[gives][takes]:
            return 0
        return rules.tier[gives][takes]

    def urgent(self, spell):
        return self.world.records.status[spell.row] == URGENT

    def in_order(self, donor):
        def place(spell):
            waited = self.now - spell.listed
            if self.score:
                points = self.score(donor, spell.listing, spell.row, waited)
            else:
                points = hashed(*self.key, LOT, self.stream, donor, spell.person)
            return not self.urgent(spell), -points, -waited, spell.number

        tiers = {}
        for spell in self.waiting.values():
            tiers.setdefault(self.tier(spell, donor), []).append(spell)
        for tier in sorted(set(tiers) - {-1}):
            line = sorted(tiers[tier], key=place)
            while line and self.shortlist:
                size = max(self.shortlist, sum(map(self.urgent, line)))
                few, line = line[:size], line[size:]
                seen = [(s.listing, s.row, self.now - s.listed, self.urgent(s)) for s in few]
                yield from (few[k] for k in self.reorder(donor, *zip(*seen, strict=True)))
            yield from line

    def offer(self, donor):
        for spell in self.in_order(donor):
            if len(self.recipients[donor]) == self.world.livers.grafts[donor]:
                return
            if self.refusals[donor] == self.world.rules.offers:
                return
            chance = 1 / (1 + math.exp(-self.predictor(self.world.acceptance, spell, donor)))
            if hashed(*self.key, ACCEPT, donor, spell.person) < chance:
                self.transplant(spell, donor)
            else:
                self.refusals[donor] += 1

    def predictor(self, score, spell, donor):
        fold = score.fold[spell.listing]
        terms = zip(score.candidate[fold][spell.row], score.donor[fold][donor], strict=True)
        total = score.own[spell.listing] + sum(a * b for a, b in terms)
        if len(score.mismatch):
            total += score.mismatch[fold] * abs(score.size[spell.listing] - score.donor_size[donor])
        return total

    def days(self, hazard, purpose, spell):
        ratio = math.exp(self.predictor(hazard.score, spell, spell.donor))
        curve = [value * ratio for value in hazard.baseline[hazard.score.fold[spell.listing]]]
        target = -math.log(hashed(*self.key, purpose, spell.person))
        k = min(bisect_left(curve, target), len(curve) - 1)
        slope = (curve[k] - curve[k - 1]) / (hazard.days[k] - hazard.days[k - 1])
        return hazard.days[k] + (target - curve[k]) / slope if slope else math.inf

    def transplant(self, spell, donor):
        after, courses = self.world.aftermath, self.courses
        del self.waiting[spell.number]
        self.recipients[donor].append(spell.number)
        spell.exit, spell.left, spell.donor = TRANSPLANTED, self.now, donor
        death, loss = self.days(after.death, DEATH, spell), self.days(after.loss, LOSS, spell)
        spell.graft_ended = self.now + min(death, loss)
        if spell.graft_ended == math.inf:
            return
        relisted = courses.gaps and hashed(*self.key, RELIST, spell.person) < after.relisted
        spell.graft = 1 if death <= loss else 3 if relisted else 2
        if spell.graft != 3:
            spell.died = spell.graft_ended
        elif spell.graft_ended <= self.world.end:
            stop = max(bisect_left(courses.gaps, loss) + 10, 20)
            near = courses.relistings[:stop][-20:]
            course = near[int(hashed(*self.key, FOLLOW, spell.person) * len(near))]
            shift = spell.graft_ended - self.world.records.listed[course]
            spell.next_spell = len(self.spells)
            again = Spell(spell.next_spell, spell.listing, spell.graft_ended, course, shift)
            again.grafts_before = spell.grafts_before + 1
            self.spells.append(again)
            self.note(again.listed, LIST, self.admit, again)
