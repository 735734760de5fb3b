"""How much true skill a fitted model loses when one variable is shuffled."""

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.validation.engine import Fitted
from graftwise.validation.sample import Sample

MOST_ROWS = 2500  # held-out rows that are shuffled; non-events are thinned to reach it
LEAST_ROWS = 1000  # a small fold is shuffled several times over


def skill_lost(
    fitted: Fitted, sample: Sample, train: Ints, test: Ints, rng: np.random.Generator
) -> Floats:
    """For each column, the fall in true skill on `test`; 0 if the model ignores it."""
    weight = sample.weights(train)
    donors, sides = test, [test[(sample.y[test] == s) & (weight[test] > 0)] for s in (1, 0)]
    lost = np.zeros(sample.frame.shape[1])
    if not all(map(len, sides)):
        return lost
    # Sensitivity and specificity are each within one class, so thinning a class biases neither.
    events = rng.permutation(sides[0])[: MOST_ROWS // 2]
    others = rng.permutation(sides[1])[: MOST_ROWS - len(events)]
    rows = np.tile(np.concatenate([events, others]), min(5, -(-LEAST_ROWS // len(test))))
    y, weight = sample.y[rows], weight[rows]
    signed = weight * np.where(y, 1 / (weight @ y), -1 / (weight @ (1 - y)))

    def skill(frame: pd.DataFrame) -> Floats:
        positive = fitted.model.predict_proba(frame)[:, 1] >= fitted.threshold
        return positive.reshape(-1, len(rows)) @ signed

    used = [sample.frame.columns.get_loc(variable.name) for variable in fitted.model.variables_]
    copies = {}
    for place, name in enumerate(sample.frame):
        order = np.tile(rows, (len(used) + 1, 1))
        if place in used:
            order[1 + used.index(place)] = rng.choice(donors, len(rows))
        copies[name] = sample.frame[name].array.take(order.ravel())
    skills = skill(pd.DataFrame(copies))
    lost[used] = skills[0] - skills[1:]
    return lost
