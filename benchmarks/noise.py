"""Does the check of a table, which sees the outcome, flatter the validation? A trial on noise.

    python benchmarks/noise.py [--tables N] [--runs N]

No column has any link with the outcome. The first part checks `--tables` tables of each shape, and
counts those in which a leak is found or anything is asked. The second fits the score to `--runs`
cohorts of 245 patients, the noise of `honesty.py`, where the true AUC is 0.5. A question is counted
and given its first answer. All data are simulated.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from honesty import TRUTHS, patients, percent, print_table
from scipy.special import expit

from graftwise import Study
from graftwise.analyses.catalogue import ANALYSES
from graftwise.intake.decisions import LEAKS

# Patients, events, columns, and the most rows that a patient has.
SHAPES = {
    "Small": (60, 20, 24, 1),
    "Wide": (150, 50, 200, 1),
    "Rare events": (1000, 15, 40, 1),
    "Several rows a patient": (80, 25, 24, 8),
}


def noise_column(kind: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """The kinds of column in which chance could most easily look like a leak."""
    match kind % 8:
        case 0:
            return rng.lognormal(1, 0.7, size).round(2)
        case 1:
            return (rng.random(size) < rng.uniform(0.03, 0.5)) * 1
        case 2:
            return rng.choice(list("ABCDEFGHJKLMNPQRSTUV")[: rng.integers(3, 21)], size)
        case 3:  # seldom measured
            filled = rng.random(size) < rng.uniform(0.1, 0.9)
            return np.where(filled, rng.normal(50, 9, size).round(1), np.nan)
        case 4:  # days
            return rng.integers(1, 1500, size)
        case 5:  # mostly 0
            return rng.poisson(6, size) * (rng.random(size) < 0.3)
        case 6:  # capped
            return rng.uniform(0, 130, size).clip(max=90).round()
        case _:  # a grade
            return rng.binomial(4, 0.3, size)


def noise_table(shape: str, seed: int) -> Study:
    size, events, columns, most = SHAPES[shape]
    rng = np.random.default_rng([seed, size])
    who = np.repeat(np.arange(size), rng.integers(1, most + 1, size))
    table = {"patient": who, "y": (rng.permutation(size) < events)[who] * 1}
    for place in range(columns):  # a third vary between a patient's rows
        varies = place % 3 == 0
        values = noise_column(place, len(who) if varies else size, rng)
        table[f"v{place}"] = values if varies else values[who]
    data = {"patient": "patient", "rows": "all"} if most > 1 else {"patient": "patient"}
    return Study(pd.DataFrame(table), "y", settings={"data": data})


def findings(shape: str, tables: int) -> list[str]:
    left_out, asked = 0, Counter()
    for seed in range(tables):
        check = noise_table(shape, seed).check()
        left_out += any(own.kind in LEAKS for own in check.decisions)
        asked.update({question.topic for question in check.questions})
    topics = "; ".join(f"{topic}: {count}" for topic, count in asked.items())
    return [shape, str(tables), str(left_out), topics or "0"]


def validated(runs: int, rows: int = 245) -> list[str]:
    settings = {"analyses": dict.fromkeys(ANALYSES, False), "models": {"run": ["score"]}}
    asked, areas = 0, []
    for seed in range(runs):
        rng = np.random.default_rng([seed, rows, 0])
        table, z = patients(rows, rng)
        table["y"] = rng.random(rows) < expit(TRUTHS["noise"](z))
        study = Study(table, "y", seed=seed, settings=settings)
        questions = study.check().questions
        asked += bool(questions)
        for question in questions:
            study.answer(question.answers[0])
        auc = study.run(jobs=1).models["score"].auc
        areas.append((auc.estimate, auc.low is not None and auc.low > 0.5))
    auc, signal = (pd.Series(own, dtype=float) for own in zip(*areas, strict=True))
    return [str(runs), str(asked), f"{auc.mean():.3f} ± {auc.sem():.3f}", percent(signal)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="of each shape")
    parser.add_argument("--runs", type=int, default=80)
    asked = parser.parse_args()
    header = ["Noise", "Tables", "With a leak left out", "With a question"]
    print_table(header, [findings(shape, asked.tables) for shape in SHAPES])
    if asked.runs:
        header = ["Runs", "With a question", "Validated AUC", "Signal (%)"]
        print_table(header, [validated(asked.runs)])
