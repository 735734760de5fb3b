"""Who is like a candidate whose record stops early, at a transplant or at the registry's close.

A course goes on from a moment drawn evenly from all the time that similar candidates spent waiting,
whatever became of them. When that lender is transplanted in turn, another is drawn for the state
that has been reached. Nobody is chosen for having stayed untransplanted, so no weights are needed:
chaining rests on the same assumption as they do, that the recorded state explains who is chosen.
"""

import numpy as np
from scipy.spatial import KDTree

from graftwise._types import Bools, Floats
from graftwise.matching.replay.records import Exit, Lenders, Records

NEIGHBOURS = 60
FEWEST = 10  # with fewer close rows than this, the nearest so many serve, and are called unlike
CLOSE = 4.0  # in the units of `likeness`, which are points of MELD
_TIE = 1e-3


def stops_early(records: Records) -> Bools:
    return np.isin(records.exit, (Exit.TRANSPLANTED, Exit.WAITING))


def find_lenders(records: Records, likeness: Floats, weight: Floats | None = None) -> Lenders:
    """`likeness` places each row in a space; `weight` is each listing's weight in a resample."""
    n, last = len(records.listed), records.first_row[1:] - 1
    listing = np.repeat(np.arange(n), np.diff(records.first_row))
    closes = np.roll(records.time, -1)
    closes[last] = records.left
    # Whoever is known from before the first day had to live until then, so that time is not lent.
    opens = np.maximum(records.time, 0.0)
    mass = (closes - opens) * (1.0 if weight is None else weight[listing])
    pool = np.flatnonzero((closes > opens) & (mass > 0))
    asking = np.flatnonzero(stops_early(records))
    width = max(1, min(NEIGHBOURS, len(pool)))
    rows, shares, alike = np.zeros((n, width), np.int64), np.zeros((n, width)), np.zeros(n, bool)
    if len(pool) and len(asking):
        # Without this, everyone in one state would borrow from the same few of their many equals.
        places = np.column_stack([likeness, np.random.default_rng(0).random(len(listing)) * _TIE])
        tree = KDTree(places[pool], balanced_tree=False)
        distance, found = tree.query(places[last[asking]], np.arange(1, width + 1))
        rows[asking] = found = pool[found]
        other = records.patient[listing[found]] != records.patient[asking, None]
        close = other & (distance <= CLOSE)
        alike[asking] = close.sum(axis=1) >= FEWEST
        chance = mass[found] * (close | (other & (other.cumsum(axis=1) <= FEWEST)))
        total = chance.cumsum(axis=1)
        shares[asking] = total / np.where(total[:, -1:] > 0, total[:, -1:], 1.0)
    return Lenders(rows, shares, alike, listing, opens, closes)
