"""Queues whose answers are known exactly, through the bare loop and through completed courses."""

import json

import numpy as np
import pytest

from graftwise.matching.policies.rule import LOTTERY, by_row
from graftwise.matching.replay.courses import as_recorded, complete
from graftwise.matching.replay.lenders import find_lenders
from graftwise.matching.replay.loop import play
from graftwise.matching.replay.records import Exit

from .worlds import YEAR, bare_world, one_row_each

BATCHES, ARRIVALS = 30, 60_000


@pytest.fixture
def checks(shared):
    return json.loads((shared / "reference/queue-checks.json").read_text())


@pytest.mark.parametrize("observed", [False, True], ids=["bare", "completed"])
@pytest.mark.parametrize("case", ["scarce", "balanced", "refusals", "sick_first", "fit_first"])
def test_the_exact_values(checks, case, observed):
    given, rng = checks[case]["inputs"], np.random.default_rng(0)
    kinds = [given[name] for name in ("first", "second") if name in given]
    arriving, dying = np.transpose(kinds or [(given["listings"], given["death_rate"])])
    end = ARRIVALS / arriving.sum() * YEAR

    def times(yearly):
        return np.sort(rng.uniform(0, end, rng.poisson(yearly * end / YEAR)))

    listed = times(arriving.sum())
    kind = rng.choice(len(dying), len(listed), p=arriving / arriving.sum())
    records = one_row_each(listed, listed + rng.exponential(YEAR / dying[kind]), Exit.DIED)
    world = bare_world(records, times(given["organs"]), end, given.get("acceptance", 1))
    courses = as_recorded(records)
    if observed:  # history went by lot, and hides when its recipients would have died
        real = play(world, courses, by_row(kind, LOTTERY), 1, 0)
        world = world._replace(records=records._replace(left=real.left, exit=real.exit))
        courses = complete(
            world.records, find_lenders(world.records, 9.0 * kind[:, None]), end, 0, 0
        )
    fates = play(world, courses, by_row(-kind), 0, 0)
    assert fates.borrowed.any() == observed

    def batches(values, at=listed):
        return np.bincount((at / end * BATCHES).astype(int), values)

    wait, dead, grafted = fates.left - listed, fates.exit == Exit.DIED, fates.donor >= 0
    years, livers = end / YEAR / BATCHES, world.livers.time
    found = {
        "mean_list": batches(wait) / YEAR / years,
        "share_transplanted": batches(grafted) / batches(None),
        "share_dead": batches(dead) / batches(None),
        "share_discarded": batches(fates.recipients[:, 0] < 0, livers) / batches(None, livers),
        "empty": batches((fates.recipients[:, 0] < 0) & (fates.refusals == 0), livers)
        / batches(None, livers),
        "fcfs_wait_of_recipients_days": batches(wait * grafted) / batches(grafted),
        "deaths_first": batches(dead & (kind == 0)) / years,
        "deaths_second": batches(dead & (kind == 1)) / years,
        "deaths_per_year": batches(dead) / years,
    }
    for name, exact in checks[case]["exact"].items():
        steady = found[name][1:-1]  # the list starts empty, and the last waits are cut short
        error = steady.std(ddof=1) / np.sqrt(len(steady))
        assert error < (0.03 if name == "mean_list" else 0.1) * exact + 1e-4, name
        assert steady.mean() == pytest.approx(exact, abs=3.5 * error + 1e-4), name
