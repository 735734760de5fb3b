"""Who is waiting as each donor comes, and in what order. These are parts of the compiled loop."""

from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.replay.inner import inner
from graftwise.matching.replay.records import NOBODY, Courses, Rules


class Spells(NamedTuple):
    """There is room for a relisting after every graft."""

    listing: Ints
    person: Ints  # the key to their luck: the listing, plus 2**32 for each simulated graft before
    course: Ints  # the listing whose course they follow
    shift: Floats  # how much later than that listing
    listed: Floats
    step: Ints  # the next one of the course
    gone: Bools  # transplanted, or absent
    donor: Ints
    graft: Ints
    graft_ended: Floats
    next_spell: Ints


class Diary(NamedTuple):
    """For each donor, a chain of the spells in which something changes just before they come."""

    times: Floats  # of the donors
    from_day: Ints  # for each whole day, the first donor who is not before it
    first: Ints  # for each donor, a spell or NOBODY
    then: Ints  # for each spell, the next in its chain


class Pools(NamedTuple):
    """The active, kept apart by blood group, crossing and urgency, so that few are looked at."""

    of_row: Ints  # NOBODY if inactive; else 1 for urgent, plus 2 for crossing
    of_listing: Ints  # 4 times the blood group
    size: Ints
    spells: Ints  # pools x places, as are the next three
    listings: Ints
    rows: Ints
    listed: Floats
    pool: Ints  # for each spell, or NOBODY
    place: Ints


class Eligible(NamedTuple):
    """Those who may have the liver at hand, the urgent first. Only the first so many are in use."""

    spells: Ints
    listings: Ints
    rows: Ints
    waited: Floats
    scores: Floats


@inner
def book(diary: Diary, spell: int, time: float, earliest: int) -> None:
    """Look at this spell for the first donor, from `earliest` on, who is not before `time`."""
    if time < len(diary.from_day):
        donor = max(earliest, diary.from_day[int(max(time, 0.0))])
        while donor < len(diary.times) and diary.times[donor] < time:
            donor += 1
        if donor < len(diary.times):
            diary.then[spell] = diary.first[donor]
            diary.first[donor] = spell


@inner
def leave(pools: Pools, spell: int) -> None:
    pool, place = pools.pool[spell], pools.place[spell]
    if pool != NOBODY:
        last = pools.size[pool] - 1
        pools.size[pool] = last
        pools.place[pools.spells[pool, last]] = place
        pools.spells[pool, place] = pools.spells[pool, last]
        pools.listings[pool, place] = pools.listings[pool, last]
        pools.rows[pool, place] = pools.rows[pool, last]
        pools.listed[pool, place] = pools.listed[pool, last]
        pools.pool[spell] = NOBODY


@inner
def catch_up(spells: Spells, diary: Diary, pools: Pools, courses: Courses, donor: int) -> None:
    """Apply the listings and updates up to this donor's time, and the exits before it."""
    now, following = diary.times[donor], diary.first[donor]
    while following != NOBODY:
        spell, following = following, diary.then[following]
        if spells.gone[spell]:
            continue
        course, shift, step = spells.course[spell], spells.shift[spell], spells.step[spell]
        left, stop = courses.left[course] + shift, courses.first_step[course + 1]
        while step < stop and courses.time[step] + shift <= now:
            step += 1
        spells.step[spell] = step
        row, listing = courses.row[step - 1], spells.listing[spell]
        pool = NOBODY
        if left >= now:
            if pools.of_row[row] != NOBODY:
                pool = pools.of_listing[listing] + pools.of_row[row]
            book(diary, spell, courses.time[step] + shift if step < stop else left, donor + 1)
        if pool != pools.pool[spell]:
            leave(pools, spell)
            if pool != NOBODY:
                place = pools.size[pool]
                pools.size[pool] = place + 1
                pools.pool[spell], pools.place[spell] = pool, place
                pools.spells[pool, place], pools.listings[pool, place] = spell, listing
                pools.listed[pool, place] = spells.listed[spell]
        if pool != NOBODY:
            pools.rows[pool, pools.place[spell]] = row


@inner
def gather(
    pools: Pools, rules: Rules, group: int, measures: Floats, tier: int, now: float, out: Eligible
) -> tuple[int, int]:
    """Write down one tier of the eligible. Gives how many are urgent, and how many in all."""
    count = urgent = 0
    for parity in (1, 0):
        urgent = count
        for pool in range(parity, len(pools.size), 2):
            crosses = pool & 2 and rules.compatible[group, pool // 4]
            if (0 if crosses else rules.tier[group, pool // 4]) != tier:
                continue
            size = pools.size[pool]
            _copy(pools.spells[pool], out.spells[count:], size)
            _copy(pools.listings[pool], out.listings[count:], size)
            _copy(pools.rows[pool], out.rows[count:], size)
            listed, waited = pools.listed[pool], out.waited[count:]
            for k in range(size):
                waited[k] = now - listed[k]
            stop = count + size
            if not len(measures):
                count = stop
            for k in range(count, stop):
                listing, broken = out.listings[k], False
                for limit in range(len(measures)):
                    broken |= measures[limit] < rules.least[listing, limit]
                    broken |= measures[limit] > rules.most[listing, limit]
                out.spells[count], out.listings[count] = out.spells[k], listing
                out.rows[count], out.waited[count] = out.rows[k], out.waited[k]
                count += not broken
    return urgent, count


@inner
def _copy(source: Ints, target: Ints, size: int) -> None:
    for k in range(size):  # several times quicker than assigning a slice
        target[k] = source[k]


@inner
def take_best(eligible: Eligible, start: int, stop: int, wanted: int, out: Ints) -> None:
    """Write the best `wanted` places between `start` and `stop`, and strike out their scores.

    Most livers are taken near the top of the list, so it is never sorted as a whole.
    """
    scores, waited, spells = eligible.scores, eligible.waited, eligible.spells
    found, floor, shortest = 0, -np.inf, -np.inf
    for k in range(np.uint64(start), np.uint64(stop)):  # unsigned, so no test for negative indexes
        score, wait = scores[k], waited[k]
        if not (score > floor) | ((score == floor) & (wait >= shortest)):
            continue
        place = found
        while place > 0:
            other = out[place - 1]
            if score != scores[other]:
                ahead = score > scores[other]
            elif wait != waited[other]:
                ahead = wait > waited[other]
            else:
                ahead = spells[k] < spells[other]
            if not ahead:
                break
            if place < wanted:
                out[place] = other
            place -= 1
        if place < wanted:
            out[place] = k
            found = min(found + 1, wanted)
            if found == wanted:
                floor, shortest = scores[out[found - 1]], waited[out[found - 1]]
    for place in range(found):
        scores[out[place]] = np.nan
