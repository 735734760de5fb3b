"""Waits, and the cost of a registry, on simulated patients.

    python benchmarks/scale.py [--only NAME,...] [--shares 0.1,1]

Each runs in a process of its own, and rewrites its rows in docs/evidence.md. Times are wall
clock, so use a quiet machine. Memory is the peak of the largest process. Needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from published import arguments, publish
from pyarrow import csv

GRAFTWISE = (sys.executable, "-m", "graftwise")
ROWS = {"score": 1_000_000, "fit": 150_000, "survival": 150_000, "stream": 10_000_000}
RECIPES = ("massive-bleeding", "transplant-infection", "graft-survival", "candidemia")
FOLLOW_UP = """
data = { file = "followed.csv", simulated = true }
outcome = { column = "died", time = "days", time_unit = "days", horizon = [365, 1826] }
"""
SCORE = """
import sys, time
import pandas as pd
from graftwise import PointScore
X = pd.read_parquet(sys.argv[1])
y = X.pop("died")
PointScore().fit(X[:3000], y[:3000])  # loads the kernels
start = time.perf_counter()
PointScore().fit(X, y)
print(time.perf_counter() - start)
"""


def registry(rows: int, columns: int, seed: int = 0) -> pd.DataFrame:
    """Correlated numbers (70%), flags and categories. One in five has gaps; 13% of rows die."""
    rng = np.random.default_rng(seed)
    illness, odds, frame = rng.normal(size=rows), np.full(rows, -2.4), {}
    for c in range(columns):
        z = 0.4 * illness + 0.9 * rng.normal(size=rows)
        odds += (-1) ** c * 0.8**c * (np.tanh(z) if c % 3 else z)
        if c % 10 < 7:
            values = pd.Series(np.exp(3 + z / 2).round(c % 3))
        elif c % 10 < 9:
            values = pd.Series(pd.Categorical.from_codes((z > 0.7).astype(int), ["no", "yes"]))
        else:
            values = pd.Series(pd.cut(z, [-99, -1, -0.3, 0.3, 1, 99], labels=[*"CAEBD"]))
        frame[f"x{c}"] = values.mask(rng.random(rows) < 0.1) if c % 5 == 4 else values
    return pd.DataFrame(frame | {"died": (rng.logistic(size=rows) < odds).astype(int)})


def followed(frame: pd.DataFrame) -> pd.DataFrame:
    """With days of follow-up. Deaths fall within five years, and a high `x0` is lost sooner."""
    rng, rows = np.random.default_rng(1), len(frame)
    death = np.where(frame.died, 1826 * rng.random(rows) ** 2, np.inf)
    loss = np.minimum(rng.exponential(4000 * np.sqrt(20 / frame.x0.clip(1)), rows), 3000)
    return frame.assign(died=1 * (death < loss), days=np.ceil(np.minimum(death, loss)))


def saved(file: Path, rows: int, columns: int) -> Path:
    with file.open("wb") as sink:
        for start in range(0, rows, 500_000):
            part = registry(min(500_000, rows - start), columns, start)
            options = csv.WriteOptions(include_header=not start, quoting_style="none")
            csv.write_csv(pa.Table.from_pandas(part), sink, options)
    return file


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    printed: str


# A child's peak starts at its parent's size, so a small process starts the command and reports.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def run(*command: object, **settings: str) -> Cost:
    # An installed package has its bytecode.
    env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | settings
    metered = [sys.executable, "-c", METER, *map(str, command)]
    done = subprocess.run(metered, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    *printed, seconds, peak = done.stdout.rsplit(maxsplit=2)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(float(seconds), int(peak) * unit / 1e9, "".join(printed))


def fit(data: Path, *options: object, **settings: str) -> Cost:
    """The run folder is beside the data, and named after it."""
    out = data.with_suffix("")
    return run(*GRAFTWISE, "fit", data, "--outcome", "died", "--out", out, *options, **settings)


@cache
def small_score(folder: Path) -> Path:
    fit(saved(folder / "small.csv", 2500, 12), "--models", "score", "--jobs", 1)
    return folder / "small"


def _median(*command: object) -> float:
    return float(np.median([run(*command).seconds for _ in range(6)][1:]))


def waits(name: str, folder: Path) -> list[str]:
    if name == "help":
        return ["`graftwise --help`", f"{_median(*GRAFTWISE, '--help'):.2f} s", "0.3 s"]
    if name == "predict":
        seconds = _median(*GRAFTWISE, "predict", small_score(folder), folder / "small.csv")
        return ["`graftwise predict`, a score on 2,500 rows", f"{seconds:.2f} s", "2 s"]
    options, empty = ("--models", "score", "--jobs", 1), str(folder / "kernels")
    small_score(folder)  # so that only the kernels are new
    cold, warm = (
        fit(saved(folder / f"{turn}.csv", 245, 50), *options, NUMBA_CACHE_DIR=empty).seconds
        for turn in ("cold", "warm")
    )
    return ["Compilation: a first `fit`, less a second", f"{cold - warm:.0f} s", "30 s"]


def scale(name: str, share: float, folder: Path) -> list[str]:
    rows, report = round(share * ROWS[name]), ""
    if name == "score":
        registry(rows, 50).to_parquet(file := folder / "score.parquet")
        cost = run(sys.executable, "-c", SCORE, file)
        cost = cost._replace(seconds=float(cost.printed))
        work, columns, target = "`PointScore.fit`", 50, "60 s, 4 GB"
    elif name in ("fit", "survival"):
        out, work = folder / f"{name}{rows}", "`graftwise fit --jobs 2`"
        if name == "fit":
            cost = fit(saved(out.with_suffix(".csv"), rows, 100), "--jobs", 2)
        else:
            followed(registry(rows, 100)).to_csv(folder / "followed.csv", index=False)
            (study := folder / "followed.toml").write_text(FOLLOW_UP)
            cost = run(*GRAFTWISE, "fit", study, "--jobs", 2, "--out", out)
            work = "The same, with a time to the event"
        report = f"{(out / 'report.html').stat().st_size / 1e6:.1f} MB"
        columns, target = 100, "900 s, report of 5 MB"
    else:
        data, out = saved(folder / "stream.csv", rows, 12), folder / "risks.csv"
        cost = run(*GRAFTWISE, "predict", small_score(folder), data, "--out", out)
        with out.open("rb") as lines:
            if sum(1 for _ in lines) != rows + 1:
                sys.exit("predict did not write a row for each row")
        work, columns, target = "`graftwise predict`", 12, "Bounded memory"
    figures = [f"{cost.seconds:.1f} s", f"{cost.gigabytes:.2f} GB", report]
    return [work, f"{rows:,} x {columns}", *figures, target if share == 1 else ""]


def main() -> None:
    parser = arguments(__doc__, ["help", "predict", "compile", "demos", *ROWS])
    parser.add_argument("--shares", default="0.1,1", help="of the full number of rows")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in asked.only:
            if name in ("help", "predict", "compile"):
                publish("waits", waits(name, Path(folder)), 1, asked.dry)
            elif name == "demos":
                for recipe in ([], *([own] for own in RECIPES)):
                    cost = run(*GRAFTWISE, "demo", *recipe, "--out", Path(folder, *recipe, "run"))
                    named = " ".join(["graftwise demo", *recipe])
                    publish("demos", [f"`{named}`", f"{cost.seconds:.0f} s"], 1, asked.dry)
            else:
                for share in map(float, asked.shares.split(",")):
                    publish("scale", scale(name, share, Path(folder)), 2, asked.dry)


if __name__ == "__main__":
    main()
