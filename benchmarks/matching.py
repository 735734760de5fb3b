"""How often a sicker candidate is passed over where the truth is known; and an offer's speed.

python benchmarks/matching.py guard [--cohorts N] [--keep FOLDER]
python benchmarks/matching.py speed

With --keep, each fitted run stays in the folder, so a benchmark that is stopped can resume.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from graftwise import Study
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api.match import match
from graftwise.matching.evidence.stored import load_run
from graftwise.study.simulated.pairs import pairs_cohort, simulated_donors, simulated_waiting_list

OFFERS, SHORTLIST = 60, 5
SIZES = (400, 1500, 5000)
MODELS = ("pareto", "forest", "boosting", "logistic")
# An equation can interact only through a formula of both sides, so it is given two.
PRODUCTS = {"age_by_meld": "donor_age * meld", "old_hcv": 'donor_age > 60 and hcv == "yes"'}
Truth = Callable[[pd.DataFrame], pd.Series]  # the log-odds of graft loss


def donor_only(p: pd.DataFrame) -> pd.Series:
    return -2 + 0.04 * (p.donor_age - 54) + 0.9 * (p.donor_dcd == "yes")


def straight(p: pd.DataFrame) -> pd.Series:
    return donor_only(p) - 0.4 + 0.09 * (p.meld - 20) + 0.7 * (p.hcv == "yes")


def bent(p: pd.DataFrame) -> pd.Series:
    """Steps, a U-shape, and an interaction within each side, but none between them."""
    donor = 1.3 * (p.donor_age > 62) + 1.2 * ((p.donor_dcd == "yes") & (p.donor_bmi > 27))
    recipient = 1.6 * (p.meld > 27) + ((p.age - 50) / 18) ** 2 + (p.hcv == "yes") * (p.age > 55)
    return -3.6 + donor + recipient


def interacting(p: pd.DataFrame) -> pd.Series:
    """An old liver fails in hepatitis C. MELD matters too, and must earn nobody a place."""
    old = expit((p.donor_age - 58) / 3)
    return -2.9 + 0.4 * old + 0.07 * (p.meld - 20) + (0.2 + 2.8 * old) * (p.hcv == "yes")


TRUTHS = {"donor only": donor_only, "straight": straight, "bent": bent, "interaction": interacting}


def people(n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Pairs. As in practice, older livers have gone to older and less sick recipients."""
    age, sick, other = rng.normal(size=(3, n))
    return pd.DataFrame(
        {
            "donor_age": (54 + 16 * (0.35 * age - 0.25 * sick + 0.9 * other)).clip(16, 86).round(),
            "donor_bmi": rng.normal(26, 4, n).clip(16, 42).round(1),
            "donor_dcd": np.where(rng.random(n) < 0.25, "yes", "no"),
            "age": (52 + 11 * age).clip(18, 75).round(),
            "meld": (21 + 8 * sick).clip(6, 40).round(),
            "hcv": np.where(rng.random(n) < 0.35, "yes", "no"),
            "diabetes": np.where(rng.random(n) < 0.2, "yes", "no"),
        }
    )


def fit(frame: pd.DataFrame, settings: dict[str, Any], model: str, folder: Path) -> None:
    """One repeat of five folds and 20 refits, so that many cohorts can be afforded."""
    settings = settings | {
        "models": {"run": [], "deliver": model},
        "validation": {"repeats": 1},
        "analyses": dict.fromkeys(ANALYSES, False) | {"allocation": {"refits": 20}},
        "beat": {},
    }
    results = Study(frame, settings=settings).run(jobs=1)
    folder.mkdir(parents=True, exist_ok=True)  # `save` would spend most of the time on the report
    (folder / "model.json").write_text(results.model.to_json(), "utf-8")
    evidence = results._run.files["allocation.json"]
    (folder / "allocation.json").write_text(evidence.model_dump_json(), "utf-8")


def offers(run: Path, truth: Truth, rng: np.random.Generator, **options: Any) -> dict[str, float]:
    """Shares of the offers, each of which is to five candidates of its own."""
    batches, usual = np.arange(OFFERS), people(300, rng).filter(like="donor")
    donors = people(OFFERS, rng).filter(like="donor").assign(donor=batches.astype(str))
    waiting = people(OFFERS * SHORTLIST, rng).filter(regex="^(?!donor)")
    waiting["candidate"] = waiting.index.astype(str)
    waiting["min_donor_batch"] = waiting["max_donor_batch"] = batches.repeat(SHORTLIST)
    files = donors.assign(batch=batches, blood_group="O"), waiting.assign(blood_group="O")
    table = match(run, *files, **options).table.dropna(subset="rank")
    both = table[["donor", "candidate", "rank", "paper_rank", "usual_place"]]
    both = both.merge(donors, on="donor").merge(waiting, on="candidate")
    everyone = waiting.merge(usual, how="cross")
    with_usual = truth(everyone).groupby(everyone.candidate).mean()
    both = both.assign(risk=expit(truth(both)), suits=both.candidate.map(with_usual) - truth(both))
    found = []
    for _, rows in both.sort_values("usual_place").groupby("donor"):
        rank, risk, suits = (rows[name].to_numpy(float) for name in ("rank", "risk", "suits"))
        passes = np.tril(rank[:, None] < rank)  # [j] went ahead of a sicker [i]
        better = suits[:, None] - suits
        clear = ((better[:, 0] >= np.log(2)) & (risk[0] - risk >= 0.1)).any()
        found.append(
            {
                "passed": passes.any(),
                "wrongly": (passes & (better < 0.1)).any(),
                "clear": rank[0] > 1 if clear else np.nan,
                "unguarded": (np.diff(rows.paper_rank.to_numpy(float)) < 0).any(),
            }
        )
    return dict(pd.DataFrame(found, dtype=float).mean())


def cohort(name: str, model: str, size: int, seed: int, keep: Path) -> dict[str, Any]:
    own = [list(TRUTHS).index(name), MODELS.index(model), size, seed]
    run, rng = keep / "-".join(map(str, own)), np.random.default_rng(own)
    if not (run / "allocation.json").is_file():
        frame = people(size, rng)
        frame["lost"] = rng.random(size) < expit(TRUTHS[name](frame))
        derived = PRODUCTS if model == "logistic" else {}
        settings = {"outcome": {"column": "lost"}, "data": {"simulated": True}, "derived": derived}
        fit(frame, settings, model, run)
    found = offers(run, TRUTHS[name], np.random.default_rng([*own, 1]))
    return {"truth": name, "model": model, "size": size, "earned": load_run(run)[1].earned} | found


def summary(found: pd.DataFrame, by: list[str]) -> str:
    """Each mean as a percentage, with its Monte Carlo standard error across cohorts."""
    groups = found.groupby(by, sort=False)
    table = pd.DataFrame({"cohorts": groups.size(), "earned": groups.earned.sum()})
    for name in ("passed", "wrongly", "clear", "unguarded"):
        mean, error = (100 * groups[name].agg(how) for how in ("mean", "sem"))
        table[name] = [f"{m:.1f} ({e:.1f})" for m, e in zip(mean, error, strict=True)]
    return table.to_string()


def guard(cohorts: int, keep: Path) -> None:
    rows = []
    for seed, name, model, size in itertools.product(range(cohorts), TRUTHS, MODELS, SIZES):
        rows.append(cohort(name, model, size, seed, keep))
        print(*(f"{v:.2f}" if isinstance(v, float) else v for v in rows[-1].values()), flush=True)
    found = pd.DataFrame(rows)
    additive = found[found.truth != "interaction"]
    print(summary(additive, ["truth"]), summary(additive, ["model", "size"]), sep="\n\n")
    print(summary(additive.assign(truth="all additive"), ["truth"]))
    print(summary(found[found.truth == "interaction"], ["model", "size"]))


def speed() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        donor, waiting = folder / "donor.csv", folder / "list.csv"
        simulated_donors(1).assign(donor_blood_group="O").to_csv(donor, index=False)
        simulated_waiting_list(10_000).assign(indication="elective").to_csv(waiting, index=False)
        for model in ("pareto", "score", "forest"):
            frame, _, settings = pairs_cohort()
            fit(frame, settings, model, folder / model)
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["guard", "speed"])
    parser.add_argument("--cohorts", type=int, default=4, help="for each truth, model and size")
    parser.add_argument("--keep", type=Path)
    asked = parser.parse_args()
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        guard(asked.cohorts, asked.keep or Path(scratch)) if asked.part == "guard" else speed()
