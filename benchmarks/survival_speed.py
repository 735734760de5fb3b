"""The CPU time of `SurvivalScore` beside `PointScore`, on one thread and once compiled.

    python benchmarks/survival_speed.py

The small cohorts are the survival protocol's first draws. The registry is simulated.
"""

import runpy
import warnings
from functools import partial

import numpy as np
import pandas as pd
from peers import timed
from scale import registry
from survival_accuracy import PROTOCOL
from threadpoolctl import threadpool_limits

from graftwise import PointScore, SurvivalScore
from graftwise.errors import CellWarning


def race(name: str, X: pd.DataFrame, y: np.ndarray, least: float) -> None:
    fits = partial(SurvivalScore().fit, X, y), partial(PointScore().fit, X, y["event"])
    ours, plain = (timed(fit, least)[0] for fit in fits)
    shape = f"{len(X):,} x {X.shape[1]}"
    print(f"| {name} | {shape} | {ours:.3f} | {plain:.3f} | {ours / plain:.2f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", CellWarning)
    protocol = runpy.run_path(str(PROTOCOL))
    print("| Table | Size | SurvivalScore, s | PointScore, s | Ratio |" + "\n" + "| --- " * 5 + "|")
    with threadpool_limits(1):
        for table in protocol["TABLES"]:
            X, y, _ = protocol["load"](table)
            train = next(protocol["splits"](y))[0]
            SurvivalScore().fit(X.iloc[train], y[train])  # compiles
            race(table, X.iloc[train], y[train], 0.5)
        X, rng = registry(100_000, 50), np.random.default_rng(0)
        death = rng.exponential(np.where(X.pop(X.columns[-1]), 500, 5000))
        lost = rng.uniform(0, 3000, len(X))
        y = np.rec.fromarrays([death < lost, np.minimum(death, lost).round()], names="event,time")
        race("Simulated registry", X, y, 1.0)
