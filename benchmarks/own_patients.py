"""How often does a validation recognise a model's own patients, row by row?

    python benchmarks/own_patients.py [--splits N]

Each public table is split at random. One half stands for the cohort of a model, and the new tables
are made from the two halves and shuffled. Only the comparison of rows is tried: the hashes in the
model file, which find a whole cohort, play no part.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise.modelfile.development import Fingerprint
from graftwise.modelfile.own_rows import CohortRows
from graftwise.study.external.linkage import link
from graftwise.study.fingerprints import MOST_KEPT

DATA = Path(__file__).resolve().parents[2] / "shared/data"
TABLES = {  # each with its identifier
    "pbc/pbc.csv": "id",
    "breast_pair/gbsg.csv": "pid",
    "breast_pair/rotterdam.csv": "pid",
    "leipzig_liver/eldd.csv": "ID",
    "kidney_uk/kidneytx.csv": "patient",
    "liver_uk/liver.csv": "patient",
    "marrow_children/bone_marrow.csv": "",
    "hcc/hcc.csv": "",
}


def new_tables(own: pd.DataFrame, others: pd.DataFrame) -> dict[str, pd.DataFrame]:
    part = own.head(max(len(own) // 5, 20))
    numbers = list(own.select_dtypes("number"))
    finest = sorted(numbers, key=lambda name: -own[name].nunique())
    return {
        "Only other patients": others,
        "Only others, in five columns": others[finest[:5]],
        "A fifth of its own": part,
        "The same, in five columns": part[finest[:5]],
        "The same, with every column renamed": part.set_axis(
            [f"v{n}" for n in range(own.shape[1])], axis=1
        ),
        "The same, rounded to one decimal": part.round(1),
        "The same, with its finest column changed": part.assign(**{finest[0]: part[finest[0]] + 1}),
        "The others, and five of its own": pd.concat([others, own.head(5)]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    splits, found = parser.parse_args().splits, {}
    for file, identifier in TABLES.items():
        table = pd.read_csv(DATA / file, na_values="?").drop(columns=identifier, errors="ignore")
        table = table[sorted(table, key=lambda name: -table[name].nunique())[:MOST_KEPT]]
        for seed in range(splits):
            rows = table.sample(frac=1, random_state=seed).head(1000)
            own, others = rows.iloc[::2], rows.iloc[1::2]
            columns = own.astype(object).where(own.notna(), None).to_dict("list")
            cohort = CohortRows(
                fingerprint=Fingerprint(), patients=list(np.arange(len(own))), columns=columns
            )
            for kind, new in new_tables(own, others).items():
                linked = link(cohort, new.sample(frac=1, random_state=seed))
                said = "own" if linked.own.any() else "new" if linked.conclusive else "unsure"
                found.setdefault(kind, Counter())[said] += 1
    print("| The new table | Recognised | Left open | Called new |\n| --- | --- | --- | --- |")
    for kind, counts in found.items():
        print(f"| {kind} | {counts['own']} | {counts['unsure']} | {counts['new']} |")


if __name__ == "__main__":
    main()
