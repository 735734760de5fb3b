"""Held-out accuracy over time, on the tables and splits of the shared survival protocol.

    python benchmarks/survival_accuracy.py [--models score,each-horizon] [--set max_variables=5]
    python benchmarks/survival_accuracy.py --models cox,survival-forest --peers

`each-horizon` is a separate `PointScore` for each horizon. Any other name is a study's model, as it
is fitted to several horizons. `--peers` adds scikit-survival's random survival forest and ridge Cox
model, which it installs in `.peers/`. Needs the folder `shared` beside the checkout.
"""

import argparse
import runpy
import tempfile
import time
import tomllib
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from peer_models import SURVIVAL_PEERS
from threadpoolctl import threadpool_limits

from graftwise.errors import CellWarning
from graftwise.models.catalogue import make_model
from graftwise.stats import censoring_weights

PROTOCOL = Path(__file__).resolve().parents[2] / "shared/benchmarks/survival_protocol.py"


class EachHorizon:
    def __init__(self, options: dict) -> None:
        self.options = options

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "EachHorizon":
        self.X, self.y = X, y
        return self

    def predict_risk(self, X: pd.DataFrame, times: list[float]) -> np.ndarray:
        event, ended, risks = self.y["event"], self.y["time"], []
        for horizon in times:
            weight = censoring_weights(ended, event, horizon)
            model = make_model("score", {}, self.options)
            model.fit(self.X, event & (ended <= horizon), weight)
            risks.append(model.predict_proba(X)[:, 1])
        return np.column_stack(risks)


def measure(protocol: dict, make: partial, table: str) -> dict[str, float]:
    models, start = [], time.process_time()
    found = protocol["measure"](
        lambda: models.append(make()) or models[-1], *protocol["load"](table)
    )
    sizes = [len(model.points_.items) for model in models if hasattr(model, "points_")]
    return found | {"variables": np.mean(sizes or [np.nan]), "seconds": time.process_time() - start}


def of_peer(name: str) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "asked.npz"), protocol=str(PROTOCOL), peer=name)
        found = peers.ask("scikit-survival", "survival_accuracy", file)
    return {table: row | {"variables": np.nan} for table, row in found.items()}


def show(key: str, rows: dict[str, dict[str, float]]) -> None:
    print(f"\n| {key} | AUC | skill | variables | CPU s |\n| --- | --- | --- | --- | --- |")
    for name, row in (rows | {"mean": pd.DataFrame(rows).mean(axis=1).to_dict()}).items():
        line = "| {} | {auc:.4f} | {skill:.4f} | {variables:.1f} | {seconds:.1f} |"
        print(line.format(name, **row).replace("nan", "–"), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="score")
    parser.add_argument("--set", action="append", default=[], help="an option, as in a study file")
    parser.add_argument("--peers", action="store_true")
    asked = parser.parse_args()
    if not PROTOCOL.is_file():
        parser.error(f"{PROTOCOL} is missing")
    protocol, options = runpy.run_path(str(PROTOCOL)), tomllib.loads("\n".join(asked.set))
    warnings.simplefilter("ignore", CellWarning)  # rare levels are expected among held-out rows
    for key in asked.models.split(","):
        make = partial(make_model, key, {}, options, "horizons")
        make = partial(EachHorizon, options) if key == "each-horizon" else make
        with threadpool_limits(1):
            show(key, {table: measure(protocol, make, table) for table in protocol["TABLES"]})
    for name in SURVIVAL_PEERS if asked.peers else ():
        show(name, of_peer(name))
