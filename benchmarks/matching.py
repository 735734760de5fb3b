"""How often the sickest candidate is passed over, and how fast an offer is ranked.

python benchmarks/matching.py [guard] [speed]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise import Study
from graftwise._types import Floats
from graftwise.api.match import match
from graftwise.study.catalogue import ANALYSES
from graftwise.study.simulated.pairs import (
    pairs_cohort,
    simulated_donors,
    simulated_waiting_list,
    true_risk,
)

OFFERS, SHORTLIST = 40, 5
Truth = Callable[[pd.DataFrame], Floats]


def donor_only(pairs: pd.DataFrame) -> Floats:
    odds = -2.6 + 0.04 * (pairs.donor_age - 54) + 0.9 * (pairs.donor_hypotension == "yes")
    return expit(odds).to_numpy()


def fit(model: str, truth: Truth, seed: int, folder: Path) -> tuple[float, bool]:
    """One repeat of five folds and 20 refits, so that many cohorts can be afforded."""
    frame, _, settings = pairs_cohort(seed=seed, truth=truth)
    settings["models"] = {"run": [], "deliver": model}
    settings["validation"] = {"repeats": 1}
    settings["analyses"] = dict.fromkeys(ANALYSES, False) | {"allocation": {"refits": 20}}
    settings["beat"] = {}
    results = Study(frame, settings=settings).run(jobs=1)
    results.save(folder)
    return results.models[model].auc.estimate, results.findings.analyses["allocation"].earned


def offers(run: Path, truth: Truth, seed: int) -> list[tuple[float, ...]]:
    """For each offer: whether each rule passed over the sickest, and the true risk it saved."""
    groups = np.arange(OFFERS)
    donors = simulated_donors(OFFERS, 1000 + seed).assign(donor_blood_group="O", batch=groups)
    waiting = simulated_waiting_list(OFFERS * SHORTLIST, 2000 + seed)
    waiting = waiting.drop(columns=["status", "exception_points", "max_donor_age", "accepts_dcd"])
    waiting = waiting.assign(indication="elective", meld=waiting.meld.fillna(16))
    # A limit gives each donor five candidates of their own, so that the offers are independent.
    waiting["min_donor_batch"] = waiting["max_donor_batch"] = groups.repeat(SHORTLIST)
    table = match(run, donors, waiting).table.dropna(subset="rank")
    both = table[["donor", "candidate", "rank", "paper_rank", "usual_place"]]
    both = both.merge(donors, on="donor").merge(waiting, on="candidate")
    both["risk"], found = truth(both), []
    for _, rows in both.groupby("donor"):
        first, *picks = (rows[rows[c] == 1].iloc[0] for c in ("usual_place", "rank", "paper_rank"))
        found.append(
            (*(p.usual_place > 1 for p in picks), *(first.risk - p.risk for p in picks)),
        )
    return found


def guard() -> None:
    print("truth, model: cohorts, mean AUC, earned; passed over, ours and paper's; points saved")
    for name, truth, model, cohorts in (
        ("donor only", donor_only, "pareto", 10),
        ("donor only", donor_only, "logistic", 10),
        ("interaction", true_risk, "pareto", 4),
    ):
        fits, found = [], []
        for seed in range(1, cohorts + 1):
            with tempfile.TemporaryDirectory() as folder:
                fits.append(fit(model, truth, seed, Path(folder) / "run"))
                found += offers(Path(folder) / "run", truth, seed)
        (auc, earned), figures = np.mean(fits, axis=0), 100 * np.mean(found, axis=0)
        print(
            f"{name}, {model}: {cohorts}, {auc:.2f}, {earned:.0%};",
            "{:.1f}% and {:.1f}%; {:.1f} and {:.1f}".format(*figures),
            flush=True,
        )


def speed() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        donor, waiting = folder / "donor.csv", folder / "list.csv"
        simulated_donors(1).assign(donor_blood_group="O").to_csv(donor, index=False)
        simulated_waiting_list(10_000).assign(indication="elective").to_csv(waiting, index=False)
        for model in ("pareto", "score", "forest"):
            fit(model, true_risk, 0, folder / model)
            start = time.process_time()
            found = match(folder / model, donor, waiting)
            ranked = time.process_time()
            found.save(folder / "offer")
            size = (folder / model / "allocation.json").stat().st_size / 1e6
            print(
                f"{model}: read and ranked in {ranked - start:.2f} s of CPU, saved in "
                f"{time.process_time() - ranked:.2f} s; allocation.json is {size:.1f} MB",
                flush=True,
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("guard", "speed"):
        {"guard": guard, "speed": speed}[part]()
