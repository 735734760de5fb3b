"""A card for a ladder of targets, such as rising times or grades.

The search is that of any card. Its outcome is the share of the rungs that a patient has reached,
which is a rank in all but name. Each rung then gets its own line from the total to a risk.
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit

from graftwise._types import Floats
from graftwise.modelfile.card import Card, LogisticMap
from graftwise.modelfile.lines import Link, RiskLines
from graftwise.models.base import Training
from graftwise.models.calibration import intercept_for
from graftwise.models.newton import fit_line

DRIFT = 0.5  # the prior SD of the slope's change from the first rung to the last, as a share of it
LEAST_SHARE = 0.05  # of the mean slope, that every rung keeps
STEPS = 4  # parts of a point to which a total with blanks is rounded, to pool rows


def fit_lines(
    card: Card, total: Floats, data: Training, knots: Floats, reached: Floats, weights: Floats
) -> RiskLines:
    """Lines whose risks rise with the total, and keep the rungs' order at every possible total.

    `card` was fitted to `data`, whose outcome is the shares. `reached` and `weights` are rows x
    rungs. The slopes are shrunk as much as the search shrank the card's own.
    """
    assert isinstance(card.risk_map, LogisticMap)
    levels, level = np.unique(np.rint(STEPS * total), return_inverse=True)
    mass = np.array([np.bincount(level, own) for own in weights.T], float) + 1e-12
    events = np.array([np.bincount(level, own) for own in (weights * reached).T], float)
    levels, slopes = levels / STEPS, np.zeros(len(knots))
    rates = (events.sum(axis=1) / mass.sum(axis=1)).clip(0.25 / len(total), 1 - 0.25 / len(total))
    if len(levels) > 1 and card.risk_map.scale > 1e-8:
        hits, sd = data.weight * data.y, total.std()
        seen = fit_line(total, data.weight, hits.sum(), float(hits @ total), 0.05 * sd**2)[1]
        slopes = _slopes((levels - total.mean()) / sd, mass, events, rates, seen * sd) / sd
        slopes *= min(card.risk_map.scale / max(seen, 1e-9), 1.0)
    possible = card.possible_totals()
    return ordered_lines(knots, slopes, rates, levels, mass, (possible[0], possible[-1]))


def ordered_lines(
    knots: Floats,
    slopes: Floats,
    rates: Floats,
    index: Floats,
    mass: Floats,
    ends: tuple[float, float],
    link: Link = "logit",
) -> RiskLines:
    """Lines with these slopes and mean risks, or as near as keeps the rungs in their order.

    `mass` is rungs x the values of `index`. Lines that are in order at the two `ends` of the index
    are so at every value between them.
    """
    (low, high), rising = ends, rates[-1] >= rates[0]
    for _ in range(3):  # each step undoes a little of the other
        intercepts = np.array(
            [
                intercept_for(slope * index, np.full(len(index), rate), own, link)
                for slope, rate, own in zip(slopes, rates, mass, strict=True)
            ]
        )
        least, most = (
            isotonic_regression(intercepts + slopes * end, increasing=rising).x for end in ends
        )
        slopes = np.maximum(most - least, 0) / ((high - low) or 1)
    return RiskLines(
        link=link,
        knots=knots.tolist(),
        intercepts=(least - slopes * low).tolist(),
        slopes=slopes.tolist(),
    )


def _slopes(x: Floats, mass: Floats, events: Floats, rates: Floats, usual: float) -> Floats:
    """Each rung's log-odds for one SD of the total. Neighbouring rungs' differ only gradually.

    The rungs share their patients, so together they count as two independent ones.
    """
    count, usual = len(rates), max(usual, 0.1)
    share = min(2 / count, 1.0)
    gaps = np.maximum(np.abs(np.diff(rates)) / max(np.ptp(rates), 1e-9), 1e-3)
    steps = np.diff(np.eye(count), axis=0)
    prior = steps.T / (gaps * (DRIFT * max(usual, 0.3)) ** 2) @ steps + 0.05 / count * np.eye(count)
    a, b = logit(rates), np.zeros(count)
    for _ in range(50):
        risk = expit(a[:, None] + b[:, None] * x)
        excess, spread = share * (events - mass * risk), share * mass * risk * (1 - risk)
        total, first = spread.sum(axis=1) + 1e-9, spread @ x
        # The intercepts are profiled out, which leaves a small system for the slopes.
        curvature = np.diag(spread @ x**2 - first**2 / total) + prior
        move = np.linalg.solve(
            curvature, excess @ x - first * excess.sum(axis=1) / total - prior @ b
        )
        shift = (excess.sum(axis=1) - first * move) / total
        a, b = (a + shift.clip(-2, 2)).clip(-30, 30), b + move.clip(-1, 1)
        if np.abs(move).max() < 1e-6:
            break
    return np.maximum(b, LEAST_SHARE * max(b.mean(), 1e-6))
