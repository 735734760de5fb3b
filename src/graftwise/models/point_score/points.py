"""Whole points from fitted coefficients."""

import numpy as np

from graftwise._types import Floats, Ints

SCALES = 40
POINT_SHARE = 0.0007  # of what a card earns, charged for each point: small sums are easier to add


def whole_points(
    gram: Floats, cross: Floats, least: Ints | int, max_points: int, price: float
) -> Ints:
    """The points of each rule, or 0 where it is dropped, for a problem as `subsets` poses it.

    Round at many scales, then move single points while that helps. A rule must still earn `price`.
    """
    beta = np.linalg.solve(gram, cross)
    point_price = POINT_SHARE * 0.5 * beta @ cross

    def best_of(cards: Ints) -> tuple[Ints, float]:
        cards = np.clip(cards, least, max_points)
        along = np.maximum(cards @ cross, 0)
        earned = 0.5 * along**2 / ((cards @ gram * cards).sum(axis=1) + 1e-12)
        net = earned - price * (cards > 0).sum(axis=1) - point_price * cards.sum(axis=1)
        return cards[net.argmax()], net.max()

    tops = np.linspace(0.6, 1.3 * max_points, SCALES)
    best, net = best_of(np.rint(np.outer(tops, beta / max(beta.max(), 1e-12))).astype(np.int64))
    moves = np.vstack([np.eye(len(beta), dtype=np.int64), -np.eye(len(beta), dtype=np.int64)])
    while (near := best_of(best + moves))[1] > net + 1e-12:
        best, net = near
    return best
