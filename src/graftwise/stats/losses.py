"""Proper scoring rules: lower is better."""

from numpy.typing import ArrayLike

from graftwise.stats import influence
from graftwise.stats._checks import sample
from graftwise.stats.intervals import Estimate, wald


def brier(
    y: ArrayLike,
    risk: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The mean squared error of the risks.

    >>> brier([0, 1], [0.0, 0.5]).estimate
    0.125
    """
    rows = sample(y, sample_weight, groups)
    loss = influence.brier(rows.y, rows.risk(risk), rows.weight)
    return wald(loss.value, loss.variance(rows.groups), 0, 1)


def log_loss(
    y: ArrayLike,
    risk: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The mean negative log-likelihood, in nats.

    >>> round(log_loss([0, 1], [0.5, 0.5]).estimate, 3)
    0.693

    Risks of exactly 0 and 1 are used, as `CLIP` and `1 - CLIP`.
    """
    rows = sample(y, sample_weight, groups)
    loss = influence.log_loss(rows.y, rows.risk(risk), rows.weight)
    return wald(loss.value, loss.variance(rows.groups), 0)
