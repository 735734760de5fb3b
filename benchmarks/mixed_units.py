"""How often the question about two units is needless, and how well it mends a planted mixture.

python benchmarks/mixed_units.py
"""

import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from real_tables import SHARED

from graftwise import read_table
from graftwise.api.examples import examples
from graftwise.clinical import match_analyte
from graftwise.intake.mixed_units import settle_units
from graftwise.intake.reading import read_data
from graftwise.questions import Question
from graftwise.settings.study import Settings
from graftwise.study.simulated import simulator
from graftwise.tables import Table

SETTINGS = Settings.checked({"outcome": {"column": "outcome"}}, "The benchmark")
MIXED = "hcc"  # the one table that is documented as mixing units
SIZES, SHARES = (150, 1000), (0.05, 0.3, 0.5)


def known_tests(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[[name for name in frame.select_dtypes("number") if match_analyte(str(name))]]


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    for file in sorted((SHARED / "data").glob("*/*")):
        if "mimic" not in file.parent.name and file.suffix != ".txt":  # those hold no wide tables
            yield file.stem, known_tests(read_table(file))


def ask(frame: pd.DataFrame) -> tuple[dict[str, Question], Table]:
    questions: list[Question] = []
    table = settle_units(read_data(frame, SETTINGS), SETTINGS, questions, list(frame))
    return {str(own.column): own for own in questions}, table


def needless(name: str, frame: pd.DataFrame, rng: np.random.Generator, count: Counter) -> None:
    """In the whole table and in samples; then beside a creatinine that is truly mixed."""
    for size in (len(frame), *[40, 150, 500] * 5):
        kind = "whole" if size == len(frame) else "sampled"
        if size <= len(frame):
            asked = ask(frame.sample(size, random_state=rng))[0]
            count.update({f"{kind} columns": frame.shape[1], f"{kind} columns asked": len(asked)})
            if asked:
                print(f"{name}, {size} rows: {list(asked)}")
    for share in SHARES:
        lead = rng.lognormal(0, 0.3, len(frame)) * np.where(rng.random(len(frame)) < share, 88.4, 1)
        asked = ask(frame.assign(donor_creatinine=lead))[0].keys() - {"donor_creatinine"}
        count.update({"beside a mixture": frame.shape[1], "beside a mixture asked": len(asked)})


def planted(column: pd.Series, rng: np.random.Generator, count: Counter) -> None:
    name, analyte = str(column.name), match_analyte(str(column.name))
    if not analyte or column.count() < min(SIZES) or not (likely := analyte.likely_units(column)):
        return
    known = column.dropna().to_numpy(float)
    known = known[~analyte.impossible(known, likely[0])]
    usual = (unit for unit in analyte.units if unit not in analyte.entry.get("rare", ()))
    for times in sorted({analyte.factor(likely[0], unit) for unit in usual} - {1}):
        for size, share in ((size, share) for size in SIZES for share in SHARES):
            true = rng.permutation(known)[:size]
            theirs = rng.random(len(true)) < share
            frame = pd.DataFrame({name: true * np.where(theirs, times, 1)})
            asked, table = ask(frame)
            lead = rng.lognormal(0, 0.3, len(true)) * np.where(theirs, 88.4, 1)
            beside = name in ask(frame.assign(donor_creatinine=lead))[0]
            count.update({"planted": 1, "planted asked": len(asked), "or with creatinine": beside})
            if unit := table.records[name].unit:
                right = true * analyte.factor(likely[0], unit)
                wrong = int((~np.isclose(table.frame[name], right)).sum())
                count.update({"converted": 1, "converted exactly": not wrong})
                count.update({"converted values": len(true), "converted values wrong": wrong})


def main() -> None:
    warnings.simplefilter("ignore")
    rng, count = np.random.default_rng(0), Counter[str]()
    for key, example in examples().items():
        frame = known_tests(simulator(example.recipe)()[0])
        print(f"Simulated {key}: {len(ask(frame)[0])} of {frame.shape[1]} columns asked about")
    for name, frame in tables():
        if name == MIXED:
            print(f"{name}, which is mixed: {list(ask(frame)[0])}")
        elif frame.shape[1]:
            count["tables"] += 1
            needless(name, frame, rng, count)
            for _, column in frame.items():
                planted(column, rng, count)
    for what, number in count.items():
        print(f"{what}: {number:,}")


if __name__ == "__main__":
    main()
