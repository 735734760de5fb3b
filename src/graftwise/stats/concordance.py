"""How well one score ranks patients over a whole follow-up, or over every grade.

C is the share of comparable pairs in which the patient who fared worse has the higher score. A tie
in the score counts half. These functions take checked arrays, as those of `influence` do, and never
visit every pair.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.stats.censoring import Censoring
from graftwise.stats.influence import Linearised, ratio

PERIODS = 6


class PairWeights(NamedTuple):
    """What a pair counts for. Each weight is 1 over a chance of being still followed."""

    own: Floats  # each row's, at its own time
    # For the events of each period: their weights, and what any later row multiplies those by.
    periods: Sequence[tuple[Floats, Floats]]

    @classmethod
    def of(cls, censoring: Censoring, until: float) -> "PairWeights":
        """Uno's (2011). Where censoring depends on the predictors, they are Gerds's (2013).

        The later row's chance then differs from the cohort's by a factor, which is read in the
        middle of each of a few periods.
        """
        time, event = censoring.time, (censoring.status == 1) & (censoring.time <= until)
        own, even = censoring.weights(until), Censoring(time, censoring.status, censoring.rows)
        both = event * own * even.weights(until)
        if not censoring.depends_on or not event.any():
            return cls(own, [(both, np.ones(len(time)))])
        marks = np.quantile(time[event], np.linspace(0, 1, 2 * PERIODS + 1))
        period = np.searchsorted(marks[2:-1:2], time)
        factors = (censoring.at(middle) / even.at(middle) for middle in marks[1::2])
        return cls(own, [(both * (period == k), factor) for k, factor in enumerate(factors)])

    def take(self, rows: Ints) -> "PairWeights":
        return PairWeights(self.own[rows], [(a[rows], b[rows]) for a, b in self.periods])


def concordance(
    time: Floats, status: np.ndarray, score: Floats, weights: PairWeights | None = None
) -> Linearised:
    """Harrell's C, or with `weights` Uno's.

    >>> time, score = np.array([1.0, 2, 3, 4]), np.array([4.0, 2, 3, 1])
    >>> concordance(time, np.array([1, 1, 0, 0]), score).value
    0.8

    A status of 2 is a competing event. Such a patient never has the event, and so is compared with
    everyone who does, even later (Wolbers et al., 2014).
    """
    ones, rank = np.ones(len(time)), _ranks(score)
    own, periods = weights or PairWeights(ones, [(1.0 * (status == 1), ones)])
    events, later = (np.column_stack(side) for side in zip(*periods, strict=True))
    # Whoever left on the day of an event outlived it. Two events on one day are no pair.
    order = 2 * _ranks(time) + (status != 1)
    pairs = _pairs(order, rank, events, later)
    if (status > 1).any():
        sides = ((own * rows)[:, None] for rows in (events.any(axis=1), status > 1))
        pairs += _pairs(order.max() - order, rank, *sides)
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

    A pair weighs `first` of the row that is earlier in `order`, times `second` of the other, summed
    over their columns.
    """
    net, later = (first * _later(order, rank, second)).sum(axis=-1)
    net_before, earlier = (second * _later(order.max() - order, rank, first)).sum(axis=-1)
    return np.array([(net - net_before + later + earlier) / 2, later + earlier])


def _later(order: Ints, rank: Ints, weight: Floats) -> Floats:
    """The weight of the rows later in `order`: the lower less the higher in `rank`, and all."""
    span, net, used = order.max() + 1, np.zeros(weight.shape), np.flatnonzero(weight.any(axis=1))

    def after(own: Ints, wanted: Ints) -> Floats:
        """The weight of the later rows whose `own` block is the `wanted` one."""
        keys = (own * span + order)[used]
        sorting = np.argsort(keys)
        keys, running = keys[sorting], np.vstack([0 * weight[0], weight[used[sorting]].cumsum(0)])
        end, start = (wanted + 1) * span, wanted * span + order
        return running[np.searchsorted(keys, end)] - running[np.searchsorted(keys, start, "right")]

    # Two ranks part at just one bit, where they fall in neighbouring blocks.
    for bit in range(int(rank.max()).bit_length()):
        block = rank >> bit
        net += np.where(block & 1, 1, -1)[:, None] * after(block, block ^ 1)
    return np.array([net, after(0 * rank, 0 * rank)])
