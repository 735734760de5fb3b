"""How well one score ranks patients over a whole follow-up, or over every grade.

C is the share of comparable pairs in which the patient who fared worse has the higher score. A tie
in the score counts half. These functions take checked arrays, as those of `influence` do, and never
visit every pair: 100,000 rows take under a second.
"""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.stats.influence import Linearised, ratio


def concordance(
    time: Floats,
    status: np.ndarray,
    score: Floats,
    weight: Floats | None = None,
    until: float = np.inf,
) -> Linearised:
    """Harrell's C for the events up to `until`, or with `weight` Uno's (Uno et al., 2011).

    >>> time, score = np.array([1.0, 2, 3, 4]), np.array([4.0, 2, 3, 1])
    >>> concordance(time, np.array([1, 1, 0, 0]), score).value
    0.8

    `weight` is one over each row's chance of being still followed at its own time. A status of 2 is
    a competing event. Such a patient never has the event, and so is compared with everyone who
    does, even later (Wolbers et al., 2014).
    """
    weight, ones = np.ones(len(time)) if weight is None else weight, np.ones(len(time))
    event, rank = weight * ((status == 1) & (time <= until)), _ranks(score)
    # Whoever left on the day of an event outlived it. Two events on one day are no pair.
    order = 2 * _ranks(time) + (status != 1)
    pairs = _pairs(order, rank, event * weight, ones)
    if (status > 1).any():
        pairs += _pairs(order.max() - order, rank, event, weight * (status > 1))
    share = ratio(pairs[0], pairs[1], ones)
    return Linearised(share.value, 2 * share.influence)  # each pair was counted from both ends


def ordinal_concordance(grade: Floats, score: Floats) -> Linearised:
    """Among pairs with different grades, the share in which the worse has the higher score.

    >>> ordinal_concordance(np.array([0.0, 1, 1, 2]), np.array([1.0, 2, 4, 3])).value
    0.8
    """
    return concordance(-grade, np.ones(len(grade)), score)


def _ranks(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _pairs(order: Ints, rank: Ints, first: Floats, second: Floats) -> Floats:
    """For each row, the weight of its concordant pairs, and of all its pairs.

    A pair weighs `first` of the row that is earlier in `order`, times `second` of the other.
    """
    net, later = first * _later(order, rank, second)
    net_before, earlier = second * _later(order.max() - order, rank, first)
    return np.array([(net - net_before + later + earlier) / 2, later + earlier])


def _later(order: Ints, rank: Ints, weight: Floats) -> Floats:
    """The weight of the rows later in `order`: the lower less the higher in `rank`, and all."""
    span, net, used = order.max() + 1, np.zeros(len(order)), np.flatnonzero(weight)

    def after(own: Ints, wanted: Ints) -> Floats:
        """The weight of the later rows whose `own` block is the `wanted` one."""
        keys = (own * span + order)[used]
        sorting = np.argsort(keys)
        keys, running = keys[sorting], np.append(0.0, np.cumsum(weight[used][sorting]))
        end, start = (wanted + 1) * span, wanted * span + order
        return running[np.searchsorted(keys, end)] - running[np.searchsorted(keys, start, "right")]

    # Two ranks part at just one bit, where they fall in neighbouring blocks.
    for bit in range(int(rank.max()).bit_length()):
        block = rank >> bit
        net += np.where(block & 1, 1, -1) * after(block, block ^ 1)
    return np.array([net, after(0 * rank, 0 * rank)])
