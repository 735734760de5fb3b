"""Sequential reduction: an evolved sum, shortened one term at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.models.symbolic.fitness import Nodes, RuleTable, Scratch, judge
from graftwise.prepare.rules import Rule, Rules


class Reduction(NamedTuple):
    """Terms from the strongest to the weakest. A cut-off of k keeps the first k."""

    rules: Ints
    points: Ints
    scales: Floats  # for each cut-off from 0, the log-odds of a point
    means: Floats  # and the mean total of the rows that it was fitted to

    def log_odds(self, offer: Rules, rows: Ints) -> Floats:
        """Cut-offs x rows, about the training mean: so folds can be pooled."""
        totals = np.zeros((len(self.rules) + 1, len(rows)))
        np.cumsum(self.points[:, None] * offer.met(rows, self.rules), axis=0, out=totals[1:])
        return self.scales[:, None] * (totals - self.means[:, None])


def reduce(problem: RuleTable, leaves: Nodes, rules: Sequence[Rule]) -> Reduction:
    """Drop in turn the term without which the training log-loss is least."""
    scratch, points = Scratch.of(problem), _net_points(leaves, rules)
    left = np.array(sorted(points.elements()), np.int32)
    if judge(problem, left, scratch)[2] == 0:
        left = left[:0]
    dropped, scales = [], []
    while len(left):
        scales.append(judge(problem, left, scratch)[2])
        terms = np.unique(left)
        dropped.append(
            terms[np.argmin([judge(problem, left[left != r], scratch)[0] for r in terms])]
        )
        left = left[left != dropped[-1]]
    order = np.array(dropped[::-1], np.int64)
    sizes = np.array([points[rule] for rule in order.tolist()], np.int64)
    shares = problem.met[order] @ problem.weight / problem.weight.sum()
    return Reduction(
        order, sizes, np.array([0.0, *scales[::-1]]), np.cumsum([0.0, *(sizes * shares)])
    )


def _net_points(leaves: Nodes, rules: Sequence[Rule]) -> Counter[int]:
    """Each rule's repeats, less those that its opposite cancels: the two add up to a constant."""
    points = Counter(leaves.tolist())
    number = {(rules[r].column, rules[r].members): r for r in points}
    for (column, members), rule in number.items():
        if (opposite := number.get((column, tuple(not m for m in members)))) is not None:
            both = min(points[rule], points[opposite])
            points.subtract({rule: both, opposite: both})
    return points
