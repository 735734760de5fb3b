"""Each speed ratio, measured side by side, into the table of docs/evidence.md.

    python benchmarks/speed.py [--only NAME,...]

Needs the folder `shared` beside the checkout. The first run installs the peers in `.peers/`.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pareto
import peers
import scale
import stable
import symbolic
from accuracy import PROTOCOL
from published import arguments, publish
from search import Race, fit_race, search_race
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from graftwise.stats import bootstrap_auc

THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def bootstraps(rows: int = 10_000, resamples: int = 2000) -> Race:
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < 0.2).astype(int)
    risk = y + rng.normal(size=rows)

    def loop() -> np.ndarray:
        draws = (rng.integers(rows, size=rows) for _ in range(resamples))
        return np.quantile([roc_auc_score(y[d], risk[d]) for d in draws], [0.025, 0.975])

    ours, found = peers.timed(lambda: bootstrap_auc(y, risk, resamples=resamples), 1.0)
    peer, limits = peers.timed(loop)
    np.testing.assert_allclose([found.low, found.high], limits, atol=0.002)
    return Race(ours, peer)


def jobs() -> Race:
    """Wall clock of the whole command, with the default models and analyses."""
    with tempfile.TemporaryDirectory() as folder:
        scale.small_score(Path(folder))  # compiles
        files = {n: scale.saved(Path(folder, f"jobs{n}.csv"), 1000, 50) for n in (2, 1)}
        return Race(*(scale.fit(file, "--jobs", n).seconds for n, file in files.items()))


def typical(measure: Callable[[], Race], rounds: int) -> Race:
    """The round with the median ratio: a shared machine's speed drifts between the two sides."""
    races = sorted((measure() for _ in range(rounds)), key=lambda race: race.peer / race.ours)
    return races[rounds // 2]


def genetic() -> Race:
    return Race(*symbolic.race(peers.python("gplearn"))[:4])


SIZES = {"small": "245 rows", "full": "14,691 rows"}
ROWS: dict[str, tuple[str, str, float, Callable[[], Race]]] = {
    **{
        f"{name}-{size}": (
            f"10-rule search, {rows}",
            label,
            least[size],
            partial(typical, partial(search_race, peer, size), rounds),
        )
        for name, peer, label, least, rounds in (
            ("search", "imodels", "imodels", {"small": 4, "full": 2}, 7),
            ("fasterrisk", "fasterrisk", "FasterRisk", {"small": 200, "full": 200}, 1),
        )
        for size, rows in SIZES.items()
    },
    **{
        f"fit-{size}": (f"`PointScore.fit`, {rows}", "imodels, tuned", 3, partial(fit_race, size))
        for size, rows in SIZES.items()
    },
    "symbolic": ("`SymbolicScore`, one search", "gplearn", 50, genetic),
    "stable": ("`StableLogistic`, one split", "scikit-learn", 80, lambda: Race(*stable.speed())),
    "pareto": ("`ParetoNetwork`, one evolution", "NumPy", 10, lambda: Race(*pareto.against_peer())),
    "bootstrap": ("2,000 bootstraps of the AUC", "scikit-learn", 30, bootstraps),
    "jobs": ("A whole study, `--jobs 2`", "`--jobs 1`", 1.6, partial(typical, jobs, 5)),
}


def row(name: str) -> list[str]:
    work, against, least, measure = ROWS[name]
    race = measure()
    ratio, losses = race.peer / race.ours, ""
    if race.our_loss is not None and race.peer_loss is not None:
        losses = f"{race.our_loss:.4f}; {race.peer_loss:.4f}"
    times = [f"{race.ours:.3g}", f"{race.peer:.3g}", f"**{ratio:.{2 * (ratio < 10)}f}**"]
    return [work, against, *times, f"{least:g}", losses]


if __name__ == "__main__":
    parser = arguments(__doc__, list(ROWS))
    asked = parser.parse_args()
    if not PROTOCOL.is_file():
        parser.error(f"{PROTOCOL} is missing")
    os.environ |= dict.fromkeys(THREADS, "1")  # for the peers' processes
    with threadpool_limits(1):
        for name in asked.only:
            publish("ratios", row(name), 2, asked.dry)
