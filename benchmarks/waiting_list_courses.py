"""Whether completed courses give the risk of waiting that transplants hide. All is simulated.

Each figure is a mean over independent histories, with its standard error in brackets.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np

from graftwise.matching.history.records import YEAR
from graftwise.matching.replay.courses import complete
from graftwise.matching.replay.from_history import likeness_of, records_of
from graftwise.matching.replay.lenders import find_lenders
from graftwise.matching.replay.records import Exit
from graftwise.study.simulated.registry import invented_registry
from graftwise.study.simulated.registry_tables import listing_ids

WORLDS = Path(__file__).resolve().parents[1] / "tests/matching/replay/worlds.py"


def deaths(records, likeness, end, replays=5):
    """Replays x listings: the day of death or of removal as too sick, with no donors at all."""
    lenders = find_lenders(records, likeness)
    drawn = [complete(records, lenders, end, 0, replay) for replay in range(replays)]
    return np.array(
        [np.where(np.isin(c.exit, (Exit.DIED, Exit.TOO_SICK)), c.left, np.inf) for c in drawn]
    )


def shown(shares):
    return f"{100 * np.mean(shares):.1f} ({100 * np.std(shares, ddof=1) / len(shares) ** 0.5:.1f})"


def against_truth(registry):
    """For each group: the share dead in truth, and by the completed courses."""
    history, world, done = registry.history(), registry.world, registry.done
    known = np.flatnonzero(np.isfinite(done.listed))
    place = dict(zip(listing_ids(world, known), known, strict=True))
    hidden = np.where(world.courses.reason["counts"], done.listed + world.courses.leaves, np.inf)
    true, records = hidden[[place[name] for name in history.listings.id]], records_of(history)
    found, entry = deaths(records, likeness_of(history), history.end), records.listed.clip(0)
    grafted = (records.exit == Exit.TRANSPLANTED) & (records.left <= history.end - YEAR)
    sick = history.updates.meld[records.first_row[1:] - 1] >= 25
    groups = {
        "Everyone, a year from entry": (entry <= history.end - YEAR, entry + YEAR),
        "Everyone, by the end": (entry >= 0, history.end),
        "Recipients under MELD 25, a year on": (grafted & ~sick, records.left + YEAR),
        "Recipients at 25 or more, 90 days on": (grafted & sick, records.left + 90),
    }
    return {
        name: ((true <= day)[who].mean(), (found <= day)[:, who].mean())
        for name, (who, day) in groups.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=2_000)
    parser.add_argument("--histories", type=int, default=30)
    asked = parser.parse_args()
    invent, seeds = runpy.run_path(str(WORLDS))["censored_course"], range(asked.histories)
    cases = (invent(5_000, seed) for seed in seeds)
    risks = [(deaths(own, 20.0 * severe[:, None], YEAR) <= YEAR).mean() for own, severe in cases]
    print(f"Mild or severe, one year: truth 42.4, completed {shown(risks)}", flush=True)
    results = [against_truth(invented_registry(asked.candidates, seed)) for seed in seeds]
    for name in results[0]:
        true, found = np.transpose([own[name] for own in results])
        print(f"{name}: truth {100 * true.mean():.1f}, error {shown(found - true)}")
