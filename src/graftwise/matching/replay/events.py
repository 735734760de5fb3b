"""The compiled event loop: each donor in turn, offered down the list."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Bools, Ints
from graftwise.matching.policies.kernels import reorder, score
from graftwise.matching.policies.rule import LOTTERY, Rule
from graftwise.matching.replay.chance import ACCEPT, LOT, mix, uniform
from graftwise.matching.replay.grafts import graft_fate, pair_score
from graftwise.matching.replay.inner import inner
from graftwise.matching.replay.records import NOBODY, Aftermath, Courses, Livers, PairScore, Rules
from graftwise.matching.replay.waiting import (
    Diary,
    Eligible,
    Pools,
    Spells,
    book,
    catch_up,
    gather,
    leave,
    take_best,
)

_FIRST_BATCH, _LARGEST_BATCH = 6, 48


class Work(NamedTuple):
    """What the loop writes, and what it shows to a policy."""

    spells: Spells
    diary: Diary
    pools: Pools
    eligible: Eligible
    shortlist: Eligible
    urgent: Bools  # of the shortlist
    order: Ints  # likewise
    queue: Ints  # places among the eligible, in the usual order
    following: Ints  # for each listing, the same patient's next, or NOBODY
    at: Ints
    recipients: Ints
    refusals: Ints


class Mode(NamedTuple):
    key: int
    end: float
    tiers: int
    asks_score: bool
    asks_order: bool
    forced: bool  # `Work.recipients` holds the real ones to begin with


class Given(NamedTuple):
    """What the loop only reads."""

    livers: Livers
    rules: Rules
    acceptance: PairScore
    aftermath: Aftermath
    courses: Courses
    mode: Mode


# The loop can stop to ask Python a question, so where it stands is kept in `Work.at`.
PHASE, DONOR, TIER, URGENT, ELIGIBLE, RANKED, OFFERED, SHOWN, NEXT, GIVEN, OPENED = range(11)
ARRIVE, GATHER, SCORE, SHORTLIST, REORDER, OFFER, DONE = range(7)


@cache
def event_loop() -> Any:
    """The loop runs until it is DONE, or Python is to SCORE or REORDER and then call it again."""
    # numba renews compiled code only if its own file or its closure changes, and the loop holds
    # copies of other files' kernels.
    here = Path(__file__).parents[1]
    files = sorted(f for name in ("replay", "policies") for f in here.glob(f"{name}/*.py"))
    sources = zlib.crc32(b"".join(file.read_bytes() for file in files))

    def loop(given: Given, rule: Rule, work: Work) -> int:
        _ = sources
        at, mode, e, s = work.at, given.mode, work.eligible, work.shortlist
        while True:
            phase = _advance(given, work, rule.shortlist)
            donor, n = at[DONOR], at[SHOWN]
            if phase == DONE or (mode.asks_score if phase == SCORE else mode.asks_order):
                return int(phase)
            if phase == REORDER:
                urgent, order = work.urgent[:n], work.order[:n]
                reorder(rule, donor, s.listings[:n], s.rows[:n], s.waited[:n], urgent, order)
            elif rule.kind == LOTTERY:
                _draw_lots(e, n, work.spells.person, mode.key, rule.stream, donor)
            else:
                score(rule, donor, e.listings[:n], e.rows[:n], e.waited[:n], e.scores[:n])

    return kernel(loop, no_cfunc_wrapper=True)


@inner
def _advance(given: Given, work: Work, shortlist: int) -> int:
    """Go on until the policy is needed, or there is no donor left."""
    at, livers, rules, mode = work.at, given.livers, given.rules, given.mode
    while True:
        donor = at[DONOR]
        if at[PHASE] == ARRIVE:
            at[DONOR] = donor = donor + 1
            if donor == len(livers.time) or livers.time[donor] > mode.end:
                return DONE
            if livers.time[donor] < 0:
                continue
            catch_up(work.spells, work.diary, work.pools, given.courses, donor)
            if mode.forced:
                now = livers.time[donor]
                _force(work.spells, given.courses, work.recipients[donor], donor, now)
                continue
            at[PHASE], at[TIER], at[GIVEN] = GATHER, -1, 0
        elif at[GIVEN] == livers.grafts[donor] or work.refusals[donor] >= rules.offers:
            at[PHASE] = ARRIVE
        elif at[PHASE] == GATHER:
            at[TIER] += 1
            if at[TIER] == mode.tiers:
                at[PHASE] = ARRIVE
                continue
            group, measures, now = livers.group[donor], livers.measures[donor], livers.time[donor]
            urgent, n = gather(work.pools, rules, group, measures, at[TIER], now, work.eligible)
            at[URGENT], at[ELIGIBLE], at[SHOWN], at[RANKED], at[OFFERED] = urgent, n, n, 0, 0
            if n:
                at[PHASE] = SHORTLIST
                return SCORE
        elif at[PHASE] == SHORTLIST:
            if at[OFFERED] == at[ELIGIBLE]:
                at[PHASE] = GATHER
                continue
            start = at[OFFERED]
            at[OFFERED] = _rank_next(at, work.eligible, work.queue, shortlist)
            places = work.queue[start : at[OFFERED]]
            _shortlist(work.eligible, places, at[URGENT], work.shortlist, work.urgent, work.order)
            at[PHASE], at[SHOWN], at[NEXT] = OFFER, len(places), 0
            if shortlist:
                return REORDER
        else:
            k = work.order[at[NEXT]]
            at[NEXT] += 1
            if at[NEXT] == at[SHOWN]:
                at[PHASE] = SHORTLIST
            spell, row = work.shortlist.spells[k], work.shortlist.rows[k]
            odds = pair_score(given.acceptance, work.shortlist.listings[k], row, donor)
            luck = uniform(mix(mix(mode.key, ACCEPT), donor), work.spells.person[spell])
            if luck * (1 + np.exp(-odds)) < 1:
                work.recipients[donor, at[GIVEN]] = spell
                at[GIVEN] += 1
                leave(work.pools, spell)
                _transplant(work, given.aftermath, given.courses, mode, spell, row, donor)
            else:
                work.refusals[donor] += 1


@inner
def _rank_next(at: Ints, eligible: Eligible, queue: Ints, shortlist: int) -> int:
    """Queue the next shortlist, or else the next few, and give the place where they stop."""
    urgent, n, start = at[URGENT], at[ELIGIBLE], at[OFFERED]
    if start == 0:
        take_best(eligible, start, urgent, urgent, queue)
        at[RANKED] = urgent
    stop, ranked = min(n, max(start + max(shortlist, 1), urgent)), at[RANKED]
    if ranked < stop:
        batch = min(_FIRST_BATCH + 3 * start, _LARGEST_BATCH)
        wanted = min(max(batch, stop - ranked), n - ranked)
        take_best(eligible, urgent, n, wanted, queue[ranked:])
        at[RANKED] += wanted
    return int(stop if shortlist else at[RANKED])


@inner
def _draw_lots(eligible: Eligible, n: int, person: Ints, key: int, stream: int, donor: int) -> None:
    lots = mix(mix(mix(key, LOT), stream), donor)
    for k in range(n):
        eligible.scores[k] = uniform(lots, person[eligible.spells[k]])


@inner
def _shortlist(
    eligible: Eligible, places: Ints, urgent: int, out: Eligible, is_urgent: Bools, order: Ints
) -> None:
    for k in range(len(places)):
        place = places[k]
        out.spells[k], out.listings[k] = eligible.spells[place], eligible.listings[place]
        out.rows[k], out.waited[k] = eligible.rows[place], eligible.waited[place]
        is_urgent[k], order[k] = place < urgent, k


@inner
def _force(spells: Spells, courses: Courses, recipients: Ints, donor: int, now: float) -> None:
    """A real recipient has the liver if the loop has them on the list, whatever their status."""
    for k in range(len(recipients)):
        spell = recipients[k]
        if spell == NOBODY:
            continue
        listed = spells.step[spell] > courses.first_step[spell]
        if listed and not spells.gone[spell] and courses.left[spell] >= now:
            spells.gone[spell], spells.donor[spell] = True, donor
        else:
            recipients[k] = NOBODY


@inner
def _transplant(
    work: Work, aftermath: Aftermath, courses: Courses, mode: Mode, spell: int, row: int, donor: int
) -> None:
    spells = work.spells
    listing, person = spells.listing[spell], spells.person[spell]
    spells.gone[spell], spells.donor[spell] = True, donor
    later = work.following[listing]
    while later != NOBODY:  # their real later listings belong to a life without this graft
        spells.gone[later], later = True, work.following[later]
    graft, days, like = graft_fate(aftermath, courses.gaps, mode.key, person, listing, row, donor)
    ended = work.diary.times[donor] + days
    spells.graft[spell], spells.graft_ended[spell] = graft, ended
    if like != NOBODY and ended <= mode.end:
        new, course = work.at[OPENED], courses.relistings[like]
        work.at[OPENED] += 1
        spells.next_spell[spell] = new
        spells.listing[new], spells.person[new] = listing, person + 2**32
        spells.course[new], spells.listed[new] = course, ended
        first = courses.first_step[course]
        spells.shift[new], spells.step[new] = ended - courses.time[first], first + 1
        book(work.diary, new, ended, donor + 1)
