"""Does the check of a table catch planted faults, and leave clean tables alone?

    python benchmarks/planted.py [--only KIND]... [--seed N] [--trials N] [--keep FOLDER]

Each trial draws a cohort of usual size from a real table, names its columns v1, v2 and so on,
plants one fault, and checks it as a CSV file. Nothing is fitted. The fault is caught if the cohort
comes out right, or if a question offers the setting that would put it right. The kind "clean"
counts false alarms on tables with no fault, and "speed" times the check. `--keep` saves each miss
and false alarm with a study file, for `graftwise check`.

Needs the folder `shared` beside the checkout, with `benchmarks/protocol.py` and the public data.
"""

import argparse
import re
import tempfile
import time
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomlkit
from planted_faults import KINDS, OUTCOME, STRAY, TIME, Planted, as_used, horizon_for
from real_tables import SHARED, Real, other_tables, protocol_tables
from threadpoolctl import threadpool_limits

from graftwise import Study
from graftwise.errors import InputError
from graftwise.intake.check import Check
from graftwise.questions import Question
from graftwise.study.simulated.bleeding import bleeding_cohort
from graftwise.study.simulated.candidemia import candidemia_cohort
from graftwise.study.simulated.pairs import pairs_cohort
from graftwise.study.simulated.transplant import transplant_cohort

SIZES = (245, 400, 700, 1000, 1500)
FEWEST_EVENTS = 25
DEMOS = (transplant_cohort, bleeding_cohort, candidemia_cohort, pairs_cohort)
# To leave out a column for one of these reasons loses nothing that a model could have used.
HARMLESS = {"EMPTY", "CONSTANT", "ONLY_BLANKS_VARY", "NO_COMMON_VALUES", "TEXT"}
REPEATED = "cardiotocography"  # its 2,126 rows are parts of 352 recordings
BLANKS = ["", "not tested"]  # as the clean tables write them


def generator(seed: int, *names: object) -> np.random.Generator:
    """Each trial has its own, so that `--only` repeats it."""
    return np.random.default_rng([seed, zlib.crc32(repr(names).encode())])


def saved(table: pd.DataFrame, settings: dict[str, Any], stem: Path) -> Path:
    """Write a table and its study file, and give the path of the latter."""
    raw = table.to_csv(index=False).encode()
    stray = STRAY.encode() + b"(..)"
    file = stem.with_suffix(".csv")
    file.write_bytes(re.sub(stray, lambda found: found[1].decode().encode("cp1252"), raw))
    content = settings | {"data": settings.get("data", {}) | {"file": file.name}}
    stem.with_suffix(".toml").write_text(tomlkit.dumps(content), encoding="utf-8")
    return stem.with_suffix(".toml")


def subjects(question: Question) -> set[str]:
    """The columns that it is about, or that its answers would set."""
    found = {question.column}
    for setting in (own for answer in question.answers for own in answer.settings):
        values = setting.value if isinstance(setting.value, list) else [setting.value]
        found |= {*setting.path, *map(str, values)}
    return found | set(re.findall(r'"([^"]+)"', question.text))


def caught(planted: Planted, check: Check) -> str:
    """How the fault was caught, "decided" or "asked", or else "missed"."""

    def offers(question: Question) -> bool:
        paths = (own.path for answer in question.answers for own in answer.settings)
        return bool(planted.keys & {*question.topic.split(), *(k for path in paths for k in path)})

    ways = set()
    for name in planted.columns or [""]:
        if any(offers(own) and (not name or name in subjects(own)) for own in check.questions):
            ways.add("asked")
        else:
            ways.add("decided" if check.cohort and planted.mended(check.cohort, name) else "missed")
    return max(ways, key=["decided", "asked", "missed"].index)


def plant(kind: str, style: str, tables: list[Real], rng: np.random.Generator) -> Any:
    """Draw cohorts until one has enough events and can hold the fault."""
    while True:
        real = tables[rng.integers(len(tables))].neutral().sample(rng.choice(SIZES), rng)
        planted = KINDS[kind][0](real, style, rng) if real.y.sum() >= FEWEST_EVENTS else None
        if planted:
            return real.name, planted


def faults(kind: str, tables: list[Real], asked: argparse.Namespace) -> list[dict[str, str]]:
    found = []
    for trial, style in enumerate(islice(cycle(KINDS[kind][1]), asked.trials)):
        name, planted = plant(kind, style, tables, generator(asked.seed, kind, trial))
        settings = {"outcome": {"column": OUTCOME} | planted.outcome}
        stem, stop = f"{kind}-{trial}", ""
        try:
            way = caught(planted, Study(saved(planted.table, settings, asked.work / stem)).check())
        except InputError as error:
            way, stop = "missed", f"Stopped: {error.cause[:100]}"
        if way == "missed":
            print(
                f"missed {stem}: {style}, {name}, {len(planted.table)} rows", *planted.columns, stop
            )
            if asked.keep:
                saved(planted.table, settings, asked.keep / stem)
        found.append({"kind": kind, "style": style, "way": way})
    return found


def clean_tables(protocol: list[Real], others: list[Real], seed: int) -> Iterator[tuple[Any, ...]]:
    """Each one's group, name, table and settings, and the columns that may fairly be doubted."""
    for real in protocol + others:
        group = "The protocol's seven" if real in protocol else "Other real tables"
        cohorts = [(group, real)]
        for size in (245, 1000):
            drawn = real.sample(size, generator(seed, real.name, size))
            if size < len(real.y) and drawn.y.sum() >= 15:
                cohorts.append((f"Samples of {size:,} rows", drawn))
        for group, own in cohorts:
            for naming, shown in (("own", own), ("neutral", own.neutral())):
                event, days = ("outcome", "days") if naming == "own" else (OUTCOME, TIME)
                table, outcome = shown.X.assign(**{event: own.y}), {"column": event}
                if own.days is not None:
                    table[days] = own.days
                    outcome |= {"time": days, "horizon": horizon_for(own)}
                name = f"{own.name}-{len(table)}-{naming}"
                yield f"{group}, {naming} names", name, table, {"outcome": outcome}, shown.faulty
    for demo in DEMOS:
        table, _, settings = demo()
        yield "The demos, simulated", demo.__name__, table, settings, frozenset()


def harms(check: Check, table: pd.DataFrame, fair: frozenset[str], name_of_table: str) -> list[str]:
    """What the decisions cost a clean table. Only the demos have identifiers and dates."""
    real = name_of_table not in [demo.__name__ for demo in DEMOS]
    if not (cohort := check.cohort):
        return []
    spared = HARMLESS if real else HARMLESS | {"IDENTIFIER", "DATES", "KNOWN_LATER", "CENTRE"}
    fair = fair.union(*map(subjects, check.questions))  # those are counted as questions
    found = [
        f"{own.column} is left out ({own.kind.name})"
        for own in check.decisions
        if own.column in cohort.left_out
        and own.column not in fair
        and cohort.left_out[own.column].kind.name not in {"OUTCOME", *spared}
    ]
    for name in sorted(set(cohort.sample.frame) & set(table) - fair):
        used, written = as_used(cohort, name), table[name].iloc[cohort.positions]
        if written.dtype.kind in "if" and written.nunique() > 2 and used.dtype == "category":
            found += [] if used.cat.ordered else [f"{name} loses its order"]
        true = written.notna() & ~written.isin(BLANKS)
        if lost := (true.to_numpy() & used.isna().to_numpy()).sum():
            found.append(f"{name} loses {lost} values")
    if real and len(cohort.positions) < len(table):
        found.append(f"{len(table) - len(cohort.positions)} rows are left out")
    strangers = real and not name_of_table.startswith(REPEATED)
    if strangers and (groups := len(set(cohort.sample.patients))) < 0.9 * len(
        table.drop_duplicates()
    ):
        found.append(f"{len(table)} strangers are put in {groups} groups")
    return found


def false_alarms(protocol: list[Real], others: list[Real], asked: argparse.Namespace) -> None:
    counts: dict[str, Counter[str]] = {}
    for group, name, table, settings, fair in clean_tables(protocol, others, asked.seed):
        check = Study(table, settings=settings).check()
        needless = [own for own in check.questions if not fair or subjects(own) & set(table) - fair]
        lost = harms(check, table, fair, name)
        for line in [*(f"asks {own.text} {own.evidence}" for own in needless), *lost]:
            print(f"false alarm {name}: {line[:220]}")
        if asked.keep and (needless or lost):
            saved(table, settings, asked.keep / name)
        own = Counter(tables=1, questions=len(needless), harms=len(lost))
        counts.setdefault(group, Counter()).update(own)
    counts = dict(sorted(counts.items())) | {"All": sum(counts.values(), Counter())}
    print(
        "\n| Clean tables | Number | Needless questions | Harmful decisions |\n"
        + "| --- " * 4
        + "|"
    )
    for group, own in counts.items():
        print(f"| {group} | {own['tables']} | {own['questions']} | {own['harms']} |")


def speed(real: Real, asked: argparse.Namespace) -> None:
    """On files made of a real table's columns, set side by side from different patients."""
    rng = generator(asked.seed, "speed")
    for rows, width in ((1_500, 200), (150_000, 100)):
        parts = [real.X.iloc[rng.integers(len(real.y), size=rows)].to_numpy() for _ in range(4)]
        table = pd.DataFrame(np.hstack(parts)[:, :width]).rename(columns=lambda n: f"v{n + 1}")
        table[OUTCOME] = (rng.random(rows) < 0.2).astype(int)
        study = Study(saved(table, {"outcome": {"column": OUTCOME}}, asked.work / "speed"))
        start = time.process_time()
        study.check()
        print(f"Reading and checking {rows:,} x {width}: {time.process_time() - start:.1f} CPU s")


def report(trials: pd.DataFrame) -> None:
    print("\n| Fault | Planted | Decided | Asked | Caught | Missed |\n" + "| --- " * 6 + "|")
    for kind, own in [*trials.groupby("kind", sort=False), ("All", trials)]:
        ways, missed = Counter(own.way), Counter(own["style"][own.way == "missed"])
        styles = "; ".join(f"{style}: {count}" for style, count in missed.items())
        print(
            f"| {kind} | {len(own)} | {ways['decided']} | {ways['asked']} | "
            f"{1 - missed.total() / len(own):.1%} | {missed.total() if kind == 'All' else styles} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=[*KINDS, "clean", "speed"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=48, help="of each kind")
    parser.add_argument("--keep", type=Path)
    asked = parser.parse_args()
    if not SHARED.is_dir():
        parser.error(f"{SHARED} is missing")
    if asked.keep:
        asked.keep.mkdir(parents=True, exist_ok=True)
    chosen = asked.only or [*KINDS, "clean", "speed"]
    protocol, others = protocol_tables(), other_tables()
    warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
    with tempfile.TemporaryDirectory() as work, threadpool_limits(1):
        asked.work = Path(work)
        kinds = [kind for kind in KINDS if kind in chosen]
        if trials := [own for kind in kinds for own in faults(kind, protocol + others, asked)]:
            report(pd.DataFrame(trials))
        if "clean" in chosen:
            false_alarms(protocol, others, asked)
        if "speed" in chosen:
            speed(protocol[0], asked)


if __name__ == "__main__":
    main()
