"""Who is like a candidate whose record stops early, at a transplant or at the registry's close.

A course goes on from a moment drawn evenly from all the time that similar candidates spent waiting,
whatever became of them. When that lender is transplanted in turn, another is drawn for the state
that has been reached. Nobody is chosen for having stayed untransplanted, so no weights are needed:
chaining rests on the same assumption as they do, that the recorded state explains who is chosen.
"""

import numpy as np
from scipy.spatial import KDTree

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.replay.records import Exit, Lenders, Records

NEIGHBOURS = 60
FEWEST = 10  # with fewer close stretches than this, the nearest so many serve, and are "unlike"
CLOSE = 4.0  # in the units of `likeness`, which are points of MELD
WAITS = np.array([0, 14, 60, 180, 540, np.inf])  # days since listing. A band is one unit.
RIDGE = 0.1
_TIE = 1e-3


def stops_early(records: Records) -> Bools:
    return np.isin(records.exit, (Exit.TRANSPLANTED, Exit.WAITING))


def find_lenders(records: Records, likeness: Floats, weight: Floats | None = None) -> Lenders:
    """`likeness` places each row in a space, with its score first. Time waited is added here.

    `weight` is each listing's weight in a resample.
    """
    n, last = len(records.listed), records.first_row[1:] - 1
    by_day = not (records.time % 1).any() and not (records.left % 1).any()
    row, listing, band, opens, closes = _stretches(records, by_day)
    mass = (closes - opens) * (1.0 if weight is None else weight[listing])
    pool, asking = np.flatnonzero(mass > 0), np.flatnonzero(stops_early(records))
    width = max(1, min(NEIGHBOURS, len(pool)))
    near, shares, alike = np.zeros((n, width), np.int64), np.zeros((n, width)), np.zeros(n, bool)
    if len(pool) and len(asking):
        # Without a tie-break, all in one state would borrow from the same few of many equals.
        ties = np.random.default_rng(0).random(len(row) + len(asking)) * _TIE
        waited = np.searchsorted(WAITS, (records.left - records.listed)[asking], "right") - 1
        places = np.column_stack([band, likeness[row], ties[: len(row)]])
        own = np.column_stack([waited, likeness[last[asking]], ties[len(row) :]])
        tree = KDTree(places[pool], balanced_tree=False)
        distance, found = tree.query(own, np.arange(1, width + 1))
        near[asking] = found = pool[found]
        other = records.patient[listing[found]] != records.patient[asking, None]
        close = other & (distance <= CLOSE)
        alike[asking] = close.sum(axis=1) >= FEWEST
        chance = mass[found] * (close | (other & (other.cumsum(axis=1) <= FEWEST)))
        some = chance.any(axis=1)
        gaps = places[:, :2][found[some]] - own[some, None, :2]
        total = _balanced(chance[some], gaps).cumsum(axis=1)
        shares[asking[some]] = total / total[:, -1:]
    return Lenders(near, shares, alike, row, listing, opens, closes, by_day)


def _stretches(records: Records, by_day: bool) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """The time under each row, cut at `WAITS`: its row, listing, band, beginning and end."""
    listing = np.repeat(np.arange(len(records.listed)), np.diff(records.first_row))
    ends = np.roll(records.time, -1)
    # With plain dates, a day's offers come before its deaths. So a day of death is a day at risk,
    # and a day of transplant is not. It matters most to the sickest, who wait only a few days.
    ends[records.first_row[1:] - 1] = records.left + by_day * ~stops_early(records)
    cuts = records.listed[listing, None] + WAITS
    # Whoever is known from before the first day had to live until then, so that time is not lent.
    opens = np.maximum(cuts[:, :-1], np.maximum(records.time, 0.0)[:, None])
    closes = np.minimum(cuts[:, 1:], ends[:, None])
    row, band = np.nonzero(closes > opens)
    return row, listing[row], band, opens[row, band], closes[row, band]


def _balanced(chance: Floats, gaps: Floats) -> Floats:
    """Tilt each borrower's chances until their lenders' mean `gaps` from them are nearly 0.

    Far more time is spent just below a high score than just above it, so plain neighbours are too
    fit. This is entropy balancing, by Newton steps that are kept short.
    """
    gaps = gaps.clip(-CLOSE, CLOSE)
    tilt, ridge = np.zeros((len(gaps), gaps.shape[2], 1)), RIDGE * np.eye(gaps.shape[2])
    for _ in range(6):
        tilted = chance * np.exp(gaps @ tilt)[..., 0]
        tilted /= tilted.sum(axis=1, keepdims=True)
        weighted = (gaps * tilted[..., None]).swapaxes(1, 2)
        mean = weighted.sum(axis=2, keepdims=True)
        curvature = weighted @ gaps - mean * mean.swapaxes(1, 2) + ridge
        tilt -= np.linalg.solve(curvature, mean + RIDGE * tilt).clip(-0.5, 0.5)
    return tilted
