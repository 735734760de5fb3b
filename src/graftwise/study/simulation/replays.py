"""A checked history and its settings to the tallies of every replay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.history.records import History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.preparation.definitions import Definition
from graftwise.matching.replay.courses import complete
from graftwise.matching.replay.loop import play
from graftwise.study.simulation.fates import Fates
from graftwise.study.simulation.intervals import REPLAYS_EACH
from graftwise.study.simulation.refits import Designs
from graftwise.validation.workers import Workers, repeatable

FEWEST_REFITS, MOST_REFITS = 10, 40  # by default
Tally = Callable[[Fates], dict[str, Floats]]


@dataclass(frozen=True, eq=False)
class Replays:
    """Pass any figure that is made from the tallies, with `refit`, to `intervals.interval`."""

    policies: tuple[str, ...]  # the first is the baseline
    horizons: tuple[float, ...]  # years; the first is the main one
    refit: Ints  # for each replay, the refit that it used
    tallies: dict[str, Floats]  # each is replays x policies x the tally's own shape
    acceptance: float  # the share of offers that are accepted, learned or fixed
    # For each refit and policy, whether its guard earned any trust; None for one without a guard.
    trusted: tuple[tuple[bool | None, ...], ...] = ()


def simulate(
    history: History,
    settings: SimulationSettings,
    workers: Workers,
    tally: Tally,
    policies: Sequence[Definition],
) -> Replays:
    """`tally` runs on the workers, once for each replay and policy, and gives named arrays."""
    workers.tell("Learning from the history", 0, 1)
    with repeatable():
        designs = Designs(history, settings, policies)
    workers.tell("Learning from the history", 1, 1)
    usual = min(max(settings.replays // REPLAYS_EACH, FEWEST_REFITS), MOST_REFITS)
    count = min(settings.refits or usual, settings.replays)
    refit = np.arange(settings.replays) * count // settings.replays
    tasks = [(number, np.flatnonzero(refit == number).tolist()) for number in range(count)]
    done = workers.map("Refitting and replaying", partial(_replay, designs, tally), tasks)
    chances, tallies, trusted = zip(*done, strict=True)
    return Replays(
        tuple(own.name for own in policies),
        settings.horizons,
        refit,
        {name: np.concatenate([own[name] for own in tallies]) for name in tallies[0]},
        float(np.mean(chances)),
        trusted,
    )


def _replay(
    designs: Designs, tally: Tally, task: tuple[int, list[int]]
) -> tuple[float, dict[str, Floats], tuple[bool | None, ...]]:
    """One refit and its replays. The policies of a replay share its courses and its luck."""
    number, replays = task
    refit, seed, found = designs.refit(number), designs.settings.seed, []
    for replay in replays:
        world = refit.world_of(seed, replay)
        courses = complete(world.records, refit.lenders, world.end, seed, replay)
        played = (play(world, courses, policy, seed, replay) for policy in refit.policies)
        found.append([tally(refit.judges.fates(spells)) for spells in played])
    tallies = {
        name: np.array([[own[name] for own in row] for row in found]) for name in found[0][0]
    }
    return refit.acceptance.chance, tallies, tuple(own.trusted for own in refit.policies)
