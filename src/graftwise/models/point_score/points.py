"""Whole points from fitted coefficients."""

from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.models.point_score.newton import fit_line
from graftwise.models.point_score.search import Found, Problem, collapse

SCALES = 40


class _Points(NamedTuple):
    points: Ints
    loss: float


def whole_points(problem: Problem, found: Found, max_points: int, price: float) -> Ints:
    """Signed points for each rule, 0 where it is dropped.

    Round at many scales, then move single points while that helps. A rule keeps its sign and must
    save `price`, unless it stands for a required variable.
    """
    _, design, weight = collapse(problem, found.rules)
    met, beta = design[:, 1:], found.beta[1:]
    totals = problem.rule_target[found.rules]
    declared = problem.rule_sign[found.rules]
    sign = np.where(declared != 0, declared, np.where(beta < 0, -1, 1)).astype(np.int64)
    least = _must_stay(problem, found).astype(np.int64)
    fitted: dict[bytes, _Points] = {}

    def fit(sizes: Ints) -> _Points:
        if sizes.tobytes() not in fitted:
            points = sign * sizes
            ridge = problem.ridge * float(points @ points) + 1e-9
            *_, loss = fit_line(met @ points, weight, problem.target, float(totals @ points), ridge)
            # Of two cards that fit alike, the one with smaller numbers is easier to add up.
            loss += price * np.count_nonzero(sizes) + 1e-7 * abs(loss) * sizes.sum()
            fitted[sizes.tobytes()] = _Points(points, loss)
        return fitted[sizes.tobytes()]

    relative: Floats = np.abs(beta) / max(np.abs(beta).max(initial=0.0), 1e-12)
    roundings = [
        np.clip(np.rint(relative * top), least, max_points).astype(np.int64)
        for top in np.linspace(0.6, 1.3 * max_points, SCALES)
    ]
    best = min(map(fit, roundings), key=lambda card: card.loss)
    moves = np.vstack([np.eye(len(beta), dtype=np.int64), -np.eye(len(beta), dtype=np.int64)])
    while True:
        near = np.clip(np.abs(best.points) + moves, least, max_points)
        better = min(map(fit, near), key=lambda card: card.loss, default=best)
        if better.loss >= best.loss:
            return best.points
        best = better


def _must_stay(problem: Problem, found: Found) -> Bools:
    """The strongest rule of each required variable."""
    variables = problem.rule_variable[found.rules]
    stay = np.zeros(len(variables), bool)
    for variable in np.flatnonzero(problem.required):
        stay[np.argmax(np.where(variables == variable, np.abs(found.beta[1:]), -1.0))] = True
    return stay
