"""Do risk groups stay together on noise, and do their intervals hold their true risks?

    python benchmarks/risk_groups.py [--runs N] [--repeats N]

Each run draws 300 patients with 8 columns, and builds and validates a card. A group's true risk is
that of the new patients whom the delivered card puts in it. The groups are made twice: learned,
and stated as the two totals that set apart the lowest and the highest quarter of the cohort, as a
user might after seeing the card. All data are simulated.
"""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise import PointScore
from graftwise.outcomes.kinds import Outcome, TimeToEvent, YesNo
from graftwise.prepare.variables import encode
from graftwise.settings.groups import GroupSettings
from graftwise.splits import repeated_folds
from graftwise.validation.engine import fit_everyone, resample
from graftwise.validation.grouping import Grouping
from graftwise.validation.sample import Sample
from graftwise.validation.totals import CardTotals

PATIENTS, NEW_PATIENTS, COLUMNS = 300, 20_000, 8
TRUTHS: dict[str, Callable[[np.ndarray], np.ndarray]] = {  # the log-odds
    "noise": lambda z: np.full(len(z), -0.9),
    "moderate": lambda z: -1.1 + z[:, :4] @ [0.7, 0.5, 0.4, 0.3],
    "strong": lambda z: -1.7 + z[:, :4] @ [1.5, 1.1, 0.8, 0.5],
    "rare": lambda z: -2.6 + z[:, :4] @ [0.9, 0.7, 0.4, 0.3],
    "censored": lambda z: -1.0 + z[:, :4] @ [1.0, 0.7, 0.5, 0.3],
}


def table(z: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame((100 + 15 * z).round()).add_prefix("x")


def outcome(truth: str, z: np.ndarray, rng: np.random.Generator) -> Outcome:
    """When censored, a tenth of the others have a competing event, and the ill are lost sooner."""
    event = rng.random(len(z)) < expit(TRUTHS[truth](z))
    if truth != "censored":
        return YesNo(event.astype(float))
    status = np.where(event, 1, 2 * (rng.random(len(z)) < 0.1))
    time = np.where(status > 0, rng.random(len(z)), 2.0)
    lost = rng.exponential(3 * np.exp(-0.3 * z[:, 0]))
    return TimeToEvent(np.minimum(time, lost), np.where(lost < time, 0, status), (1.0,))


def run(truth: str, seed: int, repeats: int, new: np.ndarray) -> Iterator[dict]:
    rng = np.random.default_rng([seed, list(TRUTHS).index(truth)])
    z = rng.normal(size=(PATIENTS, COLUMNS))
    sample, models = (
        Sample(table(z), outcome(truth, z, rng), np.arange(PATIENTS)),
        {"": PointScore()},
    )
    final = fit_everyone(models, sample)
    if not (card := final[""][0].model.card_).items:
        return
    splits = repeated_folds(sample.strata, sample.patients, 5, repeats, seed)
    resampled = resample(models, sample, splits).with_final(final)
    quarters = np.quantile(CardTotals.of(card, sample).totals, [0.25, 0.75], method="lower") + 1
    totals, real = card.totals(encode(card.variables, table(new))), expit(TRUTHS[truth](new))
    for how, limits in (("learned", ()), ("stated", np.unique(quarters).astype(int).tolist())):
        if not (found := Grouping.of_fit(resampled, "", GroupSettings(totals=limits))):
            continue
        groups, places = found.with_figures(), found.groups.place(totals)
        for own in (own for own in groups.figures if own.observed.estimate is not None):
            yield (
                {"truth": truth, "how": how, "seed": seed}
                | own.observed.model_dump()
                | {
                    "true": real[(own.first <= places) & (places <= own.last)].mean(),
                    "apparent": sample.y[(own.first <= found.own) & (found.own <= own.last)].mean(),
                    "three": len(groups.figures) == 3,
                }
            )


def percent(values: pd.Series) -> str:
    """A mean over runs, with its Monte Carlo standard error."""
    return f"{100 * values.mean():.1f} ± {100 * values.sem():.1f}"


def publish(found: pd.DataFrame) -> None:
    found["covered"] = found.true.between(found.low, found.high)
    print("| Truth | Limits | Runs with groups | With figures for three | Coverage (%) ", end="")
    print("| High less low: validated | True |\n" + "| --- " * 7 + "|")
    for (truth, how), own in found.groupby(["truth", "how"], sort=False):
        runs = own.groupby("seed")
        gaps = runs[["estimate", "true"]].last() - runs[["estimate", "true"]].first()
        cells = [truth.capitalize(), how.capitalize(), len(runs), runs.three.first().sum()]
        cells += [
            percent(runs.covered.mean()),
            percent(gaps.estimate),
            f"{100 * gaps.true.mean():.1f}",
        ]
        print("|", " | ".join(map(str, cells)), "|")
    print("\nCoverage in all:", percent(found.groupby(["truth", "seed"]).covered.mean()))
    noise = found.query("truth == 'noise' and how == 'learned'").groupby("seed")
    print(
        "On noise, apparent high less low:", percent(noise.apparent.last() - noise.apparent.first())
    )
    print(
        "On noise, runs whose intervals lie apart:", (noise.low.last() > noise.high.first()).sum()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=60, help="for each truth")
    parser.add_argument("--repeats", type=int, default=2, help="of 5-fold cross-validation")
    asked = parser.parse_args()
    others = np.random.default_rng(2**31).normal(size=(NEW_PATIENTS, COLUMNS))
    every = ((truth, seed) for truth in TRUTHS for seed in range(asked.runs))
    publish(pd.DataFrame(line for own in every for line in run(*own, asked.repeats, others)))
