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
    """A decision curve. Treating nobody has a net benefit of 0.

    Attributes:
        thresholds: The risks at which the curve was read.
        model: The net benefit of treating by the model at each.
        low: Its lower limit.
        high: Its upper limit.
        treat_all: The net benefit of treating everyone.
    """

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
    """The net benefit of treating by a model's risks (Vickers and Elkin, 2006).

    At a threshold t it is the share of true positives, less the share of false positives times t /
    (1 - t). At a threshold of 1 that factor is `1 / CLIP`.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: The predicted risks, from 0 to 1.
        thresholds: The risks from which a patient would be treated.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient, where a patient can have several rows.

    Examples:
        >>> curve = net_benefit([0, 0, 1, 1], [0.1, 0.3, 0.5, 0.8], [0.5])
        >>> curve.model.tolist(), curve.treat_all.tolist()
        ([0.5], [0.0])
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
