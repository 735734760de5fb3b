"""What censoring that depends on MELD does to risks, under each kind of weight. All is simulated.

python benchmarks/censoring.py [bands] [models] [idle] [coverage] [speed]
"""

import sys
import time

import numpy as np
import pandas as pd

from graftwise import PointScore, SurvivalScore
from graftwise.outcomes.kinds import TimeToEvent
from graftwise.stats import influence
from graftwise.validation.intervals import Pooled
from graftwise.validation.sample import Sample

CUTS = [15, 20, 25, 30]
BANDS = ["6-14", "15-19", "20-24", "25-29", "30-40"]
# The yearly hazard of being transplanted, which censors.
TRANSPLANT = {
    "rises with MELD": lambda meld: 0.4 * np.exp(0.07 * (meld - 20)),
    "and a closing date": lambda meld: 0.25 * np.exp(0.08 * (meld - 20)),
    "in whole months": lambda meld: 0.4 * np.exp(0.07 * (meld - 20)),
    "from MELD 25": lambda meld: np.where(meld >= 25, 1.5, 0.2),
    "at both ends": lambda meld: 0.2 + 1.5 * ((meld - 23) / 17) ** 2,
    "steep": lambda meld: 0.8 * np.exp(0.12 * (meld - 20)),
    "at random": lambda meld: 0.6 + 0 * meld,
    "by date of entry": lambda meld: 1e-9 + 0 * meld,
}


def waiting_list(kind, rows, seed, noise=5):
    """A sample whose target is death within a year, and each patient's true risk."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, noise))).add_prefix("noise")
    frame["meld"] = meld = rng.integers(6, 41, rows).astype(float)
    hazard = 0.17 * np.exp(0.09 * (meld - 20))
    death, lost = rng.exponential(1 / hazard), rng.exponential(1 / TRANSPLANT[kind](meld))
    if kind in ("and a closing date", "by date of entry"):
        lost = np.minimum(lost, closing := rng.uniform(0, 2.5, rows))
        if kind == "by date of entry":
            frame["quarter"] = np.floor(4 * closing)
    if kind == "in whole months":
        death, lost = np.ceil(12 * death) / 12, np.ceil(12 * lost) / 12
    lost = np.minimum(lost, 3)
    outcome = TimeToEvent(np.minimum(death, lost), 1 * (death <= lost), (1.0,))
    return Sample(frame, outcome, np.arange(rows)), 1 - np.exp(-hazard)


def both(sample):
    return {"Kaplan-Meier": sample.censored_by(), "predictors": sample}


def by_band(sample, values, weight=None):
    band = np.digitize(sample.frame.meld, CUTS)
    weight = np.ones(len(band)) if weight is None else weight
    return 100 * np.bincount(band, weight * values) / np.bincount(band, weight)


def show(lines, columns):
    table = pd.DataFrame.from_dict(lines, orient="index", columns=columns)
    print(table.round(2).to_string(), end="\n\n", flush=True)


def bands(runs=20):
    """The weighted share who died, less the truth, in points: its mean, and its worst band."""
    lines = {}
    for kind in TRANSPLANT:
        errors = {}
        for seed in range(runs):
            sample, truth = waiting_list(kind, 20_000, seed)
            for name, own in both(sample).items():
                error = by_band(own, own.y, own.weights()) - by_band(own, truth)
                errors.setdefault(name, []).append(error)
        for name, own in errors.items():
            worst = np.abs(own).max(axis=1)
            lines[kind, name] = [*np.mean(own, axis=0), worst.mean(), np.mean(worst < 3)]
    show({"truth": by_band(sample, truth)}, BANDS)
    show(lines, [*BANDS, "worst band", "runs within 3"])


def models():
    """In new patients: a card's mean risk by band, its error at any total, and its slope."""
    sample = waiting_list("rises with MELD", 20_000, 0)[0]
    new, lines = waiting_list("rises with MELD", 20_000, 1), {}
    for (name, own), (_, theirs) in zip(both(sample).items(), both(new[0]).items(), strict=True):
        cards = {}
        for label, cuts in (("", None), (", cut at the bands", {"meld": CUTS})):
            card = PointScore(cut_points=cuts).fit(own.frame, own.y, own.weights())
            joint = SurvivalScore(cut_points=cuts, censoring=name.lower())
            cards[f"PointScore{label}"] = card
            cards[f"SurvivalScore{label}"] = joint.fit(own.frame, own.outcome.whole()).at(1.0)
        for label, model in cards.items():
            risk = model.predict_proba(theirs.frame)[:, 1]
            died = 1.0 * (np.random.default_rng(2).random(len(risk)) < new[1])
            slopes = (
                influence.slope(died, risk, np.ones(len(risk))).value,
                influence.slope(theirs.y, risk, theirs.weights()).value,
            )
            worst = 100 * pd.Series(risk - new[1]).groupby(risk).mean().abs().max()
            lines[label, name] = [*by_band(theirs, risk), worst, *slopes]
    lines["truth", ""] = [*by_band(*new), 0, 1, 1]
    show(lines, [*BANDS, "worst total", "true slope", "measured slope"])


def idle(runs=400):
    """245 patients and 80 columns of noise: what is found, and the error of the overall risk."""
    lines = {}
    for kind in ("at random", "rises with MELD", "steep"):
        found = []
        for seed in range(runs):
            sample, truth = waiting_list(kind, 245, seed, noise=80)
            names = set(sample.target.censoring().depends_on)
            rates = [np.average(own.y, weights=own.weights()) for own in both(sample).values()]
            found.append(["meld" in names, bool(names - {"meld"}), *(rates - truth.mean())])
        found = 100 * np.array(found)
        lines[kind] = [*found.mean(axis=0), *np.sqrt(np.mean(found[:, 2:] ** 2, axis=0))]
    show(lines, ["MELD %", "noise %", "bias, KM", "bias", "RMSE, KM", "RMSE"])


def coverage(runs=400):
    """How often the 95% intervals for the true risks, as a given model, hold the true figures."""
    measures = {
        "rate": lambda y, risk, weight: influence.mean(y, weight),
        "auc": influence.auc,
        "brier": influence.brier,
        "in the large": influence.in_the_large,
        "slope": influence.slope,
        "net benefit": lambda y, risk, weight: influence.net_benefit(y, risk, 0.3, weight),
    }
    risk = np.tile(1 - np.exp(-0.17 * np.exp(0.09 * (np.arange(6, 41) - 20))), 2)
    y = np.repeat([1.0, 0.0], 35)
    truths = [m(y, risk, np.where(y, risk, 1 - risk)).value for m in measures.values()]
    lines = {}
    for kind, rows in [(k, n) for k in ("rises with MELD", "at random") for n in (245, 2000)]:
        held = {}
        for seed in range(runs):
            sample, risk = waiting_list(kind, rows, seed)
            for name, own in both(sample).items():
                weight = own.weights()
                found = [
                    Pooled([m(own.y, risk, weight)], own.patients, 1) for m in measures.values()
                ]
                limits = [p.proportion(rows) for p in found[:2]] + [p.estimate() for p in found[2:]]
                line = [e.low <= true <= e.high for e, true in zip(limits, truths, strict=True)]
                held.setdefault(name, []).append(line)
        lines |= {(kind, rows, name): 100 * np.mean(own, axis=0) for name, own in held.items()}
    show(lines, list(measures))


def speed():
    """CPU seconds to learn the weights once."""
    lines = {}
    for kind in ("at random", "rises with MELD", "and a closing date"):
        lines[kind] = []
        for rows, noise, runs in ((245, 79, 20), (100_000, 49, 1)):
            samples = [waiting_list(kind, rows, 1000 + seed, noise)[0] for seed in range(runs)]
            start = time.process_time()
            for sample in samples:
                sample.weights()
            lines[kind].append(1000 * (time.process_time() - start) / runs)
    show(lines, ["245 x 80, ms", "100,000 x 50, ms"])


if __name__ == "__main__":
    for part in (bands, models, idle, coverage, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part.__doc__)
            part()
