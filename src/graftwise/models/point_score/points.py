"""Whole points from fitted coefficients."""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints

SCALES = 40
POINT_SHARE = 0.0007  # of what a card earns, charged for each point: small sums are easier to add


def whole_points(
    gram: Floats,
    cross: Floats,
    least: Ints | int,
    max_points: int,
    price: float,
    point_share: float = POINT_SHARE,
) -> Ints:
    """The points of each rule, or 0 where it is dropped, for a problem as `subsets` poses it.

    Round at many scales, then move single points while that helps. A rule must still earn `price`.
    """
    beta = np.linalg.solve(gram, cross)
    tops = np.linspace(0.6, 1.3 * max_points, SCALES)
    rounded = np.rint(np.outer(tops, beta / max(beta.max(), 1e-12)))
    limits = np.zeros(len(beta)) + least, float(max_points)
    prices = float(price), point_share * 0.5 * float(beta @ cross)
    return _best_near(rounded, gram, cross, limits, prices).astype(np.int64)


@kernel
def _best_near(
    cards: Floats,
    gram: Floats,
    cross: Floats,
    limits: tuple[Floats, float],
    prices: tuple[float, float],
) -> Floats:
    """The best of the `cards`, and then of those a point away from it, while that helps."""
    size, net = len(cross), -np.inf
    best = np.zeros(size)
    while True:
        leader, leading = -1, -np.inf
        for c in range(len(cards)):
            card, along, spread, cost = cards[c], 0.0, 1e-12, 0.0
            for a in range(size):
                card[a] = min(max(card[a], limits[0][a]), limits[1])
                along += card[a] * cross[a]
                cost += prices[0] * (card[a] > 0) + prices[1] * card[a]
                for b in range(a + 1):
                    spread += (1.0 if a == b else 2.0) * card[a] * card[b] * gram[a, b]
            own = 0.5 * max(along, 0.0) ** 2 / spread - cost
            if own > leading:
                leader, leading = c, own
        if not leading > net + 1e-12:
            return best
        best, net, cards = cards[leader], leading, np.zeros((2 * size, size))
        for c in range(2 * size):
            for a in range(size):
                cards[c, a] = best[a]
            cards[c, c % size] += 1.0 if c < size else -1.0
