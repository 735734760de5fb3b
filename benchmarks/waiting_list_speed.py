"""How fast a waiting list is replayed, on a simulated registry of Eurotransplant's size.

`loop` gives CPU seconds for compiling, for each policy, and against the tests' plain Python oracle.
`whole` times `graftwise simulate` by the clock, so use a quiet machine. It starts with nothing
compiled, and its memory is the peak of all its processes together.
"""

import argparse
import os
import runpy
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

POLICIES = {name: name for name in ("meld", "meld_na", "unguarded", "guarded", "benefit")}
OTHERS = {"waiting_time": "waiting_time", "lottery": "lottery", "formula": "meld - donor_age / age"}
ORACLE = Path(__file__).resolve().parents[1] / "tests/matching/replay/oracle.py"


def timed(function, *given):
    start = time.process_time()
    return function(*given), time.process_time() - start


def loop(registry, folder, replays):
    from graftwise.matching.history.settings import SimulationSettings
    from graftwise.matching.preparation.definitions import define
    from graftwise.matching.replay.courses import complete
    from graftwise.matching.replay.loop import play
    from graftwise.study.simulation.refits import Designs

    history, named = registry.history(), POLICIES | OTHERS
    settings = SimulationSettings(**registry.settings(policies=named))
    refit = Designs(history, settings, define(named, history, folder)).refit(0)
    world, donors = refit.world_of(0, 0), len(history.offered)
    print(
        f"{len(history.listings):,} listings, {len(history.updates):,} updates, {donors:,} donors"
    )

    def completed(replay):
        return complete(world.records, refit.lenders, world.end, 0, replay)

    def median(function, *given):
        return np.median([timed(function, *given)[1] for _ in range(5)])

    _, first = timed(lambda: play(world, completed(0), refit.policies[0], 0, 0))
    print(f"Compiling, with the first replay: {first:.1f} s")
    courses, drawing = completed(0), median(completed, 0)
    print(f"Completing the courses: {drawing * 1e3:.0f} ms")
    scores = np.maximum(history.updates.meld, history.updates.exception)
    stepped = refit.policies[0]._replace(score=lambda donor, listings, rows, waited: scores[rows])
    seconds = {}
    for name, policy in zip([*named, "in Python"], [*refit.policies, stepped], strict=True):
        seconds[name] = own = median(play, world, courses, policy, 0, 0)
        print(f"{name:<14}{own * 1e3:6.0f} ms{own / donors * 1e6:6.1f} µs a donor", flush=True)
    total = replays * (drawing + sum(seconds[name] for name in POLICIES))
    print(f"At those rates, {replays} replays of the first five take {total:.0f} s")

    fates = play(world, courses, refit.policies[0], 0, 0)
    waited = np.nansum(fates.left - fates.listed.clip(0))
    borrowed, unlike = fates.borrowed.sum() / waited, fates.unlike.sum() / waited
    print(f"Under MELD, {borrowed:.1%} of the waiting is borrowed, and {unlike:.1%} is unlike")

    listed, oracle = scores.tolist(), runpy.run_path(str(ORACLE))["Oracle"]
    plain, slow = timed(oracle(world, courses, 0, 0, lambda d, i, row, w: listed[row]).run)
    assert fates.donor.tolist() == [spell.donor for spell in plain.spells]
    print(f"The oracle, with the same recipients: {slow:.1f} s, {slow / seconds['meld']:.0f} times")


def whole(registry, folder, replays):
    settings = registry.write(folder, policies=POLICIES, replays=replays)
    command = ["-m", "graftwise", "simulate", settings, "--out", folder / "run", "--jobs", "2"]
    start, peak = time.perf_counter(), 0
    run = psutil.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):  # a worker may end while it is counted
            peak = max(peak, sum(own.memory_info().rss for own in (run, *run.children(True))))
        time.sleep(0.2)
    if run.returncode:
        sys.exit(run.returncode)
    print(f"{replays} replays: {time.perf_counter() - start:.0f} s, {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["loop", "whole"])
    parser.add_argument("--candidates", type=int, default=9_000)
    parser.add_argument("--replays", type=int, default=200)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as place:
        os.environ["NUMBA_CACHE_DIR"] = place  # before numba is imported
        from graftwise.study.simulated.registry import invented_registry

        globals()[asked.what](invented_registry(asked.candidates), Path(place), asked.replays)
