"""Does every interval on a first screen hold the truth? A simulation, at 245 and 2,500 patients.

    python benchmarks/honesty.py [--runs N] [--jobs N] [--keep FILE]

Each run draws a cohort of 80 columns and puts it through a study. The true figures are those of
the delivered card, and of each rival as fitted to that cohort, on new patients whose real risks
are known. Finished runs are kept in a file, so the benchmark resumes; delete that file after
changing the code. All data are simulated.
"""

import argparse
import json
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit
from scipy.stats import binom
from threadpoolctl import threadpool_limits

from graftwise import Study
from graftwise.analyses.catalogue import ANALYSES
from graftwise.models.existing import ExistingScore
from graftwise.prepare.variables import encode
from graftwise.settings.catalogue import DEFAULT_MODELS
from graftwise.stats import influence
from graftwise.stats.intervals import Z

SIZES, COLUMNS = (245, 2_500), 80
NEW_PATIENTS, PAIRED = 100_000, 10_000  # a paired difference needs fewer
FIXED = "(x0 + x20) / 15 + log(x1) / 0.7"  # a score to beat: two true predictors, and a false one
TREES_EVERY = 5  # they take most of the time, so only every fifth run has the two ensembles
AT_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv")
LOSSES = {"auc": influence.auc, "brier": influence.brier, "log_loss": influence.log_loss}
WORDS = {
    **{name: name.upper() for name in ("auc", "ppv", "npv")},
    "brier": "Brier score",
    "log_loss": "log-loss",
    "slope": "calibration slope",
    "in_the_large": "calibration in the large",
    "complete": "complete patients:",
    "by total": "each total:",
    "fixed": "fixed score",
    "less": "difference from",
}

# The log-odds, from standard normal values that are correlated in blocks.
TRUTHS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "noise": lambda z: np.full(len(z), -0.7),
    "weak": lambda z: -0.75 + z[:, :4] @ [0.4, 0.3, 0.3, 0.2],
    "moderate": lambda z: -0.85 + z[:, :6] @ [0.7, 0.5, 0.5, 0.4, 0.3, 0.3],
    "strong": lambda z: -1.1 + z[:, :6] @ [1.3, 1.0, 0.8, 0.6, 0.5, 0.4],
    "steps": lambda z: -2.0 + (z[:, :3] > [0.0, 0.5, 1.0]) @ [1.3, 1.2, 1.2],
    "diffuse": lambda z: -0.85 + z[:, :40] @ np.resize([0.16, 0.1, -0.08], 40),
    "rare": lambda z: -2.7 + z[:, :6] @ [0.7, 0.5, 0.5, 0.4, 0.3, 0.3],
    "gaps": lambda z: -1.0 + z[:, [3, 10, 0, 1]] @ [1.2, 0.8, 0.5, 0.4],  # the best two have gaps
}


def patients(rows: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Skewed and symmetric numbers, flags and categories, some with gaps; and their true values."""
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
    return pd.DataFrame(columns), z


@cache
def new_patients() -> tuple[pd.DataFrame, np.ndarray]:
    return patients(NEW_PATIENTS, np.random.default_rng(2**31))


def fixed_score(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"fixed": (table.x0 + table.x20) / 15 + np.log(table.x1) / 0.7})


def population(given: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, ...]:
    """Outcomes, `given` values and weights, with each patient an event by their `real` risk."""
    values, place = np.unique(given, return_inverse=True)
    weight = np.append(np.bincount(place, real), np.bincount(place, 1 - real))
    return np.repeat([1.0, 0.0], len(values)), np.tile(values, 2), weight


def at_cut(positive: np.ndarray, real: np.ndarray) -> dict[str, float]:
    table = influence.classification(*population(positive, real))
    return {name: table[name].value for name in AT_THRESHOLD}


def scored(model, new: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The model's values and risks. These cells need none of the checks that `predict` makes."""
    values = encode([column.variable() for column in model.columns], new)
    return values, model.parameters.risks(model.columns, values, np.isnan(values)).filled


def card_figures(results, new: pd.DataFrame, real: np.ndarray):
    """Each interval of the card, by name, with its true value."""
    own, model = results.models["score"], results.model
    values, risk = scored(model, new)
    whole = ~np.isnan(values).any(axis=1)
    for name in ("auc", "slope", "in_the_large"):
        yield name, getattr(own, name), getattr(influence, name)(*population(risk, real)).value
    for name, truth in at_cut(risk >= model.threshold, real).items():
        yield name, getattr(own.at_threshold, name), truth
    if own.blanks and (complete := own.blanks.complete):
        truths = at_cut(risk[whole] >= model.threshold, real[whole])
        truths["auc"] = influence.auc(*population(risk[whole], real[whole])).value
        for name in ("auc", "sensitivity", "specificity"):
            yield f"complete {name}", getattr(complete, name), truths[name]
    totals = model.card.totals(values)
    for band in results.findings.totals:
        if band.from_first:
            rows = whole | band.typical
            for name, truth in at_cut(totals[rows] >= band.first, real[rows]).items():
                yield f"by total {name}", getattr(band.from_first, name), truth


def rival_figures(results, table: pd.DataFrame, new: pd.DataFrame, real: np.ndarray):
    """Each rival's AUC and the card's differences from it, by name, with their true values."""
    fixed = ExistingScore("fixed").fit(fixed_score(table), table.y)
    risks = {"fixed": fixed.predict_proba(fixed_score(new))[:, 1]}
    area = influence.auc(*population(risks["fixed"], real)).value
    yield "fixed auc", results.models["fixed"].auc, area
    new, real, risks["fixed"] = new[:PAIRED], real[:PAIRED], risks["fixed"][:PAIRED]
    for key, model in {"score": results.model, **results.other_models}.items():
        risks[key] = scored(model, new)[1]
    true = {
        key: {name: measure(*population(risk, real)).value for name, measure in LOSSES.items()}
        for key, risk in risks.items()
    }
    for key, rival in results.models.items():
        for name in LOSSES if rival.difference else ():
            gap = true["score"][name] - true[key][name]
            yield f"{name} less {key}", getattr(rival.difference, name), gap


def run(truth: str, rows: int, seed: int) -> dict:
    rng = np.random.default_rng([seed, rows, list(TRUTHS).index(truth)])
    table, z = patients(rows, rng)
    table["y"] = rng.random(rows) < expit(TRUTHS[truth](z))
    rivals = ["logistic"] if seed % TREES_EVERY else [k for k in DEFAULT_MODELS if k != "score"]
    settings = {
        "analyses": dict.fromkeys(ANALYSES, False),  # none bears on these figures
        "beat": {"fixed": FIXED},
        "models": {"run": rivals, "save": rivals},
    }
    with threadpool_limits(1):
        results = Study(table, "y", seed=seed, settings=settings).run(jobs=1)
        new, z = new_patients()
        real = expit(TRUTHS[truth](z))
        found = [*card_figures(results, new, real), *rival_figures(results, table, new, real)]
    figures = [
        [name, shown.estimate, shown.low, shown.high, true]
        for name, shown, true in found
        if shown.low is not None and np.isfinite(true)
    ]
    return {"run": [truth, rows, seed], "figures": figures}


def percent(shares: pd.Series) -> str:
    """A mean over runs, with its Monte Carlo standard error."""
    return f"{100 * shares.mean():.1f} ± {100 * shares.sem():.1f}" if len(shares) > 1 else ""


def title(figure: str) -> str:
    for word, words in WORDS.items():
        figure = re.sub(rf"\b{word}\b", words, figure)
    return figure[0].upper() + figure[1:]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for line in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(line), "|")
    print()


def coverage(figure: str, own: pd.DataFrame) -> list[str]:
    """A cell is one truth at one size. Its p is for a coverage of 90%, against less."""
    runs = own.groupby(["truth", "rows", "seed"]).covered.mean()  # a card's totals count once
    sizes = [percent(runs[runs.index.get_level_values("rows") == rows]) for rows in SIZES]
    cells = runs.groupby(["truth", "rows"]).agg(["sum", "size"])
    chance = pd.Series(binom.cdf(cells["sum"].round(), cells["size"], 0.9), cells.index)
    (truth, rows), (held, count) = chance.idxmin(), cells.loc[chance.idxmin()]
    worst = f"{held / count:.0%} of {count:.0f} ({truth}, {rows:,}; p = {chance.min():.2f})"
    return [title(figure), f"{len(runs):,}", *sizes, f"**{percent(runs)}**", worst]


def errors(name: str, own: pd.DataFrame, rows: int) -> list[str]:
    reported = ((own.high - own.low) / (2 * Z)).mean()
    actual = np.sqrt(((own.estimate - own.true) ** 2).mean())
    means = [f"{value:.3f}" for value in (own.estimate.mean(), own.true.mean())]
    signal = percent((own.low > 0.5).astype(float))
    return [name, f"{rows:,}", *means, f"{reported:.4f}", f"{actual:.4f}", signal]


def publish(runs: list[dict]) -> None:
    names = ["truth", "rows", "seed", "figure", "estimate", "low", "high", "true"]
    each = pd.DataFrame([[*r["run"], *f] for r in runs for f in r["figures"]], columns=names)
    each["covered"] = each.true.between(each.low - 1e-9, each.high + 1e-9)
    figures = sorted(each.groupby("figure", sort=False), key=lambda own: " less " in own[0])
    print_table(
        ["Interval", "Runs", *(f"{n:,} patients" for n in SIZES), "Both", "Weakest cell"],
        [coverage(*own) for own in figures],
    )
    lines = []
    for rows, own in each[each.figure == "auc"].groupby("rows"):
        parts = [*own.groupby("truth", sort=False), ("all but noise", own[own.truth != "noise"])]
        lines += [errors(name.capitalize(), part, rows) for name, part in parts]
    header = ["Validated AUC", "True AUC", "Reported SE", "Actual error", "Signal (%)"]
    print_table(["Truth", "Patients", *header], lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="for each truth and size")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--keep", type=Path, default=Path("honesty-runs.jsonl"))
    asked = parser.parse_args()
    text = asked.keep.read_text() if asked.keep.exists() else ""
    text = text[: text.rfind("\n") + 1]  # an interrupted run may have left half a line
    asked.keep.write_text(text)
    done = {tuple(r["run"]): r for r in map(json.loads, text.splitlines())}
    wanted = [(t, n, seed) for seed in range(asked.runs) for n in SIZES for t in TRUTHS]
    # Workers must import the function: a copy of it would not keep the new patients between runs.
    calls = (
        delayed(import_module(Path(__file__).stem).run)(*own) for own in wanted if own not in done
    )
    with asked.keep.open("a") as file:
        for found in Parallel(asked.jobs, return_as="generator_unordered")(calls):
            done[tuple(found["run"])] = found
            print(json.dumps(found), file=file, flush=True)
    publish([done[own] for own in wanted])
