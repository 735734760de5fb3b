"""How much true skill a fitted model loses when one variable is shuffled."""

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.validation.fitting import Fitted
from graftwise.validation.sample import Sample

MOST_ROWS = 2500  # held-out rows that are shuffled; non-events are thinned to reach it
LEAST_ROWS = 1000  # a small fold is shuffled several times over
MOST_CELLS = 8_000_000  # in one batch of shuffled copies; all at once grow with the width squared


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

    def skill(places: list[int | None]) -> Floats:
        """Of a copy of the rows for each place, with the column at that place shuffled."""
        copies = {
            name: column.array.take(np.concatenate([drawn[j] if j == p else rows for p in places]))
            for j, (name, column) in enumerate(sample.frame.items())
        }
        positive = fitted.model.predict_proba(pd.DataFrame(copies))[:, 1] >= fitted.threshold
        return positive.reshape(-1, len(rows)) @ signed

    used = [sample.frame.columns.get_loc(variable.name) for variable in fitted.model.variables_]
    drawn = {place: rng.choice(donors, len(rows)) for place in sorted(used)}
    shuffled, batch = [None, *used], max(MOST_CELLS // (len(rows) * len(lost)), 1)
    skills = np.concatenate(
        [skill(shuffled[at : at + batch]) for at in range(0, len(shuffled), batch)]
    )
    lost[used] = skills[0] - skills[1:]
    return lost
