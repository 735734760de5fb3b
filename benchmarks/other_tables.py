"""Tables beyond the shared protocol's, for `accuracy.py`: real ones, and simulated truths.

A real table with follow-up counts every recorded event, which suits a comparison of methods only.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from real_tables import other_tables
from scipy.special import expit

from graftwise._types import Floats

ROWS = 4000
FEWEST_ROWS = 180

# The log-odds of each truth, from standard normal values.
TRUTHS: dict[str, Callable[[Floats], Floats]] = {
    "sparse": lambda x: -1.3 + x[:, :3] @ [1.0, -0.7, 0.5],
    "dense": lambda x: -1.0 + x[:, :20] @ (0.22 * (-1.0) ** (np.arange(20) % 5 == 4)),
    "fading": lambda x: -1.3 + x[:, :12] @ (0.9 / np.arange(1, 13)),
    "steps": lambda x: -2.4 + 1.6 * (x[:, 0] > 0.6) + 1.2 * (x[:, 1] < -0.3) + (x[:, 2] > 0),
    "u-shapes": lambda x: -2.3 + 0.9 * np.abs(x[:, 0]) + 0.45 * x[:, 1] ** 2 + 0.6 * x[:, 2],
    "interaction": lambda x: -1.4 + 0.8 * x[:, 0] + 0.6 * x[:, 1] + 0.7 * x[:, 0] * x[:, 2],
    "rare": lambda x: -3.4 + x[:, :4] @ [0.9, 0.6, -0.5, 0.4],
    "weak": lambda x: -1.0 + x[:, :5] @ [0.4, 0.3, -0.25, 0.2, 0.2],
}


def simulated(truth: str, rows: int = ROWS) -> tuple[pd.DataFrame, np.ndarray]:
    """Forty correlated columns with neutral names: skewed, yes/no, partly blank, and two twins."""
    rng = np.random.default_rng(list(TRUTHS).index(truth))
    organs = rng.normal(size=(rows, 5))
    x = 0.3 * rng.normal(size=(rows, 1)) + 0.5 * organs[:, np.arange(40) % 5]
    x += np.sqrt(1 - 0.3**2 - 0.5**2) * rng.normal(size=(rows, 40))
    x[:, -2:] = 0.95 * x[:, :2] + np.sqrt(1 - 0.95**2) * rng.normal(size=(rows, 2))
    y = rng.random(rows) < expit(TRUTHS[truth](x))
    columns = {}
    for v, own in enumerate(x.T):
        shown = (np.exp(own), 50 + 12 * own, 10 * np.exp(0.4 * own), 1.0 * (own > 0.7))[v % 4]
        columns[f"v{v}"] = np.where(rng.random(rows) < 0.15 * (v % 7 == 2), np.nan, shown.round(2))
    return pd.DataFrame(columns), y.astype(int)


@cache
def real() -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """Each without its centre, which a study would leave out too."""
    return {
        own.name: (own.X.drop(columns=["centre", "site"], errors="ignore"), own.y)
        for own in other_tables()
        if len(own.y) >= FEWEST_ROWS
    }


def tables(suite: str) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """Predictors and outcome by name, for the suite "other" or "simulated"."""
    return real() if suite == "other" else {truth: simulated(truth) for truth in TRUTHS}
