"""The genetic search beside gplearn's, and the cost and accuracy of a whole `SymbolicScore` fit.

    python -m venv gplearn-env && gplearn-env/bin/pip install gplearn
    python benchmarks/symbolic.py --peer gplearn-env/bin/python [--parts speed,fit,accuracy,noise]

Needs the folder `shared` beside the checkout. Times are CPU seconds on one thread, once compiled.
"""

import argparse
import json
import runpy
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from graftwise.errors import CellWarning
from graftwise.models.symbolic import SymbolicScore
from graftwise.models.symbolic.evolution import MutationRates, Size, evolve
from graftwise.models.symbolic.fitness import RuleTable, Scratch, judge
from graftwise.models.symbolic.fitting import RIDGE
from graftwise.prepare.bins import Binned
from graftwise.prepare.rules import Rules, learn_rules
from graftwise.prepare.variables import encode, learn_variables
from graftwise.study.simulated.transplant import transplant_cohort

PROTOCOL = Path(__file__).resolve().parents[2] / "shared/benchmarks/protocol.py"
SIZE, RATES, PARSIMONY = Size(1000, 10), MutationRates(0.05, 0.05, 0.05), 0.001

# Runs in the peer's own environment. Its constants stand in for an intercept.
PEER = """
import json, sys, time
import numpy as np
from gplearn.genetic import SymbolicClassifier
from sklearn.metrics import log_loss

d, runs = np.load(sys.argv[1]), []
for scale in d["scales"]:
    model = SymbolicClassifier(function_set=("add",), random_state=0, **json.loads(sys.argv[2]))
    start = time.process_time()
    model.fit(scale * d["train"], d["y"])
    seconds = time.process_time() - start
    runs.append((seconds, log_loss(d["truth"], model.predict_proba(scale * d["test"]))))
print(json.dumps(runs))
"""


class Race(NamedTuple):
    """CPU seconds and held-out log-loss of one search each."""

    ours: float
    peer: float
    our_loss: float
    peer_loss: float
    rules: int


@cache
def _protocol() -> dict[str, Any]:
    return runpy.run_path(str(PROTOCOL))


def race(peer_python: str = sys.executable, table: str = "bacteremia", size: Size = SIZE) -> Race:
    """One search on 245 rows, with the same rules, size, rates and parsimony, and no early stop.

    gplearn fits no scale, so it gets three: SymScore's, a quarter and 1. Its fastest time and its
    best loss count.
    """
    X, y = _protocol()["load"](table)
    train, test = next(_protocol()["splits"](y, "small"))
    # Every blank has rules of its own, so that both searches get the same table of 0 and 1.
    variables = [replace(v, blanks=True) for v in learn_variables(X.iloc[train])]
    rows = np.arange(len(train))
    values = encode(variables, X.iloc[train], training=True)
    offer = learn_rules(variables, values, rows, {}, {}, {})
    with warnings.catch_warnings(action="ignore", category=CellWarning):
        columns = zip(offer.binned.bins, encode(variables, X.iloc[test]).T, strict=True)
    codes = np.column_stack([bins.codes(column) for bins, column in columns])
    met = offer.met(rows)
    unseen = Rules(offer.rules, Binned(offer.binned.bins, codes), []).met(np.arange(len(test)))
    seconds = []
    for _ in range(4):  # the first loads the kernels
        start = time.process_time()
        problem = RuleTable.pose(met, y[train].astype(float), np.ones(len(train)), RIDGE)
        found = evolve(problem, size, RATES, PARSIMONY, np.random.default_rng(0), size.generations)
        seconds.append(time.process_time() - start)
    _, intercept, scale = judge(problem, found.leaves, Scratch.of(problem))
    loss = log_loss(y[test], expit(intercept + scale * unseen[found.leaves].sum(axis=0)))
    options = {f"p_{name}_mutation": rate for name, rate in RATES._asdict().items()}
    options |= {"population_size": size.population, "generations": size.generations}
    options |= {"p_crossover": 0.7, "parsimony_coefficient": PARSIMONY}
    scales = [1 / sum(v.size != 2 for v in variables), 0.25, 1.0]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rules.npz")
        np.savez(file, train=met.T, y=y[train], test=unseen.T, truth=y[test], scales=scales)
        command = [peer_python, "-c", PEER, file, json.dumps(options)]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    peer, peer_loss = np.min(json.loads(printed), axis=0).tolist()
    return Race(float(np.median(seconds[1:])), peer, loss, peer_loss, len(met))


def _judged(X: pd.DataFrame, y: np.ndarray, train: Any, test: Any, **options: Any) -> list[float]:
    """Held-out AUC, skill and terms of the full equation, then the short; then the seconds."""
    start = time.process_time()
    model = SymbolicScore(**options).fit(X.iloc[train], y[train])
    seconds, figures = time.process_time() - start, []
    null = log_loss(y[test], np.full(len(test), y[train].mean()))
    for card in (model.full_.card, model.short_.card):
        risk = card.risk(card.totals(encode([i.variable for i in card.items], X.iloc[test])))
        figures += [roc_auc_score(y[test], risk), 1 - log_loss(y[test], risk) / null, card.terms]
    return [*figures, seconds]


def _fits() -> Iterator[tuple[str, list[float]]]:
    frame, _, _ = transplant_cohort(3245)
    X, y = frame.drop(columns=["patient_id", "bsi", "days"]), (frame.bsi == "yes").to_numpy(int)
    yield f"simulated, 245 x {X.shape[1]}", _judged(X, y, np.arange(245), np.arange(245, len(y)))
    X, y = _protocol()["load"]("bacteremia")
    train, test = next(_protocol()["splits"](y, "full"))
    yield f"bacteremia, {len(train):,} x {X.shape[1]}", _judged(X, y, train, test)


def _accuracy(splits: int) -> Iterator[tuple[str, list[float]]]:
    means = []
    for name in _protocol()["TABLES"]:
        X, y = _protocol()["load"](name)
        runs = [_judged(X, y, *s) for s in islice(_protocol()["splits"](y, "small"), splits)]
        means.append(np.mean(runs, axis=0).tolist())
        yield name, means[-1]
    yield "mean", np.mean(means, axis=0).tolist()


def _noise(tables: int = 30) -> Iterator[tuple[str, list[float]]]:
    runs = []
    for seed in range(100, 100 + tables):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(3245, 40))).add_prefix("x")
        y = (rng.random(len(X)) < (0.33, 0.1)[seed % 2]).astype(int)
        runs.append(_judged(X, y, np.arange(245), np.arange(245, len(y))))
    yield "noise, mean", np.mean(runs, axis=0).tolist()
    yield "noise, worst", min(runs, key=lambda run: run[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=sys.executable, help="a Python that has gplearn")
    parser.add_argument("--parts", default="speed,fit,accuracy,noise")
    parser.add_argument("--splits", type=int, default=5, help="of each table's ten")
    asked = parser.parse_args()
    if not PROTOCOL.is_file():
        parser.error(f"{PROTOCOL} is missing")
    parts = asked.parts.split(",")
    if "speed" in parts:
        print("| Table | Rules | Ours, s | gplearn, s | Ratio | Our log-loss | gplearn's |")
        for table in ("bacteremia", "support2", "vitaldb"):
            r = race(asked.peer, table)
            times = f"{r.ours:.3f} | {r.peer:.1f} | {r.peer / r.ours:.0f}"
            print(f"| {table} | {r.rules} | {times} | {r.our_loss:.3f} | {r.peer_loss:.3f} |")
    warnings.simplefilter("ignore", CellWarning)  # rare levels are expected among held-out rows
    SymbolicScore(population=10).fit(np.arange(40.0)[:, None], np.arange(40) % 2)  # loads kernels
    line = "| {} | {:.3f} | {:.3f} | {:.0f} | {:.3f} | {:.3f} | {:.0f} | {:.1f} |"
    print("| | Full: AUC | skill | terms | Short: AUC | skill | terms | Seconds |")
    for part, rows in (
        ("fit", _fits()),
        ("accuracy", _accuracy(asked.splits)),
        ("noise", _noise()),
    ):
        for name, figures in rows if part in parts else ():
            print(line.format(name, *figures), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
