"""Whether one card is calibrated at each moment, on simulated patients whose true risks are known.

python benchmarks/landmarks.py [RUNS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise import Study
from graftwise.analyses.catalogue import ANALYSES

MOMENTS, HORIZON, PATIENTS = (1, 7, 21), 30, 1000
END = MOMENTS[-1] + HORIZON + 1


def simulate(count: int, rng: np.random.Generator, fading: float) -> pd.DataFrame:
    """A row for each patient and moment. `died` is the truth, whatever the follow-up.

    A marker drifts from day to day and sets the day's hazard, which also fades with time. Follow-up
    ends between days 25 and 70, so later moments have less of it left, and the old leave sooner.
    """
    marker, age = np.empty((END, count)), rng.integers(20, 80, count)
    marker[0] = rng.normal(size=count)
    for day in range(1, END):
        marker[day] = 0.97 * marker[day - 1] + np.sqrt(1 - 0.97**2) * rng.normal(size=count)
    level = -5.6 + 15 * fading - fading * np.arange(END)[:, None]
    dies = rng.random((END, count)) < expit(level + marker + 0.025 * (age - 50))
    death = np.where(dies.any(axis=0), dies.argmax(axis=0) + 0.5, np.inf)
    lost = np.minimum(rng.uniform(25, 70, count), rng.exponential(150 * np.exp(0.04 * (50 - age))))
    each = {
        "id": np.arange(count),
        "age": age,
        "time": np.minimum(death, lost).round(2),
        "status": 1 * (death <= lost),
    }
    rows = pd.concat(
        pd.DataFrame(each).assign(
            day=day, marker=marker[day].round(2), died=death <= day + HORIZON
        )[death > day]
        for day in MOMENTS
    )
    return rows[rows.time > rows.day].reset_index(drop=True)


def one(rng: np.random.Generator, new: pd.DataFrame, fading: float, **more: object) -> pd.DataFrame:
    """At each moment: the card's mean risk for new patients, and the report's observed risk."""
    settings = {
        "data": {"patient": "id", "moment": "day", "drop": more.pop("drop", [])},
        "outcome": {"time": "time", "event": "status == 1", "horizon": HORIZON},
        "models": {"run": ["score"]},
        "validation": {"repeats": 1},
        "analyses": dict.fromkeys(ANALYSES, False) | {"moments": True},
    }
    table = simulate(PATIENTS, rng, fading).drop(columns="died")
    results = Study(table, settings=settings | more).run(jobs=1)
    each = results.findings.analyses["moments"].moments
    seen = pd.DataFrame([dict(own.part.figures.observed) for own in each], MOMENTS, dtype=float)
    found = new.assign(card=results.model.predict(new).risk).groupby("day")[["died", "card"]].mean()
    return found.rename(columns={"died": "true"}).assign(
        observed=seen.estimate,
        covered=found.died.between(seen.low, seen.high).astype(float).where(seen.low.notna()),
        named=[bool(own.faults or own.ranks_badly) for own in each],
        on_card=any(column.name == "day" for column in results.model.columns),
    )


def main(runs: int) -> None:
    designs = {
        "steady": (0.0, {}),
        "fading slowly": (0.02, {}),
        "fading fast": (0.05, {}),
        "fading fast, moment dropped": (0.05, {"drop": ["day"]}),
    }
    for name, (fading, more) in designs.items():
        rng = np.random.default_rng(0)
        new = simulate(30_000, rng, fading)
        found = pd.concat(one(rng, new, fading, **more) for _ in range(runs))
        print(f"{name}\n{found.groupby('day').mean().round(3)}\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
