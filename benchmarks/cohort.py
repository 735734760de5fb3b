"""Time `graftwise cohort` on simulated exports, beside pandas with merge_asof.

    python benchmarks/cohort.py [--rows 2e6 2e7] [--format csv] [--table index] [--no-baseline]

There is one index event or culture for 40 laboratory rows, and one patient for 400. The rows are in
no order and are timed to the second, which is the slowest case. Each run has a process of its own.
The two tables are compared afterwards, outside the timing.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from graftwise.api.cohort import run_cohort

TESTS = 32
GROWN = ["E. coli", "S. aureus", "K. pneumoniae", "C. albicans", "S. epidermidis", "CoNS"]
INDEX = """[index]
file = "admissions.{suffix}"
patient = "patient"
time = "time"
moment = "24 hours"
[outcome]
column = "died"
"""
CULTURES = """rows = "{table}"
[cultures]
file = "cultures.{suffix}"
patient = "patient"
specimen = "specimen"
time = "time"
organism = "organism"
"""
LABS = """[labs]
file = "labs.{suffix}"
patient = "patient"
test = "test"
time = "time"
reported = "reported"
value = "value"
unit = "unit"
[tests]
"""


def simulate(folder: Path, rows: int, suffix: str, table: str) -> None:
    patients = max(rows // 400, 1)
    # Each patient has one stay of 30 days, somewhere in ten years.
    common = f"""SELECT i, draw(i, 1) % {patients} AS who, TIMESTAMP '2010-01-01' + to_seconds(
        (draw(who, 2) % 315000000 + draw(i, {{salt}}) % 2592000)::BIGINT) AS time
        FROM range({{rows}}) AS numbers(i)"""
    queries = {
        "labs": f"""SELECT 'P' || who AS patient, 'test' || draw(i, 3) % {TESTS} AS test, time,
            time + to_seconds((draw(i, 4) % 14400)::BIGINT) AS reported,
            CASE WHEN i % 100 = 0 THEN '<0.5' ELSE (draw(i, 5) % 50000 / 100)::VARCHAR END AS value,
            'mg/L' AS unit FROM ({common.format(salt=6, rows=rows)})""",
        "cultures": f"""SELECT 'P' || who AS patient, i AS specimen, time,
            CASE WHEN draw(i, 7) % 100 < 15 THEN {GROWN}[(draw(i, 8) % 6 + 1)::BIGINT] END
            AS organism FROM ({common.format(salt=9, rows=rows // 40)})""",
    }
    if table == "index":
        del queries["cultures"]
        # A patient's ten events are each somewhere in their own three days, so none repeats.
        queries["admissions"] = f"""SELECT 'P' || i % {patients} AS patient,
            TIMESTAMP '2010-01-01' + to_seconds((draw(i % {patients}, 2) % 315000000
                + i // {patients} * 259200 + draw(i, 9) % 259200)::BIGINT) AS time,
            (draw(i, 7) % 10 = 0)::INTEGER AS died FROM range({rows // 40}) AS numbers(i)"""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("SET enable_progress_bar = false")
        # Not hash(x, salt), whose draws for two salts share their last bits.
        connection.execute("CREATE MACRO draw(x, salt) AS hash(x::BIGINT * 16 + salt)")
        for name, query in queries.items():
            found = connection.sql(query)
            write = found.write_csv if suffix == "csv" else found.write_parquet
            write(str(folder / f"{name}.{suffix}"))
    tests = "".join(f'test{n} = "test{n}"\n' for n in range(TESTS))
    text = (INDEX if table == "index" else CULTURES) + LABS
    (folder / "cohort.toml").write_text(text.format(table=table, suffix=suffix) + tests)


def graftwise(folder: Path, suffix: str) -> str:
    found = run_cohort(folder / "cohort.toml", folder / "table.csv").extract
    return f"{len(found.table):,} rows out"


def baseline(folder: Path, suffix: str) -> str:
    """The last result in the two days before each of Graftwise's origins, all in memory.

    It finds no episodes, checks no units, and cannot pass over a result that was reported late.
    """
    table = pd.read_csv(folder / "origins.csv", parse_dates=["origin"]).sort_values("origin")
    origins, late = table.copy(), {}
    if suffix == "csv":
        labs = pd.read_csv(
            folder / "labs.csv", parse_dates=["time", "reported"], dtype={"value": str}
        )
    else:
        labs = pd.read_parquet(folder / "labs.parquet")
    labs["value"] = pd.to_numeric(labs["value"].str.lstrip("<"))
    labs["time"] = labs["time"].astype(origins["origin"].dtype)
    for test, own in labs.groupby("test"):
        found = pd.merge_asof(
            origins,
            own.sort_values(["time", "reported", "value"]),
            left_on="origin",
            right_on="time",
            by="patient",
            tolerance=pd.Timedelta(days=2),
        )
        table[test] = found["value"].to_numpy()
        late[test] = (found["reported"] > found["origin"]).to_numpy()
    table.to_csv(folder / "baseline.csv", index_label="row")
    np.savez(folder / "late.npz", **late)
    return f"{len(table):,} rows out"


def list_origins(folder: Path) -> None:
    origins = pd.read_csv(folder / "table.csv", usecols=["patient", "origin"])
    origins.to_csv(folder / "origins.csv", index=False)


def compare(folder: Path) -> str:
    theirs = pd.read_csv(folder / "baseline.csv")
    ours = pd.read_csv(folder / "table.csv", dtype="category").iloc[theirs["row"]]
    differ = compared = 0
    for test, late in np.load(folder / "late.npz").items():
        written = ours[test].map(lambda text: float(text.lstrip("<")), na_action="ignore")
        same = np.isclose(theirs[test], written.astype(float), equal_nan=True)
        differ, compared = differ + (~same & ~late).sum(), compared + (~late).sum()
    late = len(ours) * TESTS - compared
    return f"{differ:,} of {compared:,} cells differ; {late:,} more were reported late"


def measure(run, folder: Path, suffix: str) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    outcome = run(folder, suffix)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 1e9 if sys.platform == "darwin" else 1e6
    return f"{run.__name__:<10}{wall:6.1f} s{cpu:6.1f} s of CPU{peak:6.2f} GB  {outcome}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=float, default=[2e6, 2e7])
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--table", choices=["index", "episodes", "draws"], default="index")
    parser.add_argument("--no-baseline", action="store_true")
    asked = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for rows in map(int, asked.rows):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                fresh.submit(simulate, folder, rows, asked.format, asked.table).result()
                size = (folder / f"labs.{asked.format}").stat().st_size / 1e6
                print(f"{rows:,} simulated results ({size:,.0f} MB), {rows // 40:,} events")
                print(" ", fresh.submit(measure, graftwise, folder, asked.format).result())
                if not asked.no_baseline:
                    fresh.submit(list_origins, folder).result()
                    print(" ", fresh.submit(measure, baseline, folder, asked.format).result())
                    print(" ", fresh.submit(compare, folder).result(), flush=True)


if __name__ == "__main__":
    main()
