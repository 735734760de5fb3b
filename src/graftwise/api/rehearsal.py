"""A tiny simulated study, run only to compile or load what a real one will need."""

from typing import Any

import numpy as np
import pandas as pd

from graftwise.analyses.catalogue import ANALYSES, FOR_THE_VERDICT
from graftwise.api.study import Study
from graftwise.modelfile.model import Model
from graftwise.report.embedded import first_screen

ROWS = 160
OUTCOMES: dict[str, dict[str, Any]] = {
    "yes/no": {"column": "died", "event": "yes"},
    "time": {"column": "died", "event": "yes", "time": "days", "horizon": [250, 450]},
    "grade": {"column": "grade", "grades": [0, 1, 2]},
}


def rehearse(outcome: str) -> Model:
    """Fit the default models to one of the `OUTCOMES`, and lay out the verdict."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (ROWS, 4)).round(1), columns=list("abcd"))
    severity = (table["a"] + table["b"] - 100) / 10 + random.logistic(size=ROWS)
    table["died"] = np.where(severity > 0, "yes", "no")
    table["days"] = random.integers(1, 600, ROWS)
    table["grade"] = np.digitize(severity, [-1, 1])
    settings = {
        "outcome": OUTCOMES[outcome],
        "validation": {"folds": 2, "repeats": 1},
        "analyses": {key: False for key in ANALYSES if key not in FOR_THE_VERDICT},
    }
    return Study(table, predictors=list("abcd"), settings=settings).run(1, early=first_screen).model
