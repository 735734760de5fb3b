"""Held-out accuracy of our models and their peers, on the splits of the shared protocol.

    python benchmarks/accuracy.py --models score,forest --sizes small
    python benchmarks/accuracy.py --set max_variables=3 --tables protocol,other,simulated
    python benchmarks/accuracy.py --models "" --peers lasso-card,ridge,random-forest,xgboost,imodels

Needs the folder `shared` beside the checkout, with `benchmarks/protocol.py` and the public data.
imodels is installed under `.peers/` on first use, and then compiles for some minutes.
"""

import argparse
import runpy
import tempfile
import tomllib
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import other_tables
import pandas as pd
import peers
from peer_models import PEERS, measured
from threadpoolctl import threadpool_limits

from graftwise.errors import CellWarning, InputError
from graftwise.models.catalogue import ESTIMATORS, make_model

PROTOCOL = Path(__file__).resolve().parents[2] / "shared/benchmarks/protocol.py"
LARGE = 3000  # rows, from which a table is also cross-validated whole
CARDS = ("score", "symbolic")
DIGITS = {"auc": 3, "skill": 3, "slope": 2, "variables": 1}


@cache
def protocol() -> dict:
    return runpy.run_path(str(PROTOCOL))


@cache
def tables(suite: str) -> dict:
    if suite != "protocol":
        return other_tables.tables(suite)
    return {name: protocol()["load"](name) for name in protocol()["TABLES"]}


def ours(key: str, options: dict, X, y, size: str) -> dict:
    variables = (lambda card: len(card.inputs_)) if key in CARDS else None
    return measured(protocol(), partial(make_model, key, {}, options), X, y, size, variables)


def theirs(key: str, X, y, size: str) -> dict:
    if key != "imodels":
        kind = PEERS[key][0]
        return measured(protocol(), kind, X, y, size, getattr(kind, "variables", None))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.npz"
        np.savez(file, csv=X.to_csv(index=False), y=y, size=size, protocol=str(PROTOCOL))
        return peers.ask("imodels", "imodels_accuracy", file)


def report(title: str, measure, suite: str, size: str) -> None:
    """A Markdown table, printed as it is measured."""
    chosen = {n: own for n, own in tables(suite).items() if size == "small" or len(own[1]) >= LARGE}
    if not chosen:
        return
    print(f"\n| {title}: {suite}, {size} | AUC | skill | slope | variables |")
    print("| --- " * (len(DIGITS) + 1) + "|")
    rows = []
    for name, (X, y) in chosen.items():
        with threadpool_limits(1):
            rows.append(measure(X, y, size))
        _line(name, rows[-1])
    _line("mean", pd.DataFrame(rows).mean(skipna=False))


def _line(name: str, row) -> None:
    cells = ["" if np.isnan(row[key]) else f"{row[key]:.{n}f}" for key, n in DIGITS.items()]
    print(f"| {' | '.join([name, *cells])} |", flush=True)


def _some_of(*known: str):
    def names(text: str) -> list[str]:
        asked = list(filter(None, text.split(",")))
        if not set(asked) <= set(known):
            raise argparse.ArgumentTypeError(f"choose from {', '.join(known)}")
        return asked

    return names


def main() -> None:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=formatter)
    parser.add_argument("--models", default="score", type=_some_of(*ESTIMATORS))
    parser.add_argument("--peers", default="", type=_some_of(*PEERS))
    parser.add_argument("--sizes", default="small,full", type=_some_of("small", "full"))
    suites = _some_of("protocol", "other", "simulated")
    parser.add_argument("--tables", default="protocol", type=suites)
    about = "an option of each of --models, as in a study file; it can be repeated"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=about)
    asked = parser.parse_args()
    if not PROTOCOL.is_file():
        parser.error(f"{PROTOCOL} is missing")
    try:
        options = tomllib.loads("\n".join(asked.set))
        for key in asked.models:
            make_model(key, {}, options)
    except (tomllib.TOMLDecodeError, InputError) as error:
        parser.error(f"--set: {error}")
    warnings.simplefilter("ignore", CellWarning)  # rare levels are expected among held-out rows
    runs = {", ".join([key, *asked.set]): partial(ours, key, options) for key in asked.models}
    runs |= {key: partial(theirs, key) for key in asked.peers}
    for title, measure in runs.items():
        if title in PEERS:
            print(f"\n{title}: {PEERS[title][1]}")
        for suite in asked.tables:
            for size in asked.sizes:
                report(title, measure, suite, size)


if __name__ == "__main__":
    main()
