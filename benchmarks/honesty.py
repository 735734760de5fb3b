"""Are the validated figures honest? A simulation with known truth, at 245 rows and 80 columns.

    python benchmarks/honesty.py [--runs N] [--scenarios noise,weak] [--jobs N] [--each runs.csv]

Each run draws a cohort, runs a default study of the score on it, and measures the delivered
card's true AUC on 20,000 new patients. No further analysis runs, as none bears on that.
All data are simulated.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit

from graftwise import Study
from graftwise.stats import influence
from graftwise.study.catalogue import ANALYSES

ROWS, COLUMNS, NEW_PATIENTS = 245, 80, 20_000
RUNS = {"noise": 200, "weak": 80, "moderate": 80, "rare": 80}

# The log-odds, from standard normal values that are correlated in blocks.
TRUTHS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "noise": lambda z: np.full(len(z), -0.7),
    "weak": lambda z: -0.75 + z[:, :4] @ [0.4, 0.3, 0.3, 0.2],
    "moderate": lambda z: -0.85 + z[:, :6] @ [0.7, 0.5, 0.5, 0.4, 0.3, 0.3],
    "strong": lambda z: -1.1 + z[:, :6] @ [1.3, 1.0, 0.8, 0.6, 0.5, 0.4],
    "steps": lambda z: -2.0 + (z[:, :3] > [0.0, 0.5, 1.0]) @ [1.3, 1.2, 1.2],
    "diffuse": lambda z: -0.85 + z[:, :40] @ np.resize([0.16, 0.1, -0.08], 40),
    "rare": lambda z: -2.7 + z[:, :6] @ [0.7, 0.5, 0.5, 0.4, 0.3, 0.3],
}


def cohort(scenario: str, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Skewed and symmetric numbers, flags and categories, some with gaps."""
    shared = rng.normal(size=(rows, 8))[:, np.arange(COLUMNS) % 8]
    z = 0.5 * shared + 0.75**0.5 * rng.normal(size=(rows, COLUMNS))
    columns = {}
    for j, x in enumerate(z.T):
        if j >= 72:
            values = pd.Categorical.from_codes(np.digitize(x, [-0.6, 0.2, 1.0]), list("ABCD"))
        elif j >= 56:
            values = (x > 0.6).astype(float)
        else:
            values = np.exp(0.7 * x).round(2) if j % 2 else (100 + 15 * x).round()
            values[rng.random(rows) < (0.15 if j % 7 == 3 else 0.0)] = np.nan
        columns[f"x{j}"] = values
    return pd.DataFrame(columns | {"y": rng.random(rows) < expit(TRUTHS[scenario](z))})


def run(scenario: str, seed: int) -> dict[str, float]:
    rng = np.random.default_rng([seed, list(TRUTHS).index(scenario)])
    table, settings = cohort(scenario, ROWS, rng), {"analyses": dict.fromkeys(ANALYSES, False)}
    results = Study(table, "y", models=["score"], seed=seed, settings=settings).run(jobs=1)
    new = cohort(scenario, NEW_PATIENTS, rng)
    risk = results.model.predict_proba(new)[:, 1]
    truth = influence.auc(new.y.to_numpy(float), risk, np.ones(len(new))).value
    auc = results.models["score"].auc
    return {
        "validated AUC": auc.estimate,
        "true AUC": truth,
        "signal": results.signal,
        "covered": auc.low <= truth <= auc.high,
        "too high": truth < auc.low,
        "half-width": (auc.high - auc.low) / 2,
        "rules": results.model.card.terms,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, help="for each scenario")
    parser.add_argument("--scenarios", default=",".join(RUNS), help=f"of {', '.join(TRUTHS)}")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--each", help="also write every run's figures to this CSV file")
    asked = parser.parse_args()
    tables = {}
    for scenario in asked.scenarios.split(","):
        count = asked.runs or RUNS.get(scenario, 80)
        runs = Parallel(asked.jobs)(delayed(run)(scenario, seed) for seed in range(count))
        tables[scenario] = pd.DataFrame(runs)
        means = tables[scenario].mean()
        if len(tables) == 1:
            print("| Truth | runs |", " | ".join(means.index), "|\n|" + " --- |" * (len(means) + 2))
        print(f"| {scenario} | {count} |", " | ".join(f"{v:.3f}" for v in means), "|", flush=True)
        if asked.each:
            pd.concat(tables, names=["scenario", "seed"]).to_csv(asked.each)
