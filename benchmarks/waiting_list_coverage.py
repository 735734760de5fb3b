"""Whether a simulation's intervals cover the truth, over small simulated registries.

python benchmarks/waiting_list_coverage.py FILE [--registries 200] [--jobs 2]

Each registry's result is added to FILE as it ends, so a run that is stopped resumes.

The truth comes from the registry's own allocation, which shares no code with the replay. It gives
the same entrants and donors fresh luck under each policy. One registry's truth is too noisy to
measure cheaply, so every interval is held to the mean over all the registries.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import delayed
from waiting_list_truth import Learned

from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.preparation.definitions import define
from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulation.intervals import interval
from graftwise.study.simulation.run import simulate
from graftwise.study.simulation.summary.check import check_history
from graftwise.study.simulation.summary.groups import candidates_of
from graftwise.study.simulation.summary.tally import tally_for
from graftwise.validation.workers import Workers, repeatable, started

FIXED, LEARNED = ("meld", "waiting_time", "meld_na"), ("unguarded", "guarded", "benefit")
POLICIES = {name: name for name in FIXED + LEARNED} | {"lottery": "lottery", "another": "lottery"}
FIGURES = ("life_years", "deaths_waiting")


def one(seed: int, candidates: int, replays: int, repeats: int) -> dict[str, Any]:
    began = time.process_time()
    with repeatable():
        registry = invented_registry(candidates, seed)
        settings = SimulationSettings(
            **registry.settings(policies=POLICIES, replays=replays, seed=seed, horizons=5)
        )
        history = registry.history()
        policies, people = define(POLICIES, history, Path()), candidates_of(history, 5)
        found = simulate(history, settings, Workers(), tally_for(history, people), policies)
        baseline = {name: own[:, 0] for name, own in found.tallies.items()}
        check = check_history(people, baseline, settings.tolerance)

        learned = Learned(history, [own for own in policies if own.name in LEARNED], 5)
        rules = [*FIXED, *(partial(learned.score, name) for name in LEARNED)]
        truths = [registry.truth(rule, (5,), repeats) for rule in rules]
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
                registry.happened((5,)).life_years.item(),
                baseline["life_years"].mean(),
            ],
        },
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
        own = interval(values[:, policy] - values[:, other], np.array(result["refit"]))
        found.append((own.estimate, own.low, own.high))
    return np.array(found).T


def show(results: list[dict[str, Any]]) -> None:
    print(
        f"{len(results)} simulated registries, in {sum(own['seconds'] for own in results):.0f} CPU seconds"
    )
    for figure in FIGURES:
        print(
            f"\n| {figure}, against MELD | Truth | Estimate | Bias | Covered, % | Half-width | Needed | Gain, loss claimed, % |"
        )
        truths = np.array([own["truth"][figure] for own in results]).mean(axis=2)
        for policy, name in enumerate(FIXED + LEARNED):
            if policy:
                truth = truths[:, policy] - truths[:, 0]
                estimate, low, high = limits(results, figure, policy, 0)
                covered = 100 * ((low <= truth.mean()) & (truth.mean() <= high))
                needed = np.quantile(abs(estimate - truth.mean()), 0.95)
                cells = [name, mean(truth), mean(estimate), mean(estimate - truth), mean(covered)]
                cells += [f"{(high - low).mean() / 2:.1f}", f"{needed:.1f}"]
                print(
                    "|", " | ".join(cells), f"| {(low > 0).mean():.1%}, {(high < 0).mean():.1%} |"
                )
        _, low, high = limits(results, figure, -1, -2)
        print("Two lotteries differ, %:", mean(100 * ((low > 0) | (high < 0))))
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
        "candidates": 400,
        "replays": 10,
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
    with started(given.jobs, (delayed(one)(seed, *sizes) for seed in left)) as finished:
        for result in finished:
            results.append(result)
            with given.file.open("a") as file:
                file.write(json.dumps(result | {"sizes": sizes}) + "\n")
    show(results)


if __name__ == "__main__":
    main()
