"""An environment for each peer, made on first use in `.peers/`, and what is run there.

    .peers/NAME/bin/python benchmarks/peers.py WORK FILE    prints JSON

A peer's Python has no Graftwise, so this file imports none.
"""

import json
import runpy
import subprocess
import sys
import time
import venv
from io import StringIO
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".peers"
_COMMON = ("numpy==2.4.6", "scipy==1.17.1", "scikit-learn==1.9.1")
PINS = {
    "imodels": ("imodels==3.0.4", "numba==0.68.1", "pandas==3.1.2", "six==1.17.0", *_COMMON),
    "fasterrisk": ("fasterrisk==0.1.10", "numpy==1.26.4"),  # its pins need Python 3.11
    "gplearn": ("gplearn==0.4.3", *_COMMON),
    "scikit-survival": ("scikit-survival==0.28.0", "pandas==3.1.2", *_COMMON),  # GPL
}
RULES, POINTS = 10, 5


def python(peer: str) -> str:
    home, pins = FOLDER / peer, "\n".join(PINS[peer])
    stamp, found = home / "pins.txt", str(home / "bin/python")
    if not stamp.is_file() or stamp.read_text() != pins:
        print(f"Installing {peer} in {home}", file=sys.stderr)
        venv.create(home, with_pip=True, symlinks=True)
        subprocess.run([found, "-m", "pip", "install", "--quiet", *PINS[peer]], check=True)
        stamp.write_text(pins)
    return found


def ask(peer: str, work: str, file: Path) -> dict:
    command = [python(peer), __file__, work, file]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def timed(work, budget: float = 0.3):
    """The median CPU seconds of as many runs as the budget allows, at least one; and the result."""
    seconds = []
    while sum(seconds) < budget:
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return sorted(seconds)[len(seconds) // 2], result


def _imodels_ready():
    from imodels import FastRiskScoreClassifier

    FastRiskScoreClassifier().fit([[i] for i in range(20)], [0, 1] * 10)  # compiles, or loads
    return FastRiskScoreClassifier


def imodels_search(tables) -> dict:
    """The solver alone: no binarising, checks or calibration."""
    from imodels.algebraic.risk_score.solver import solve

    _imodels_ready()
    runs = [timed(lambda m=m, y=y: solve(m, y, RULES, POINTS)[0]) for m, y in _matrices(tables)]
    return {"seconds": [s for s, _ in runs], "points": [p.tolist() for _, p in runs]}


def fasterrisk_search(tables) -> dict:
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    def solve(met, y):
        optimizer = RiskScoreOptimizer(met, 2.0 * y - 1, RULES, lb=-POINTS, ub=POINTS)
        optimizer.optimize()
        return optimizer.get_models(0)[2]

    runs = [timed(lambda m=m, y=y: solve(m, y)) for m, y in _matrices(tables)]
    return {"seconds": [s for s, _ in runs], "points": [p.tolist() for _, p in runs]}


def _matrices(tables):
    for i in range(len(tables) // 2):
        yield tables[f"met{i}"].astype(float), tables[f"y{i}"]


def imodels_fit(tables) -> dict:
    import pandas as pd
    from sklearn.model_selection import GridSearchCV

    counts = {"k": range(1, RULES + 1)}
    search = GridSearchCV(_imodels_ready()(), counts, cv=5, scoring="neg_log_loss")
    X = pd.DataFrame(tables["X"])
    return {"seconds": timed(lambda: search.fit(X, tables["y"]))[0]}


def imodels_accuracy(table) -> dict:
    import pandas as pd
    from peer_models import Imodels, measured

    protocol, X = runpy.run_path(str(table["protocol"])), pd.read_csv(StringIO(str(table["csv"])))
    return measured(protocol, Imodels, X, table["y"], str(table["size"]), Imodels.variables)


def survival_accuracy(asked) -> dict:
    from peer_models import SURVIVAL_PEERS

    protocol, found = runpy.run_path(str(asked["protocol"])), {}
    for table in protocol["TABLES"]:
        given = SURVIVAL_PEERS[str(asked["peer"])], *protocol["load"](table)
        seconds, found[table] = timed(lambda given=given: protocol["measure"](*given))
        found[table]["seconds"] = seconds
    return found


if __name__ == "__main__":
    import numpy as np

    offered = (imodels_search, fasterrisk_search, imodels_fit, imodels_accuracy, survival_accuracy)
    works = {work.__name__: work for work in offered}
    print(json.dumps(works[sys.argv[1]](np.load(sys.argv[2]))))
