"""One replay under one policy: set out the loop's arrays, run it, and read off the fates."""

import numpy as np
from numba import typeof

from graftwise._kernels import kernel
from graftwise._types import Bools, Floats, Ints
from graftwise.matching.policies.rule import Prepared, Rule, by_row
from graftwise.matching.replay.chance import replay_key
from graftwise.matching.replay.events import (
    DONE,
    DONOR,
    OPENED,
    SCORE,
    SHOWN,
    Given,
    Mode,
    Work,
    event_loop,
)
from graftwise.matching.replay.lenders import stops_early
from graftwise.matching.replay.records import (
    NOBODY,
    Courses,
    Exit,
    Fates,
    Graft,
    Records,
    Status,
    World,
)
from graftwise.matching.replay.waiting import Diary, Eligible, Pools, Spells, book


def play(world: World, courses: Courses, policy: Prepared | Rule, seed: int, replay: int) -> Fates:
    """A policy with Python in it is asked once for each donor, from within the same loop."""
    policy = policy if isinstance(policy, Prepared) else Prepared(policy)
    asks = policy.score is not None, policy.reorder is not None
    mode = Mode(
        replay_key(seed, replay),
        float(world.end),
        int(world.rules.tier.max(initial=0)) + 1,
        *asks,
        False,
    )
    return _run(world, courses, policy, mode, _set_out(world, courses, forced=False))


def force(world: World, courses: Courses, recipients: Ints) -> Fates:
    """Give each liver to its real recipients: donors x most grafts, each a listing or NOBODY.

    The real relistings are then replayed, and nothing is simulated after a transplant.
    """
    work = _set_out(world, courses, forced=True)
    offered = (world.livers.time >= 0) & (world.livers.time <= world.end)
    work.recipients[offered] = recipients[offered]
    mode = Mode(0, float(world.end), 0, False, False, True)
    return _run(world, courses, Prepared(by_row(np.zeros(0))), mode, work)


def replayed(records: Records, end: float) -> Bools:
    """The listings that a policy meets, unless it first transplants the same patient.

    The rest lie outside the replay, or follow a real transplant that the replay decides anew.
    """
    redrawn = stops_early(records) & (records.left >= 0)
    before, after = records.previous, np.zeros(len(redrawn), bool)
    while ((further := (before != NOBODY) & (redrawn | after)[before]) != after).any():
        after = further
    return _within(records, end) & ~after


def _within(records: Records, end: float) -> Bools:
    return (records.listed <= end) & (records.left >= 0)


def _run(world: World, courses: Courses, policy: Prepared, mode: Mode, work: Work) -> Fates:
    given = Given(world.livers, world.rules, world.acceptance, world.aftermath, courses, mode)
    arguments = given, policy.rule, work
    # Working out the types of so many arrays at each call would take longer than the donor does.
    loop = event_loop().compile(tuple(map(typeof, arguments)))
    while (question := loop(*arguments)) != DONE:
        donor, n = int(work.at[DONOR]), work.at[SHOWN]
        who = work.eligible if question == SCORE else work.shortlist
        shown = donor, who.listings[:n].copy(), who.rows[:n].copy(), who.waited[:n].copy()
        if question == SCORE and policy.score:
            who.scores[:n] = policy.score(*shown)
            if np.isnan(who.scores[:n]).any():
                raise ValueError("A policy gave a candidate no score. Give each a number.")
        elif policy.reorder:
            work.order[:n] = policy.reorder(*shown, work.urgent[:n].copy())
            if sorted(work.order[:n].tolist()) != list(range(n)):
                raise ValueError("A policy's order must hold each place on the shortlist once.")
    return _fates(world, courses, work)


def _set_out(world: World, courses: Courses, forced: bool) -> Work:
    records, livers, rules = world.records, world.livers, world.rules
    n, donors = len(records.listed), len(livers.time)
    room = n + int(livers.grafts.sum())

    def nobody(*shape: int) -> Ints:
        return np.full(shape, NOBODY, np.int64)

    def padded(values: Ints | Floats | Bools) -> np.ndarray:
        return np.concatenate([values, np.zeros(room - n, values.dtype)])

    def eligible() -> Eligible:
        return Eligible(nobody(room), nobody(room), nobody(room), np.empty(room), np.empty(room))

    present = _within(records, world.end) if forced else replayed(records, world.end)
    spells = Spells(
        listing=np.arange(room),
        person=np.arange(room),
        course=np.arange(room),
        shift=np.zeros(room),
        listed=padded(records.listed),
        step=padded(courses.first_step[:-1]),
        gone=padded(~present),
        donor=nobody(room),
        graft=np.zeros(room, np.int64),
        graft_ended=np.full(room, np.inf),
        next_spell=nobody(room),
    )
    days = np.arange(int(world.end) + 1)
    diary = Diary(livers.time, np.searchsorted(livers.time, days), nobody(donors), nobody(room))
    again, following = np.flatnonzero(records.previous != NOBODY), nobody(n)
    following[records.previous[again]] = again
    enters = records.listed.copy()
    if not forced:  # one who leaves and is listed again on one day is not on the list twice
        twice = again[records.left[records.previous[again]] >= records.listed[again]]
        enters[twice] = np.nextafter(enters[twice], np.inf)
    _book_all(diary, enters, present)
    shape = 4 * rules.tier.shape[1], n
    kind = (records.status == Status.URGENT.value) + 2 * rules.crosses
    pools = Pools(
        of_row=np.where(records.status == Status.INACTIVE.value, NOBODY, kind),
        of_listing=4 * rules.group,
        size=np.zeros(shape[0], np.int64),
        spells=np.empty(shape, np.int64),
        listings=np.empty(shape, np.int64),
        rows=np.empty(shape, np.int64),
        listed=np.empty(shape),
        pool=nobody(room),
        place=nobody(room),
    )
    at = np.zeros(OPENED + 1, np.int64)
    at[DONOR], at[OPENED] = NOBODY, n
    return Work(
        spells,
        diary,
        pools,
        eligible(),
        eligible(),
        urgent=np.zeros(room, bool),
        order=nobody(room),
        queue=nobody(room),
        following=following,
        at=at,
        recipients=nobody(donors, int(livers.grafts.max(initial=1))),
        refusals=np.zeros(donors, np.int64),
    )


@kernel
def _book_all(diary: Diary, enters: Floats, present: Bools) -> None:
    for spell in range(len(enters)):
        if present[spell]:
            book(diary, spell, enters[spell], 0)


def _fates(world: World, courses: Courses, work: Work) -> Fates:
    spells = Spells._make(column[: work.at[OPENED]] for column in work.spells)
    course, shift, grafted = spells.course, spells.shift, spells.donor != NOBODY
    absent = spells.gone & ~grafted
    leaves = courses.left[course] + shift
    exited = ~spells.gone & (leaves <= world.end)
    left = np.where(exited, leaves, world.end)
    left[grafted], left[absent] = world.livers.time[spells.donor[grafted]], np.nan
    reason = np.where(exited, courses.exit[course], Exit.WAITING)
    reason[grafted], reason[absent] = Exit.TRANSPLANTED, Exit.ABSENT
    died = np.where(np.isin(reason, (Exit.DIED, Exit.TOO_SICK)), left, np.inf)
    fatal = np.isin(spells.graft, (Graft.DIED, Graft.LOST))
    since = np.maximum(spells.listed, 0.0)
    # A simulated relisting is another's course from its first day.
    lent = np.where(np.arange(len(left)) < len(courses.left), courses.borrowed_from[course], 0.0)
    return Fates(
        listing=spells.listing,
        listed=spells.listed,
        left=left,
        exit=reason,
        row=_rows_at(courses, course, shift, left),
        died=np.where(fatal, spells.graft_ended, died),
        donor=spells.donor,
        graft=spells.graft,
        graft_ended=spells.graft_ended,
        next_spell=spells.next_spell,
        ended_as=np.where(exited, courses.ended_as[course], NOBODY),
        borrowed=np.fmax(left - np.maximum(lent, since), 0.0),
        unlike=np.fmax(left - np.maximum(courses.unlike_from[course] + shift, since), 0.0),
        recipients=work.recipients,
        refusals=work.refusals,
    )


@kernel
def _rows_at(courses: Courses, course: Ints, shift: Floats, times: Floats) -> Ints:
    rows = np.empty(len(course), np.int64)
    for k in range(len(course)):
        step, stop = courses.first_step[course[k]], courses.first_step[course[k] + 1]
        while step + 1 < stop and courses.time[step + 1] + shift[k] <= times[k]:
            step += 1
        rows[k] = courses.row[step]
    return rows
