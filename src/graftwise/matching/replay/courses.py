"""Each listing's course if no liver ever came, drawn anew for each replay."""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.matching.replay.chance import BORROW, mix, replay_key, uniform
from graftwise.matching.replay.lenders import stops_early
from graftwise.matching.replay.records import NOBODY, Courses, Exit, Lenders, Records

# Lenders whose records all stop within moments would otherwise be chained almost without end.
_MOST_LINKS = 10_000


def complete(records: Records, lenders: Lenders, end: float, seed: int, replay: int) -> Courses:
    """The courses as far as `end`. Give the same ones to every policy of a replay."""
    relistings, gaps = _relistings(records)
    until = np.full(len(records.listed), float(end))
    until[relistings] += records.listed[relistings]  # a copy of one may begin on the first day
    key, early = mix(replay_key(seed, replay), BORROW), stops_early(records)
    until[records.left < 0] = -np.inf
    room = 4 * len(records.time)
    while True:
        time, row = np.empty(room), np.empty(room, np.int64)
        first, left, ended_as, unlike = _chain(records, lenders, early, until, key, time, row)
        if first[-1] <= room:
            break
        room = first[-1]
    reason = np.where(ended_as == NOBODY, Exit.WAITING, records.exit[ended_as])
    borrowed = np.where(early, records.left, np.inf)
    steps = time[: first[-1]], row[: first[-1]]
    return Courses(first, *steps, left, reason, ended_as, borrowed, unlike, relistings, gaps)


def as_recorded(records: Records) -> Courses:
    """With nothing borrowed: one whose record stops early stays as they last were, for ever."""
    early, n = stops_early(records), len(records.listed)
    return Courses(
        records.first_row,
        records.time,
        np.arange(len(records.time)),
        np.where(early, np.inf, records.left),
        np.where(early, Exit.WAITING, records.exit),
        np.where(early, NOBODY, np.arange(n)),
        np.full(n, np.inf),
        np.full(n, np.inf),
        *_relistings(records),
    )


def _relistings(records: Records) -> tuple[Ints, Floats]:
    before = records.previous
    grafted = (before != NOBODY) & (records.exit[before] == Exit.TRANSPLANTED)
    found = np.flatnonzero(grafted & (records.listed >= 0))
    gaps = records.listed[found] - records.left[before[found]]
    order = np.argsort(gaps, kind="stable")
    return found[order], gaps[order]


@kernel
def _chain(
    records: Records,
    lenders: Lenders,
    early: Bools,
    until: Floats,
    key: int,
    times: Floats,
    rows: Ints,
) -> tuple[Ints, Floats, Ints, Floats]:
    """Steps are counted even where there is no room to write them."""
    n, first_row = len(early), records.first_row
    first, ended_as = np.empty(n + 1, np.int64), np.empty(n, np.int64)
    left, unlike = np.empty(n), np.empty(n)
    steps = 0
    for i in range(n):
        first[i], left[i], ended_as[i], unlike[i] = steps, np.inf, NOBODY, np.inf
        own = mix(key, i)
        # The course follows `source` from `row` on, `shift` days later.
        source, row, shift = i, first_row[i], 0.0
        for link in range(_MOST_LINKS + 1):
            for step in range(row, first_row[source + 1]):
                if steps < len(times):
                    times[steps], rows[steps] = records.time[step] + shift, step
                steps += 1
            now = records.left[source] + shift
            if not early[source]:
                left[i], ended_as[i] = now, source
                break
            if now >= until[i]:
                break
            stuck = lenders.shares[source, -1] == 0 or link == _MOST_LINKS
            if stuck or not lenders.alike[source]:
                unlike[i] = min(unlike[i], now)
            if stuck:
                break
            drawn, k = uniform(own, 2 * link), 0
            while lenders.shares[source, k] < drawn:
                k += 1
            lent = lenders.near[source, k]
            opens, closes = lenders.opens[lent], lenders.closes[lent]
            joined = opens + uniform(own, 2 * link + 1) * (closes - opens)
            shift = now - (np.floor(joined) if lenders.by_day else joined)
            source, row = lenders.listing[lent], lenders.row[lent] + 1
    first[n] = steps
    return first, left, ended_as, unlike
