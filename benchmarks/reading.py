"""Time and memory of reading simulated CSV files, and of re-reading typed columns.

python benchmarks/reading.py [ROWSxCOLUMNS ...]
"""

import resource
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise.tables import load_table, read_column

SHAPES = ("15000x53", "15000x100", "150000x100")


def simulate(path: Path, rows: int, columns: int) -> None:
    """An identifier, a sex, a date, a result with limits, and laboratory values 10% blank."""
    rng = np.random.default_rng(0)
    crp = rng.gamma(1, 40, rows).round(1)
    table = {
        "id": np.arange(rows) + 100_000,
        "sex": rng.choice(["M", "F"], rows),
        "admitted": np.datetime64("2015-01-01") + rng.integers(0, 3000, rows),
        "crp": np.where(crp < 5, "<5", crp.astype(str)),
    }
    for column in range(columns - len(table)):
        values = rng.lognormal(column % 5, 0.6, rows).round(2)
        table[f"lab{column}"] = np.where(rng.random(rows) < 0.1, np.nan, values)
    pd.DataFrame(table).to_csv(path, index=False)


def measure(path: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes of one first reading, with the imports that it needs."""
    start = time.perf_counter()
    load_table(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e6)


def main() -> None:
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        path = Path(folder) / "simulated.csv"
        for shape in sys.argv[1:] or SHAPES:
            rows, columns = map(int, shape.split("x"))
            fresh.submit(simulate, path, rows, columns).result()
            seconds, peak = fresh.submit(measure, path).result()
            size = path.stat().st_size / 1e6
            print(f"{rows:>9,} x {columns:<4}{size:6.0f} MB{seconds:7.2f} s{peak:6.2f} GB")
    for kind, values in {
        "numeric": pd.Series(np.arange(1000.0)),
        "categorical": pd.Series(["A", "B", "AB", "O"] * 250, dtype="category"),
        "text": pd.Series(["A", "B", "AB", "O"] * 250),
    }.items():
        seconds = min(timeit.repeat(partial(read_column, values), number=100, repeat=3)) / 100
        print(f"read_column, 1,000 rows, {kind}: {seconds * 1e3:.2f} ms")


if __name__ == "__main__":
    main()
