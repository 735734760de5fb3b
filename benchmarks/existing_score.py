"""Cards that start from an existing score, on simulated patients whose truth is known.

    python benchmarks/existing_score.py [--cohorts 100] [--studies 40]

The first table judges each cohort's card on 10,000 new patients. The second runs whole studies,
and counts how often the paired gain in AUC is claimed.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from graftwise import PointScore, Study, scores
from graftwise.analyses.catalogue import ANALYSES
from graftwise.stats import influence

TRUTHS = ("nothing", "three rules", "six trends")
RULES = {"sodium", "sepsis", "age"}


def simulate(n: int, truth: str, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """MELD, its three inputs and 23 other columns, of which 11 go with being sicker."""
    rng = np.random.default_rng(seed)
    sick = rng.normal(size=n)

    def tied(share: float) -> np.ndarray:
        return share * sick + np.sqrt(1 - share**2) * rng.normal(size=n)

    frame = pd.DataFrame(
        {
            "bilirubin": np.exp(0.9 + 0.9 * tied(0.7)).round(1).clip(0.2, 50),
            "inr": np.exp(0.4 + 0.28 * tied(0.7)).round(1).clip(0.8),
            "creatinine": np.exp(0.2 + 0.45 * tied(0.5)).round(2),
            "sodium": (135 - 5 * tied(0.4)).round(),
            "sepsis": np.where(tied(0.3) > 0.85, "yes", "no"),
            "age": rng.normal(56, 11, n).round().clip(18),
        }
        | {f"x{k}": tied(0.5 * (k % 2 == 0 and k < 18)).round(2) for k in range(20)}
    )
    frame["meld"] = scores.meld(
        bilirubin_mg_dl=frame.bilirubin,
        inr=frame.inr,
        creatinine_mg_dl=frame.creatinine,
        dialysis=False,
    )
    log_odds = -1.7 + 0.17 * (frame.meld - 18)
    if truth == "three rules":  # worth 6, 5 and 4 MELD points
        added = 6 * (frame.sodium < 130) + 5 * (frame.sepsis == "yes") + 4 * (frame.age >= 60)
        log_odds += 0.17 * (added - 3)
    elif truth == "six trends":
        log_odds += sum(0.5 / (1 + k / 2) * frame[f"x{k}"] for k in range(6))
    return frame, rng.random(n) < expit(log_odds)


def fits(n: int, truth: str, cohorts: int) -> dict[str, float]:
    new, died = simulate(10_000, truth, 10**6)
    alone, found = roc_auc_score(died, new.meld), []
    for seed in range(cohorts):
        model = PointScore(start_from="meld").fit(*simulate(n, truth, seed))
        risk, added = model.predict_proba(new)[:, 1], {v.name for v in model.variables_[1:]}
        found.append(
            {
                "items": len(added),
                "alone": not added,
                "true rules": len(added & RULES) if truth == "three rules" else np.nan,
                "MELD's inputs": len(added & {"bilirubin", "inr", "creatinine"}),
                "AUC gain": roc_auc_score(died, risk) - alone,
                "slope": influence.slope(1.0 * died.to_numpy(), risk, np.ones(len(risk))).value,
            }
        )
    return pd.DataFrame(found).mean().to_dict()


def studies(n: int, truth: str, count: int) -> dict[str, float]:
    settings = {"analyses": dict.fromkeys(ANALYSES, False), "validation": {"repeats": 1}}
    found = []
    for seed in range(count):
        frame, died = simulate(n, truth, seed)
        study = Study(
            frame.assign(died=died), "died", models="score", start_from="meld", settings=settings
        )
        findings = study.run(jobs=1).findings
        gap = findings.models["meld"].difference.auc
        found.append({"AUC gain": gap.estimate, "claimed": findings.gain.added > 0 < gap.low})
    return pd.DataFrame(found).mean().to_dict()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--studies", type=int, default=40)
    asked = parser.parse_args()
    threadpool_limits(1)
    table = {(truth, n): fits(n, truth, asked.cohorts) for truth in TRUTHS for n in (400, 1500)}
    print(pd.DataFrame(table).T.round(3).to_string())
    if asked.studies:
        cases = [("nothing", 400), ("three rules", 1500)]
        table = {(truth, n): studies(n, truth, asked.studies) for truth, n in cases}
        print(pd.DataFrame(table).T.round(3).to_string())
