"""The compiled event loop: each donor in turn, offered down the list."""

import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Bools, Ints
from graftwise.matching.policies.kernels import reorder, score
from graftwise.matching.policies.rule import LOTTERY, Rule
from graftwise.matching.replay.chance import ACCEPT, LOT, mix, uniform
from graftwise.matching.replay.grafts import graft_fate, pair_score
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

SCORE, REORDER = range(2)  # what the loop may stop to ask of Python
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
    opened: Ints  # one number: the spells so far
    recipients: Ints
    refusals: Ints


class Mode(NamedTuple):
    key: int
    end: float
    asks_score: bool
    asks_order: bool
    forced: bool  # `Work.recipients` holds the real ones to begin with


@cache
def event_loop() -> Callable[..., Iterator[tuple[int, int, int]]]:
    """The loop yields (question, donor, candidates) where `Mode` leaves a question to Python."""
    # numba renews compiled code only if its own file or its closure changes, and the loop holds
    # copies of other files' kernels.
    here = Path(__file__).parent
    files = sorted([*here.glob("*.py"), *here.with_name("policies").glob("*.py")])
    sources = zlib.crc32(b"".join(file.read_bytes() for file in files))

    def loop(
        livers: Livers,
        rules: Rules,
        acceptance: PairScore,
        aftermath: Aftermath,
        courses: Courses,
        rule: Rule,
        mode: Mode,
        work: Work,
    ) -> Iterator[tuple[int, int, int]]:
        _ = sources
        tiers = 1 + max(0, rules.tier.max())
        for donor in range(len(livers.time)):
            now, grafts, given = livers.time[donor], livers.grafts[donor], 0
            if now < 0 or now > mode.end:
                continue
            catch_up(work.spells, work.diary, work.pools, courses, donor)
            if mode.forced:
                _force(work.spells, courses, work.recipients[donor], donor, now)
                continue
            for tier in range(tiers):
                if given == grafts or work.refusals[donor] >= rules.offers:
                    break
                e, s = work.eligible, work.shortlist
                group, measures = livers.group[donor], livers.measures[donor]
                urgent, n = gather(work.pools, rules, group, measures, tier, now, e)
                if n == 0:
                    continue
                if mode.asks_score:
                    yield SCORE, donor, n
                elif rule.kind == LOTTERY:
                    _draw_lots(e, n, work.spells.person, mode.key, rule.stream, donor)
                else:
                    score(rule, donor, e.listings[:n], e.rows[:n], e.waited[:n], e.scores[:n])
                take_best(e, 0, urgent, urgent, work.queue)
                offered, ranked, batch = 0, urgent, _FIRST_BATCH
                while offered < n and given < grafts and work.refusals[donor] < rules.offers:
                    stop = min(n, max(offered + max(rule.shortlist, 1), urgent))
                    if ranked < stop:
                        wanted = min(max(batch, stop - ranked), n - ranked)
                        take_best(e, urgent, n, wanted, work.queue[ranked:])
                        ranked, batch = ranked + wanted, min(4 * batch, _LARGEST_BATCH)
                    if rule.shortlist == 0:
                        stop = ranked
                    m = stop - offered
                    _shortlist(e, work.queue[offered:stop], urgent, s, work.urgent, work.order)
                    if rule.shortlist and mode.asks_order:
                        yield REORDER, donor, m
                    elif rule.shortlist:
                        names, rows, waited = s.listings[:m], s.rows[:m], s.waited[:m]
                        reorder(rule, donor, names, rows, waited, work.urgent[:m], work.order[:m])
                    for place in range(m):
                        if given == grafts or work.refusals[donor] >= rules.offers:
                            break
                        k = work.order[place]
                        spell, row = s.spells[k], s.rows[k]
                        odds = pair_score(acceptance, s.listings[k], row, donor)
                        luck = uniform(mix(mix(mode.key, ACCEPT), donor), work.spells.person[spell])
                        if luck * (1 + np.exp(-odds)) < 1:
                            work.recipients[donor, given] = spell
                            given += 1
                            leave(work.pools, spell)
                            _transplant(work, aftermath, courses, mode, spell, row, donor)
                        else:
                            work.refusals[donor] += 1
                    offered = stop

    return kernel(loop)  # type: ignore[no-any-return]


@kernel
def _draw_lots(eligible: Eligible, n: int, person: Ints, key: int, stream: int, donor: int) -> None:
    lots = mix(mix(mix(key, LOT), stream), donor)
    for k in range(n):
        eligible.scores[k] = uniform(lots, person[eligible.spells[k]])


@kernel
def _shortlist(
    eligible: Eligible, places: Ints, urgent: int, out: Eligible, is_urgent: Bools, order: Ints
) -> None:
    for k in range(len(places)):
        place = places[k]
        out.spells[k], out.listings[k] = eligible.spells[place], eligible.listings[place]
        out.rows[k], out.waited[k] = eligible.rows[place], eligible.waited[place]
        is_urgent[k], order[k] = place < urgent, k


@kernel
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


@kernel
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
        new, course = work.opened[0], courses.relistings[like]
        work.opened[0] += 1
        spells.next_spell[spell] = new
        spells.listing[new], spells.person[new] = listing, person + 2**32
        spells.course[new], spells.listed[new] = course, ended
        first = courses.first_step[course]
        spells.shift[new], spells.step[new] = ended - courses.time[first], first + 1
        book(work.diary, new, ended, donor + 1)
