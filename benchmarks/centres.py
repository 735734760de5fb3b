"""Coverage of the summary over centres, on simulated centres whose true figures are known.

python benchmarks/centres.py [RUNS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from graftwise.validation.between_centres import between_centres
from graftwise.validation.sample import Sample

AUC, RATE = 0.75, 0.1
DESIGNS = {
    "5 of 200": [200] * 5,
    "11 of 20 to 250": [250, 180, 140, 100, 80, 60, 50, 40, 30, 25, 20],
    "40 of 25": [25] * 40,
    "10 of 1,000": [1000] * 10,
}


def simulate(sizes: list[int], spread: float, rng: np.random.Generator) -> dict[str, float]:
    """Whether each mean's interval held its truth, and the share of new centres in each range.

    `spread` is the SD between centres of logit AUC and of the level, and twice that of the slope.
    """
    count = len(sizes)
    areas = expit(logit(AUC) + spread * rng.normal(size=count))
    levels = spread * rng.normal(size=count)
    centre = np.repeat(np.arange(len(sizes)), sizes)
    rows = [np.flatnonzero(centre == c) for c in range(len(sizes))]

    def summary(measure, y, risk):
        sample = Sample(pd.DataFrame(index=range(len(y))), 1.0 * y, np.arange(len(y)))
        return between_centres(measure, sample, risk, rows)

    y = rng.random(len(centre)) < RATE
    marker = rng.normal(size=len(y)) + y * np.sqrt(2) * ndtri(areas)[centre]
    area = summary("auc", y, expit(marker - 2.5))
    odds, slopes = rng.normal(size=len(y)), 1 + spread / 2 * rng.normal(size=count)
    risk, draw = expit(odds - 2.5), rng.random(len(y))
    level = summary("in_the_large", draw < expit(odds - 2.5 + levels[centre]), risk)
    slope = summary("slope", draw < expit(slopes[centre] * odds - 2.5), risk)
    found = {
        "AUC": (area, logit, logit(AUC), spread),
        "level": (level, np.array, 0, spread),
        "slope": (slope, np.array, 1, spread / 2),
    }
    held = {}
    for name, (own, scale, mean, sd) in found.items():
        low, high, *new = scale(
            [own.mean.low, own.mean.high, own.prediction.low, own.prediction.high]
        )
        held[f"Mean {name}"] = float(low <= mean <= high)
        held[f"New {name}"] = np.diff(ndtr((np.array(new) - mean) / (sd or 1e-9)))[0]
    return held


def main(runs: int) -> None:
    rng, table = np.random.default_rng(0), {}
    for name, sizes in DESIGNS.items():
        for spread in (0.0, 0.25, 0.5):
            held = pd.DataFrame([simulate(sizes, spread, rng) for _ in range(runs)])
            table[name, spread] = 100 * held.mean()
    print(pd.DataFrame(table).T.round(0).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
