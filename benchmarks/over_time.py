"""Do the intervals at each horizon or grade hold the truth? A simulation with five known truths.

    python benchmarks/over_time.py [--runs N] [--rows N] [--keep FILE]

Each run draws a cohort and puts it through a study with three targets and the default validation.
The true figures are those of the delivered card in new patients, none of whom is censored. But
Harrell's C depends on the censoring, so for it they are censored as the cohort is. Finished runs
are kept in a file, so the benchmark resumes. All data are simulated.
"""

import argparse
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from honesty import percent, print_table
from threadpoolctl import threadpool_limits

from graftwise import Study
from graftwise.analyses.catalogue import ANALYSES
from graftwise.prepare.variables import encode
from graftwise.stats import influence
from graftwise.stats.concordance import concordance, ordinal_concordance
from graftwise.validation import curves

HORIZONS, NEW_PATIENTS = (1, 3, 8), 30_000
TRUTHS = ("steady", "fading", "competing", "sick leave first", "grades")
AT_EACH = {
    "auc": "AUC",
    "brier_skill": "Brier skill",
    "slope": "Calibration slope",
    "in_the_large": "Calibration in the large",
}
curves.BOOTSTRAPS = 3  # they serve only the calibration curve's band, which is not checked here


def patients(truth: str, rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, ...]:
    """Eight predictors, of which four matter; the outcome as seen; and with nobody censored."""
    z = 0.4 * rng.normal(size=(rows, 1)) + 0.84**0.5 * rng.normal(size=(rows, 8))
    table = pd.DataFrame((100 + 15 * z).round(), columns=[f"x{j}" for j in range(8)])
    table["x1"], table["x3"] = np.exp(0.7 * z[:, 1]).round(2), 1.0 * (z[:, 3] > 0.5)
    index = z[:, :3] @ [0.6, 0.4, 0.3] + 0.5 * table.x3.to_numpy()
    if truth == "grades":
        grade = pd.DataFrame({"grade": np.digitize(index + rng.logistic(size=rows), [-0.5, 1, 3])})
        return table, grade, grade
    spent, rival = rng.exponential(size=rows), np.full(rows, np.inf)
    if truth == "steady":  # the same odds ratio at every time
        death = 10 * np.exp(rng.logistic(size=rows) - index)
    elif truth == "fading":  # the log hazard ratio falls to a fifth after the first year
        early = 0.07 * np.exp(1.2 * index)
        death = np.where(
            spent < early, spent / early, 1 + (spent - early) / 0.07 / np.exp(index / 4)
        )
    else:
        death = spent / (0.07 * np.exp(0.8 * index))
        rival = rng.exponential(20 * np.exp(-0.5 * z[:, 4] - 0.3 * z[:, 0]))
    lost = rng.uniform(0, 20, rows)
    if truth == "sick leave first":
        lost = rng.exponential(16 * np.exp(-0.7 * z[:, 0]))

    def ended(lost: np.ndarray) -> pd.DataFrame:
        ends = np.array([lost, death, rival])
        return pd.DataFrame({"years": ends.min(axis=0), "status": ends.argmin(axis=0)})

    return table, ended(lost), ended(np.full(rows, np.inf))


@cache
def new_patients(truth: str) -> tuple[pd.DataFrame, ...]:
    return patients(truth, NEW_PATIENTS, np.random.default_rng(2**31))


def rankings(truth: str, score: np.ndarray) -> dict[str, float]:
    _, seen, whole = new_patients(truth)
    if truth == "grades":
        return {"harrell": ordinal_concordance(seen.grade.to_numpy(), score).value}
    by_then = whole.status.where(whole.years <= HORIZONS[-1], 0).to_numpy()
    return {
        "harrell": concordance(seen.years.to_numpy(), seen.status.to_numpy(), score).value,
        "uno": concordance(whole.years.to_numpy(), by_then, score).value,
    }


@cache
def fixed_rankings(truth: str) -> dict[str, float]:
    return rankings(truth, new_patients(truth)[0].x0.to_numpy())


def figures(truth: str, results):
    """Each interval, by name, with its estimate, its limits and its true value."""
    (new, _, whole), model, found = new_patients(truth), results.model, results.findings
    values = encode([column.variable() for column in model.columns], new)
    risks = model.targets.risks(model.parameters.risks(model.columns, values, np.isnan(values)))
    for place, (target, risk) in enumerate(zip(found.targets, risks.filled.T, strict=True), 1):
        at, own = target.name.at, target.models["score"]
        y = whole.grade >= at if truth == "grades" else (whole.status == 1) & (whole.years <= at)
        (levels, level), y = np.unique(risk, return_inverse=True), y.to_numpy(float)
        sides = np.append(np.bincount(level, y), np.bincount(level, 1 - y))
        y, risk = np.repeat([1.0, 0.0], len(levels)), np.tile(levels, 2)
        for name, words in AT_EACH.items():
            true = getattr(influence, name)(y, risk, sides).value
            yield f"{words}, target {place}", *dict(getattr(own, name)).values(), true
        if (curve := own.decision).thresholds:  # at the threshold nearest to the true event rate
            k = np.abs(np.array(curve.thresholds) - np.average(y, weights=sides)).argmin()
            true = influence.net_benefit(y, risk, curve.thresholds[k], sides).value
            yield (
                f"Net benefit, target {place}",
                curve.net_benefit[k],
                curve.low[k],
                curve.high[k],
                true,
            )
    for name, true in rankings(truth, risks.filled[:, 1]).items():
        words, gap = f"{name.capitalize()}'s C", true - fixed_rankings(truth)[name]
        yield words, *dict(getattr(found.overall["score"], name).c).values(), true
        shown = getattr(found.overall["fixed"], name).difference
        yield f"{words} less a fixed score's", *dict(shown).values(), gap


def run(truth: str, rows: int, seed: int) -> dict:
    table, seen, _ = patients(truth, rows, np.random.default_rng([seed, TRUTHS.index(truth)]))
    outcome = {"time": "years", "time_unit": "years", "event": "status == 1", "horizon": HORIZONS}
    if truth == "grades":
        outcome = {"column": "grade", "grades": [0, 1, 2, 3]}
    elif (seen.status == 2).any():
        outcome["competing"] = "status == 2"
    settings = {
        "outcome": outcome,
        "analyses": dict.fromkeys(ANALYSES, False),  # none bears on these figures
        "beat": {"fixed": "x0"},
    }
    study = Study(table.join(seen), models="score", keep=list(table), seed=seed, settings=settings)
    results = study.run(jobs=1)
    found = [own for own in figures(truth, results) if None not in own and np.isfinite(own[-1])]
    course = results.findings.fading and results.findings.fading.course
    return {"run": [truth, rows, seed], "figures": found, "course": course}


def publish(runs: list[dict]) -> None:
    names = ["truth", "rows", "seed", "figure", "estimate", "low", "high", "true"]
    each = pd.DataFrame([[*r["run"], *f] for r in runs for f in r["figures"]], columns=names)
    each["covered"], each["error"] = (
        each.true.between(each.low, each.high),
        each.estimate - each.true,
    )
    lines = [
        [name, str(len(own)), percent(own.covered.astype(float)), f"{own.error.mean():+.3f}"]
        for name, own in sorted(each.groupby("figure"), key=lambda own: ("'s C" in own[0], own[0]))
    ]
    print_table(["Interval", "Runs", "Held the truth (%)", "Mean error"], lines)
    lines = []
    for truth, own in each.groupby("truth", sort=False):
        courses = pd.Series([r["course"] for r in runs if r["run"][0] == truth])
        said = [f"{(courses == word).sum()} of {len(courses)}" for word in ("fades", "grows")]
        lines.append([truth.capitalize(), percent(own.groupby("seed").covered.mean()), *said])
    print_table(["Truth", "All its intervals (%)", "Said to fade", "Said to grow"], lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=25, help="for each truth")
    parser.add_argument("--rows", type=int, default=400)
    parser.add_argument("--keep", type=Path, default=Path("over-time-runs.jsonl"))
    asked = parser.parse_args()
    kept = asked.keep.read_text().splitlines() if asked.keep.exists() else []
    done = {tuple(own["run"]): own for own in map(json.loads, kept)}
    wanted = [(truth, asked.rows, seed) for seed in range(asked.runs) for truth in TRUTHS]
    with asked.keep.open("a") as file, threadpool_limits(1):
        for own in (own for own in wanted if own not in done):
            done[own] = run(*own)
            print(json.dumps(done[own]), file=file, flush=True)
    publish([done[own] for own in wanted])
