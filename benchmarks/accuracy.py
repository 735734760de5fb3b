"""Held-out accuracy with default settings, on the tables and splits of the shared protocol.

    python benchmarks/accuracy.py [--models score,forest] [--sizes small,full]

Needs the folder `shared` beside the checkout, with `benchmarks/protocol.py` and the public data.
"""

import argparse
import runpy
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from graftwise.errors import CellWarning
from graftwise.models.catalogue import make_model

PROTOCOL = Path(__file__).resolve().parents[2] / "shared/benchmarks/protocol.py"
LARGE = ("bacteremia", "support2", "vitaldb")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="score")
    parser.add_argument("--sizes", default="small,full")
    asked = parser.parse_args()
    if not PROTOCOL.is_file():
        parser.error(f"{PROTOCOL} is missing")
    protocol = runpy.run_path(str(PROTOCOL))
    warnings.simplefilter("ignore", CellWarning)  # rare levels are expected among held-out rows
    for key in asked.models.split(","):
        for size in asked.sizes.split(","):
            print(f"\n| {key}, {size} | AUC | skill | slope |\n| --- | --- | --- | --- |")
            rows = {}
            for name in protocol["TABLES"] if size == "small" else LARGE:
                X, y = protocol["load"](name)
                with threadpool_limits(1):
                    rows[name] = protocol["measure"](partial(make_model, key, {}, {}), X, y, size)
            rows["mean"] = pd.DataFrame(rows).mean(axis=1).to_dict()
            for name, row in rows.items():
                print(
                    "| {} | {auc:.3f} | {skill:.3f} | {slope:.2f} |".format(name, **row), flush=True
                )
