"""The concordance of a fit with the order of the events."""

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.stats.influence import Linearised, ratio


def concordance(time: Floats, event: Bools, score: Floats) -> Linearised:
    """Harrell's C: the share of pairs whose earlier event scores higher, ties counting half.

    SciPy's `somersd` knows nothing of censoring, and takes 12 s for 300 rows. This does not visit
    every pair, and takes 6 ms for 1,500.
    """
    # Someone censored on the day of an event outlived it. Two events on one day are no pair.
    order = 2 * np.unique(time, return_inverse=True)[1] + ~event
    rank = np.unique(score, return_inverse=True)[1]
    net, pairs = _later(order, rank, np.ones_like(event))
    net_before, pairs_before = _later(order.max() - order, rank, event)
    net, pairs = net * event - net_before, pairs * event + pairs_before
    share = ratio((net + pairs) / 2, pairs, np.ones(len(time)))
    return Linearised(share.value, 2 * share.influence)  # each pair was counted from both ends


def _later(order: Ints, rank: Ints, counted: Bools) -> tuple[Floats, Floats]:
    """Of the counted rows later in `order`: lower less higher in `rank`, and how many in all."""
    span, net = order.max() + 1, np.zeros(len(order))
    # Two ranks part at just one bit, where they fall in neighbouring blocks.
    for bit in range(int(rank.max()).bit_length()):
        block = rank >> bit
        keys, other = np.sort((block * span + order)[counted]), (block ^ 1) * span
        found = np.searchsorted(keys, other + span) - np.searchsorted(keys, other + order, "right")
        net += np.where(block & 1, found, -found)
    later = counted.sum() - np.searchsorted(np.sort(order[counted]), order, "right")
    return net, later.astype(float)
