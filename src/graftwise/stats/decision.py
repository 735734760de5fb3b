"""Decision curves (Vickers and Elkin, 2006)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats
from graftwise.stats import influence
from graftwise.stats._checks import probabilities, sample
from graftwise.stats.intervals import wald


@dataclass(frozen=True, eq=False)
class NetBenefit:
    """Net benefit at each threshold; `low` and `high` bound `model`. Treating none scores 0."""

    thresholds: Floats
    model: Floats
    low: Floats
    high: Floats
    treat_all: Floats


def net_benefit(
    y: ArrayLike,
    risk: ArrayLike,
    thresholds: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> NetBenefit:
    """The net benefit of treating where `risk >= threshold`, and of treating everyone.

    >>> curve = net_benefit([0, 0, 1, 1], [0.1, 0.3, 0.5, 0.8], [0.5])
    >>> curve.model.tolist(), curve.treat_all.tolist()
    ([0.5], [0.0])

    At a threshold of 1 a false positive costs `1 / CLIP` in place of infinity.
    """
    rows = sample(y, sample_weight, groups)
    p, cuts = rows.risk(risk), probabilities(thresholds, "thresholds").copy()
    table = np.empty((4, len(cuts)))
    for column, cut in enumerate(cuts):
        model = influence.net_benefit(rows.y, p, cut, rows.weight)
        everyone = influence.net_benefit(rows.y, np.ones_like(p), cut, rows.weight)
        interval = wald(model.value, model.variance(rows.groups), most=1)
        table[:, column] = model.value, interval.low, interval.high, everyone.value
    return NetBenefit(cuts, *table)
