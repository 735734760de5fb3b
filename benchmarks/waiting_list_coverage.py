"""Whether a simulation's intervals cover the truth, over small simulated registries.

python benchmarks/waiting_list_coverage.py FILE [--registries 200] [--jobs 2]

Each registry's result is added to FILE as it ends, so a run that is stopped resumes.

The truth comes from the registry's own allocation, which shares no code with the replay. It gives
the same entrants and donors fresh luck under each policy. One registry's truth is too noisy to
measure cheaply, so each interval is held to the mean over all the registries; and then to its own
registry's, with the noise of that added to its width.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from waiting_list_truth import Learned

from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.preparation.definitions import define
from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulation.intervals import REPLAYS_EACH, interval
from graftwise.study.simulation.replays import simulate
from graftwise.study.simulation.summary.check import check_history
from graftwise.study.simulation.summary.groups import candidates_of
from graftwise.study.simulation.summary.tally import tally_for
from graftwise.validation.workers import Workers, repeatable

FIXED, LEARNED = ("meld", "waiting_time", "meld_na"), ("unguarded", "guarded", "benefit")
POLICIES = {name: name for name in FIXED + LEARNED} | {"lottery": "lottery", "another": "lottery"}
HORIZON = 5
FIGURES = {"life_years": HORIZON, "deaths_waiting": 1}  # and the most that one patient adds
HEADINGS = ["Truth", "Estimate", "Bias", "Covers the mean, %", "Covers its own, %", "Half-width"]
HEADINGS += ["95% of errors", "Above, below 0, %"]


def one(seed: int, candidates: int, replays: int, repeats: int) -> dict[str, Any]:
    began = time.process_time()
    with repeatable():
        registry = invented_registry(candidates, seed)
        settings = SimulationSettings(
            **registry.settings(
                policies=POLICIES,
                replays=replays,
                refits=replays // REPLAYS_EACH,
                seed=seed,
                horizons=HORIZON,
            )
        )
        history = registry.history()
        policies, people = define(POLICIES, history, Path()), candidates_of(history, 5)
        found = simulate(history, settings, Workers(), tally_for(history, people), policies)
        baseline = {name: own[:, 0] for name, own in found.tallies.items()}
        check = check_history(people, baseline, settings.tolerance)

        learned = Learned(history, [own for own in policies if own.name in LEARNED], HORIZON)
        truths = [registry.truth(rule, (HORIZON,), repeats) for rule in FIXED]
        for name in LEARNED:
            rule = partial(learned.score, name)
            idle = name == "guarded" and not learned.trusted
            truths.append(truths[0] if idle else registry.truth(rule, (HORIZON,), repeats))
    return {
        "seed": seed,
        "replays": {name: found.tallies[name].tolist() for name in FIGURES},
        "refit": found.refit.tolist(),
        "truth": {
            name: [getattr(own, name).ravel().tolist() for own in truths] for name in FIGURES
        },
        "history": {
            "deaths": [check.deaths_waiting.real, check.deaths_waiting.replayed],
            "transplants": [check.transplants.real, check.transplants.replayed],
            "discards": [
                len(history.offered) - check.transplants.real,
                baseline["discards"].mean(),
            ],
            "life-years": [
                registry.happened((HORIZON,)).life_years.item(),
                baseline["life_years"].mean(),
            ],
        },
        "trusted": learned.trusted,
        "passed": check.passed,
        "flagged": any(group.missed for group in check.groups),
        "seconds": time.process_time() - began,
    }


def mean(values: Any, digits: int = 1) -> str:
    """With its Monte Carlo standard error."""
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{np.mean(values):.{digits}f} ({error:.{digits}f})"


def limits(results: list[dict[str, Any]], figure: str, policy: int, other: int) -> Any:
    found = []
    for result in results:
        values = np.array(result["replays"][figure])
        own = interval(
            values[:, policy] - values[:, other], np.array(result["refit"]), FIGURES[figure]
        )
        found.append((own.estimate, own.low, own.high))
    return np.array(found).T


def row(results: list[dict[str, Any]], figure: str, policy: int) -> list[str]:
    truths = np.array([own["truth"][figure] for own in results], float)
    repeats = truths[:, policy] - truths[:, 0]
    truth, (estimate, low, high) = repeats.mean(axis=1), limits(results, figure, policy, 0)
    # Where a guard earned no trust, the policy is MELD, and its truth is exactly zero.
    acts = np.array([own["trusted"] for own in results]) | (list(POLICIES)[policy] != "guarded")
    target, half = acts * truth.sum() / max(acts.sum(), 1), (high - low) / 2
    noise = acts * repeats[acts].var(axis=1, ddof=1).sum() / max(acts.sum(), 1) / repeats.shape[1]
    return [
        list(POLICIES)[policy],
        *map(mean, (truth, estimate, estimate - truth)),
        mean(100 * (abs(estimate - target) <= half)),
        mean(100 * (abs(estimate - truth) <= np.sqrt(half**2 + 1.96**2 * noise))),
        f"{half.mean():.1f}",
        f"{np.quantile(abs(estimate - target), 0.95):.1f}",
        f"{100 * (low > 0).mean():.1f}, {100 * (high < 0).mean():.1f}",
    ]


def show(results: list[dict[str, Any]]) -> None:
    seconds = sum(own["seconds"] for own in results)
    print(f"{len(results)} simulated registries, in {seconds:.0f} CPU seconds")
    for figure in FIGURES:
        print(f"\n| {figure}, less MELD's |", " | ".join(HEADINGS), "|")
        for policy in range(1, len(FIXED + LEARNED)):
            print("|", " | ".join(row(results, figure, policy)), "|")
        _, low, high = limits(results, figure, -1, -2)
        print("Two lotteries differ, %:", mean(100 * ((low > 0) | (high < 0))))
    print("The guard earned trust, %:", mean([100 * own["trusted"] for own in results]))
    print("\n| Under MELD | Real | Replayed less real |")
    for name in results[0]["history"]:
        real, replayed = np.array([own["history"][name] for own in results]).T
        print(f"| {name} | {real.mean():.0f} | {mean(replayed - real)} |")
    for name in ("passed", "flagged"):
        print(f"The check against history {name}, %:", mean([100 * own[name] for own in results]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    for name, usual in {
        "registries": 200,
        "candidates": 350,
        "replays": 25,
        "repeats": 2,
        "jobs": 2,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    given = parser.parse_args()
    given.file.touch()
    sizes = [given.candidates, given.replays, given.repeats]
    results = [json.loads(line) for line in given.file.read_text().splitlines()]
    results = [own for own in results if own["sizes"] == sizes and own["seed"] < given.registries]
    left = sorted(set(range(given.registries)) - {own["seed"] for own in results})
    calls = (delayed(one)(seed, *sizes) for seed in left)
    for result in Parallel(given.jobs, return_as="generator_unordered")(calls):
        results.append(result)
        with given.file.open("a") as file:
            file.write(json.dumps(result | {"sizes": sizes}) + "\n")
    show(results)


if __name__ == "__main__":
    main()
